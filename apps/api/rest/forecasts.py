from collections.abc import Mapping
from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from apps.api import costs
from apps.api.paging import first_page
from apps.api.rest.base import next_buckets, operation, results
from apps.api.rest.inputs import EnumField, ListField, RangeQuery, TableQuery
from apps.core import clock
from apps.forecasts import backtest_rows
from apps.forecasts.backtests import MOST_COINS
from apps.forecasts.scorecard import ScorecardRow, scorecard_rows
from apps.forecasts.selectors import ForecastRow, forecast_rows
from apps.markets.coins import coin_ids
from ml.forecast.history import PRICE, TARGETS
from ml.forecast.horizons import DAILY, HORIZONS


def _horizon_field(**options: Any) -> EnumField:
    return EnumField("Horizon", {"HOUR": "1h", "FOUR_HOURS": "4h", "DAY": "1d", "WEEK": "7d"}, **options)


class ForecastQuery(RangeQuery):
    target = EnumField("Target", TARGETS, default=PRICE)
    horizon = _horizon_field(default=DAILY.name)
    record = EnumField(
        "Record", ["live", "backtest"], default="live", help_text="`backtest` reads the newest one of these coins."
    )
    backtest = serializers.IntegerField(
        default=None, min_value=1, max_value=2**31 - 1, help_text="Read this one, by its id in the scorecard."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        start, end = attrs.pop("from_"), attrs.pop("to")
        if attrs["backtest"]:
            attrs |= {"record": "backtest", **backtest_rows.subject(attrs["backtest"])}
        interval = "1h" if HORIZONS[attrs["horizon"]].hourly else "1d"
        return attrs | {"starts": clock.bucket_starts(start, end, interval=interval) if start or end else None}


def read_forecasts(*, record: str, backtest: int | None, **query: Any) -> list[ForecastRow]:
    return forecast_rows(**query) if record == "live" else backtest_rows.rows(backtest, **query)


def forecasts_cost(given: Mapping[str, Any]) -> int:
    """A backtest is stored whole, so all of it is read."""
    record = getattr(given.get("record"), "value", given.get("record"))
    return costs.SCORECARD if record == "backtest" or given.get("backtest") else costs.READ


class Forecasts(APIView):
    @operation(query=ForecastQuery, cost=forecasts_cost, reply=results(ForecastRow, next=str | None))
    def get(self, request: Request, *, coins: list[str] | None, starts: range | None, **query: Any) -> Any:
        """Forecasts for the periods that begin in the range. Without dates, each coin's latest."""
        if starts is None:
            return {"results": read_forecasts(coins=coins, starts=None, **query), "next": None}
        # A backtest holds few coins, so pages sized for all of them would be nearly empty.
        tested = list(coin_ids())[:MOST_COINS] if query["record"] == "backtest" else None
        page, following = first_page(starts, coins or tested)
        rows = read_forecasts(coins=coins, starts=page, **query)
        return {"results": rows, "next": next_buckets(request, starts, following)}


class ScorecardQuery(TableQuery):
    coins = ListField(help_text="Symbols, such as `BTC,ETH`, scored together. By default, all.")
    target = EnumField("Target", TARGETS, default=None, help_text="By default, both.")
    horizon = _horizon_field(default=None, help_text="By default, all.")


class Scorecard(APIView):
    @operation(query=ScorecardQuery, cost=costs.SCORECARD, reply=results(ScorecardRow))
    def get(self, request: Request, **query: Any) -> Any:
        """How forecasts have done: for each target and horizon the live record, then each model's newest backtest."""
        return {"results": scorecard_rows(**query)}


urlpatterns = [path("forecasts", Forecasts.as_view()), path("forecasts/scorecard", Scorecard.as_view())]
