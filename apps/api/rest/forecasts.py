from typing import Any

from django.urls import path
from rest_framework.request import Request
from rest_framework.views import APIView

from apps.api import costs
from apps.api.paging import first_page
from apps.api.rest.base import next_buckets, operation, results
from apps.api.rest.inputs import EnumField, ListField, RangeQuery, TableQuery
from apps.core import clock
from apps.forecasts.scorecard import ScorecardRow, scorecard_rows
from apps.forecasts.selectors import ForecastRow, forecast_rows
from ml.forecast.history import PRICE, TARGETS


class ForecastQuery(RangeQuery):
    target = EnumField("Target", TARGETS, default=PRICE)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        start, end = attrs.pop("from_"), attrs.pop("to")
        return attrs | {"starts": clock.bucket_starts(start, end, interval="1d") if start or end else None}


class Forecasts(APIView):
    @operation(query=ForecastQuery, reply=results(ForecastRow, next=str | None))
    def get(self, request: Request, *, coins: list[str] | None, starts: range | None, target: str) -> Any:
        """Forecasts for the days in the range. Without dates, each coin's latest."""
        if starts is None:
            return {"results": forecast_rows(coins=coins, target=target), "next": None}
        page, following = first_page(starts, coins)
        rows = forecast_rows(coins=coins, target=target, starts=page)
        return {"results": rows, "next": next_buckets(request, starts, following)}


class ScorecardQuery(TableQuery):
    coins = ListField(help_text="Symbols, such as `BTC,ETH`, scored together. By default, all.")
    target = EnumField("Target", TARGETS, default=None, help_text="By default, both.")


class Scorecard(APIView):
    @operation(query=ScorecardQuery, cost=costs.SCORECARD, reply=results(ScorecardRow))
    def get(self, request: Request, *, coins: list[str] | None, target: str | None) -> Any:
        """How forecasts have done: for each target the live record, then each model's newest backtest."""
        return {"results": scorecard_rows(coins=coins, target=target)}


urlpatterns = [path("forecasts", Forecasts.as_view()), path("forecasts/scorecard", Scorecard.as_view())]
