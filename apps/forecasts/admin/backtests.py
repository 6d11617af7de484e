from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string

from apps.core import clock, jobs
from apps.core.errors import Invalid
from apps.forecasts import backtests
from apps.forecasts.admin.scorecard import card
from apps.forecasts.models import Backtest
from apps.forecasts.scorecard import backtest_entry
from apps.markets.coins import coin_ids


class BacktestForm(forms.ModelForm):
    symbols = forms.CharField(
        label="Coins",
        required=False,
        help_text=f"Such as BTC, ETH. Leave empty for the {backtests.MOST_COINS} largest.",
    )

    def clean_symbols(self) -> list[str]:
        asked = self.cleaned_data["symbols"].replace(",", " ").split()
        try:
            self.instance.coins = list(coin_ids(asked)) if asked else []
        except Invalid as error:
            raise forms.ValidationError(str(error)) from None
        return asked

    def clean(self) -> None:
        if self.errors:
            return
        given = {name: self.cleaned_data[name] for name in ("start", "end", "target", "horizon")}
        if given["end"] > clock.now().date():
            self.add_error("end", "A backtest can run up to today at the latest.")
            return
        try:
            backtests.check(Backtest(coins=self.instance.coins, **given))
        except Invalid as error:
            self.add_error({"from": "start", "coins": "symbols"}.get(error.field or "", error.field), str(error))


@admin.register(Backtest)
class BacktestAdmin(admin.ModelAdmin):
    """Adding one queues it for the training worker."""

    form = BacktestForm
    list_display = ["__str__", "coin_list", "with_sentiment", "state", "created_at"]
    list_filter = ["horizon", "target", "model"]

    class Media:
        css = {"all": ["forecasts/admin.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).defer("record", "record_without_sentiment", "input_gains")

    def get_fields(self, request: HttpRequest, obj: Backtest | None = None) -> list[Any]:
        if obj is None:
            return ["start", "end", "symbols", "horizon", "model", "target", "with_sentiment", "refit_days"]
        return ["state", "coin_list", "with_sentiment", "refit_days", "result"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Backtest, form: Any, change: bool) -> None:
        obj.save()
        jobs.nudge("backtests")

    @admin.display(description="coins")
    def coin_list(self, backtest: Backtest) -> str:
        return ", ".join(backtest.coins) or "the largest"

    def state(self, backtest: Backtest) -> str:
        if backtest.error:
            return f"Failed: {backtest.error}"
        return (
            "Queued or running"
            if not backtest.finished_at
            else "Done, with hindsight"
            if backtest.hindsight
            else "Done"
        )

    def result(self, backtest: Backtest) -> str:
        return render_to_string("admin/forecasts/card.html", card(backtest_entry(backtest))) if backtest.record else "-"
