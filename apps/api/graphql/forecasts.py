from collections.abc import Mapping
from typing import Any

import strawberry

from apps.api import costs
from apps.api.graphql import arguments, kit
from apps.api.rest.forecasts import ForecastQuery, ScorecardQuery, forecasts_cost, read_forecasts
from apps.forecasts import backtest_rows
from apps.forecasts.scorecard import ScorecardRow, scorecard_rows
from apps.forecasts.selectors import ForecastRow
from apps.markets.coins import MARKET, coin_ids
from ml.forecast.horizons import DAILY, HORIZONS


def _period_count(given: Mapping[str, Any]) -> int:
    if not (given.get("from") or given.get("to")):
        return 1
    horizon = backtest_rows.subject(given["backtest"])["horizon"] if given.get("backtest") else given.get("horizon")
    hourly = HORIZONS[arguments.plain(horizon) or DAILY.name].hourly
    return kit.bucket_count({**given, "interval": "1h" if hourly else "1d"})


def _of_coin(coin: Any, info: strawberry.Info, query: dict[str, Any]) -> list[Any]:
    def load(symbols: Any) -> list[ForecastRow]:
        coins = [symbol for symbol in symbols if symbol != MARKET]
        return read_forecasts(coins=coins, **query) if coins else []

    return kit.for_coin(coin, info, load)


@strawberry.type
class CoinFields:
    @kit.field(ForecastRow | None, query=ForecastQuery, without=["coins", "from_", "to", "record", "backtest"])
    def forecast(self, info: strawberry.Info, **query: Any) -> Any:
        """The latest forecast."""
        return next(iter(_of_coin(self, info, {**query, "record": "live", "backtest": None})), None)

    @kit.field(list[ForecastRow], query=ForecastQuery, without=["coins"], size=_period_count, cost=forecasts_cost)
    def forecasts(self, info: strawberry.Info, **query: Any) -> Any:
        """Forecasts for the periods that begin in the range. Without dates, the latest."""
        return _of_coin(self, info, query)


@strawberry.type
class Query:
    @kit.field(
        list[ForecastRow],
        query=ForecastQuery,
        size=lambda given: _period_count(given) * len(given.get("coins") or coin_ids()),
        cost=forecasts_cost,
    )
    def forecasts(self, **query: Any) -> Any:
        """Forecasts for the periods that begin in the range. Without dates, each coin's latest."""
        return read_forecasts(**query)

    @kit.field(list[ScorecardRow], query=ScorecardQuery, size=40, cost=costs.SCORECARD)
    def scorecard(self, **query: Any) -> Any:
        """How forecasts for these coins together have done: the live record, then each model's newest backtest."""
        return scorecard_rows(**query)
