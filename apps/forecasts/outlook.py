"""A coin's current forecasts, each with the record by which to judge it."""

from typing import NamedTuple

from apps.forecasts import scorecard
from apps.forecasts.records import newest_backtests
from apps.forecasts.scorecard import ScorecardRow
from apps.forecasts.selectors import ForecastRow, forecast_rows
from apps.markets.coins import coin_ids
from ml.forecast.history import PRICE
from ml.forecast.horizons import HORIZONS, Horizon
from ml.forecast.scorecard import TOO_EARLY


class Outlook(NamedTuple):
    horizon: str
    forecast: ForecastRow
    record: ScorecardRow


def outlooks(symbol: str) -> list[Outlook]:
    """For each horizon that has a price forecast, shortest first."""
    return [
        Outlook(name, forecast, _record(forecast, horizon))
        for name, horizon in HORIZONS.items()
        for forecast in forecast_rows(coins=[symbol], horizon=name)
    ]


def _record(forecast: ForecastRow, horizon: Horizon) -> ScorecardRow:
    """The live record or, while that is too short for a verdict, a backtest of the coin, or else of others."""
    own = [forecast["coin"]]
    live = scorecard.live_entry(PRICE, horizon, own).row()
    if live["skill"]["range"] == TOO_EARLY:
        kind = forecast["model"].partition("-")[0]
        for coins in (own, list(coin_ids())):
            # Another model's backtest would say nothing about this forecast.
            if tests := [one for one in newest_backtests(PRICE, horizon.name, coins) if one.model == kind]:
                return scorecard.backtest_row(tests[0], coins)
    return live
