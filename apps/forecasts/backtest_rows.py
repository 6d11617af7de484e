"""A backtest's forecasts, in the shape of live ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from apps.core import clock
from apps.core.errors import NotFound
from apps.forecasts.models import Backtest
from apps.forecasts.records import newest_backtests
from apps.forecasts.scorecard import backtest_row
from apps.forecasts.selectors import ForecastRow, as_row
from apps.markets.coins import coin_ids
from ml.forecast.record import Record


def subject(pk: int) -> dict[str, Any]:
    """A finished backtest's target and horizon."""
    if found := Backtest.objects.filter(pk=pk).exclude(record=None).values("target", "horizon").first():
        return dict(found)
    raise NotFound("There is no such finished backtest.", field="backtest")


def rows(
    pk: int | None, *, coins: Sequence[str] | None, target: str, horizon: str, starts: range | None
) -> list[ForecastRow]:
    """From this backtest, or else the newest of any of these coins. `skill` is that of the whole backtest.

    They are in order of coin and time. Without `starts`, each coin's last.
    """
    chosen = Backtest.objects.filter(pk=pk) if pk else newest_backtests(target, horizon, coin_ids(coins))
    if (backtest := next(iter(chosen), None)) is None:
        return []
    record, found = Record.from_bytes(bytes(backtest.record or b"")), []
    times = record.start.astype(np.int64)
    inside = starts is None or (times >= starts.start) & (times < starts.start + len(starts) * starts.step)
    shared = {"target": backtest.target, "horizon": backtest.horizon, "model": backtest.model, "stale": False}
    shared |= {"issued_at": backtest.finished_at, "skill": backtest_row(backtest)["skill"], "record": "backtest"}
    names = ("p_up", "last", "quantiles", "uses_sentiment", "actual")
    for symbol in (symbol for symbol in coin_ids(coins) if symbol in backtest.coins):
        at = np.flatnonzero((record.coin == symbol) & inside)[-1 if starts is None else 0 :]
        for start, *values in zip(
            times[at].tolist(), *(getattr(record, name)[at].tolist() for name in names), strict=True
        ):
            moment = clock.from_epoch(start)
            found.append(
                as_row(coin=symbol, start=moment, cutoff=moment, **shared, **dict(zip(names, values, strict=True)))
            )
    return found
