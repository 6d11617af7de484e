"""A coin's current forecasts, each with the record by which to judge it."""

from typing import NamedTuple

from apps.forecasts.scorecard import ScorecardRow, entries
from apps.forecasts.selectors import ForecastRow, forecast_rows
from ml.forecast.history import PRICE
from ml.forecast.horizons import DAILY


class Outlook(NamedTuple):
    horizon: str
    forecast: ForecastRow
    record: ScorecardRow


def outlooks(symbol: str) -> list[Outlook]:
    """For each horizon that has a price forecast, shortest first."""
    return [Outlook(DAILY.name, forecast, _record(symbol)) for forecast in forecast_rows(coins=[symbol])]


def _record(symbol: str) -> ScorecardRow:
    """The live record or, while that is too short for a verdict, the newest backtest."""
    live, *backtests = entries(coins=[symbol], target=PRICE)
    row = live.row()
    return backtests[0].row() if backtests and row["skill"]["range"] == "too_early" else row
