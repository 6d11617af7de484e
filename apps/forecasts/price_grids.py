"""From stored candles to grids of candles by coins."""

from collections.abc import Sequence

import numpy as np

from apps.core.clock import HOUR
from apps.markets import candle_arrays
from apps.markets.candle_arrays import Candles
from ml.forecast.horizons import Horizon


def load(
    wanted: dict[int, range], hours: dict[int, range], horizons: Sequence[Horizon], *, first: bool
) -> dict[Horizon, dict[str, np.ndarray]]:
    """For each horizon, the arguments of `History.of`. Columns are in order of coin id; `hours` are for daily rows."""
    coins, starts = np.array(sorted(wanted)), max(wanted.values(), key=len)
    aheads = {1, *(horizon.ahead for horizon in horizons)}
    grids = _served(_read(wanted, first), coins, starts, aheads) | _hourly_spans(_read(hours, first), coins, starts)
    later = {rows: grids.pop(f"ahead_{rows}") for rows in aheads}
    return {horizon: grids | {"following": later[1], "actual": later[horizon.ahead]} for horizon in horizons}


def _read(wanted: dict[int, range], first: bool) -> list[Candles]:
    groups = ([coin for coin, own in wanted.items() if own == starts] for starts in set(wanted.values()))
    return [candle_arrays.read(coins, wanted[coins[0]], first=first) for coins in groups]


def _last_of_each(keys: np.ndarray) -> np.ndarray:
    """The positions at which runs of equal keys end."""
    return np.flatnonzero(np.r_[keys[1:] != keys[:-1], True][: len(keys)])


def _served(parts: list[Candles], coins: np.ndarray, starts: range, aheads: set[int]) -> dict[str, np.ndarray]:
    """The served candles, and as `ahead_N` the close N rows later at the same venue."""
    names = ("value", "high", "low", "volume", "venue", *(f"ahead_{rows}" for rows in aheads))
    grids = {name: np.full((len(starts), len(coins)), np.nan) for name in names}
    for found in parts:
        row, column = (found.start - starts.start) // starts.step, np.searchsorted(coins, found.coin)
        cell = column << 24 | row
        served, at_venue = _last_of_each(cell), found.venue << 44 | cell
        order = np.argsort(at_venue, kind="stable")
        best = order[_last_of_each(at_venue[order])]
        own = {"value": found.close, "high": found.high, "low": found.low, "volume": found.volume}
        values = {name: all_of[served] for name, all_of in (own | {"venue": found.series + 1}).items()}
        for rows in aheads:
            later = best[np.searchsorted(at_venue[best], at_venue[served] + rows, side="right") - 1]
            values[f"ahead_{rows}"] = np.where(at_venue[later] == at_venue[served] + rows, found.close[later], np.nan)
        for name, grid in grids.items():
            grid[row[served], column[served]] = values[name]
    return grids


def _hourly_spans(parts: list[Candles], coins: np.ndarray, days: range) -> dict[str, np.ndarray]:
    if not any(len(found.start) for found in parts):
        return {}
    grid = np.full((len(days), len(coins), 24), np.nan, np.float32)
    for found in parts:
        served = _last_of_each(found.coin << 32 | found.start)
        day, hour = np.divmod((found.start[served] - days.start) // HOUR, 24)
        grid[day, np.searchsorted(coins, found.coin[served]), hour] = np.log(found.high / found.low)[served]
    return {"hourly_spans": grid}
