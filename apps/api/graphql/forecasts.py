from collections.abc import Mapping
from typing import Any

import strawberry

from apps.api import costs
from apps.api.graphql import kit
from apps.api.rest.forecasts import ForecastQuery, ScorecardQuery
from apps.forecasts.scorecard import ScorecardRow, scorecard_rows
from apps.forecasts.selectors import ForecastRow, forecast_rows
from apps.markets.coins import MARKET, coin_ids


def _day_count(given: Mapping[str, Any]) -> int:
    return kit.bucket_count(given) if given.get("from") or given.get("to") else 1


def _of_coin(coin: Any, info: strawberry.Info, query: dict[str, Any]) -> list[Any]:
    def load(symbols: Any) -> list[ForecastRow]:
        coins = [symbol for symbol in symbols if symbol != MARKET]
        return forecast_rows(coins=coins, **query) if coins else []

    return kit.for_coin(coin, info, load)


@strawberry.type
class CoinFields:
    @kit.field(ForecastRow | None, query=ForecastQuery, without=["coins", "from_", "to"])
    def forecast(self, info: strawberry.Info, **query: Any) -> Any:
        """The latest forecast."""
        return next(iter(_of_coin(self, info, query)), None)

    @kit.field(list[ForecastRow], query=ForecastQuery, without=["coins"], size=_day_count)
    def forecasts(self, info: strawberry.Info, **query: Any) -> Any:
        """Forecasts for the days in the range. Without dates, the latest."""
        return _of_coin(self, info, query)


@strawberry.type
class Query:
    @kit.field(
        list[ForecastRow],
        query=ForecastQuery,
        size=lambda given: _day_count(given) * len(given.get("coins") or coin_ids()),
    )
    def forecasts(self, **query: Any) -> Any:
        """Forecasts for the days in the range. Without dates, each coin's latest."""
        return forecast_rows(**query)

    @kit.field(list[ScorecardRow], query=ScorecardQuery, size=20, cost=costs.SCORECARD)
    def scorecard(self, **query: Any) -> Any:
        """How forecasts for these coins together have done: the live record, then each model's newest backtest."""
        return scorecard_rows(**query)
