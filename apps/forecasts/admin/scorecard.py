from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import path

from apps.core.admin_kit import ReadOnlyAdmin
from apps.core.errors import Invalid
from apps.forecasts import scorecard
from apps.forecasts.admin.plots import scorecard_plots
from apps.forecasts.models import Scorecard
from ml.forecast.horizons import DAILY, HORIZONS
from ml.forecast.scorecard import SIGNIFICANCE, days_needed


def card(entry: scorecard.Entry) -> dict[str, Any]:
    row = entry.row()
    return {"row": row, "plots": scorecard_plots(entry, row)}


@admin.register(Scorecard)
class ScorecardAdmin(ReadOnlyAdmin):
    def get_urls(self) -> list[Any]:
        return [path("", self.admin_site.admin_view(self.changelist_view), name="forecasts_scorecard_changelist")]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        coins, horizon = request.GET.get("coins", ""), HORIZONS.get(request.GET.get("horizon", ""), DAILY)
        try:
            entries = scorecard.entries(coins=coins.replace(",", " ").split(), horizon=horizon.name)
        except Invalid as error:
            self.message_user(request, str(error), messages.ERROR)
            entries = []
        context = {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "title": "Scorecard",
            "coins": coins,
            "cards": [card(entry) for entry in entries],
            "horizon": horizon.name,
            "horizons": list(HORIZONS),
            "min_days": days_needed(horizon),
            "significance": SIGNIFICANCE,
        }
        return TemplateResponse(request, "admin/forecasts/scorecard.html", context)
