from django.contrib import admin

from apps.core.admin_kit import ReadOnlyAdmin
from apps.forecasts.models import Forecast


@admin.register(Forecast)
class ForecastAdmin(ReadOnlyAdmin):
    list_display = [
        "start",
        "horizon",
        "coin",
        "target",
        "chance",
        "last_value",
        "band",
        "outcome",
        "model",
        "uses_sentiment",
        "is_stale",
    ]
    list_filter = ["horizon", "target", "stale"]
    search_fields = ["=coin__symbol"]
    search_help_text = "A coin's symbol"
    show_full_result_count = False
    list_select_related = ["coin"]
    ordering = ["-pk"]

    @admin.display(description="chance of a rise", ordering="p_up")
    def chance(self, forecast: Forecast) -> str:
        return f"{forecast.p_up:.1%}"

    @admin.display(description="last")
    def last_value(self, forecast: Forecast) -> str:
        return f"{forecast.last:,.7g}"

    @admin.display(description="90% band")
    def band(self, forecast: Forecast) -> str:
        return f"{forecast.quantiles[0]:,.7g} to {forecast.quantiles[-1]:,.7g}"

    @admin.display(description="actual")
    def outcome(self, forecast: Forecast) -> str | None:
        return None if forecast.actual is None else f"{forecast.actual:,.7g}"

    @admin.display(description="stale", ordering="stale")
    def is_stale(self, forecast: Forecast) -> str:
        return "stale" if forecast.stale else ""
