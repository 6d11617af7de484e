"""A coin's series before and after some scores move, worked out from its stored sums."""

from datetime import datetime
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from apps.core import clock
from apps.sentiment.reading.series import View
from apps.sentiment.storage import mentions, sums

MOST_POINTS = 120
_WIDTHS = (1, 7, 14, 30, 60, 90, 180, 365)
_FEWEST_DAYS = 14
_NEIGHBOURS = 20


class LexiconPointRow(TypedDict):
    """The mean over [start, end) without the changes and with them."""

    start: datetime
    end: datetime
    before: float | None
    after: float | None


def overlay(
    stored: NDArray, before: NDArray, after: NDArray, *, scale: float, days: int | None
) -> list[LexiconPointRow]:
    """`stored` are mentions of one coin, each standing for `scale` like it; `before` and `after` are their scores.

    It spans the days on which scores move, or the last `days` of them, in steps long enough to be worth drawing.
    """
    day = mentions.days_of(stored)
    moved = day[before != after]
    if not len(moved):
        return []
    end = int(moved.max()) + clock.DAY
    span = days or max((end - int(moved.min())) // clock.DAY, _FEWEST_DAYS)
    step = clock.DAY * next(width for width in _WIDTHS if span <= width * MOST_POINTS)
    edges = np.arange(end, end - span * clock.DAY - step, -step)[::-1]

    # A sample is too thin for one point, so its shift is averaged over the days that its neighbours reach.
    order = np.argsort(day, kind="stable")
    day, reach = day[order], min(round(2 * (scale - 1)), _NEIGHBOURS)
    low, high = edges[:-1], edges[1:]
    if reach:
        low = np.minimum(low, day[np.maximum(np.searchsorted(day, low) - reach, 0)])
        high = np.maximum(high, day[np.minimum(np.searchsorted(day, high) + reach, len(day)) - 1] + clock.DAY)

    starts = range(int(low[0]), int(high[-1]), clock.DAY)
    daily = View(starts).totals([int(stored["coin"][0])])[0]
    total, weight = (_between(starts, daily[:, part], edges[:-1], edges[1:]) for part in (sums.SCORE, sums.WEIGHT))
    wider = _between(starts, daily[:, sums.WEIGHT], low, high)

    def means(scores: NDArray) -> list[float | None]:
        shifts = ((scores.astype(float) - stored["score"]) * stored["weight"] * scale)[order]
        mean = total / np.maximum(weight, 1) + _between(day, shifts, low, high) / np.maximum(wider, 1)
        mean = np.clip(mean / mentions.SCORE_UNIT, -1, 1).round(6) + 0.0
        return [value if some else None for value, some in zip(mean.tolist(), weight > 0, strict=True)]

    return [
        LexiconPointRow(start=clock.from_epoch(at), end=clock.from_epoch(at + step), before=old, after=new)
        for at, old, new in zip(edges[:-1].tolist(), means(before), means(after), strict=True)
    ]


def _between(times: range | NDArray, values: NDArray, low: NDArray, high: NDArray) -> NDArray:
    """The sum of the values whose times, which are in order, lie in each [low, high)."""
    running = np.r_[0, np.cumsum(values)]
    return running[np.searchsorted(times, high)] - running[np.searchsorted(times, low)]
