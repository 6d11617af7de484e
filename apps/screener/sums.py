"""Every coin's sums over a trailing window. Between requests, only the coins that changed are read again."""

import threading
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from apps.core import clock
from apps.documents.records import KINDS
from apps.insights.periods import Period
from apps.sentiment.reading import zscore
from apps.sentiment.storage import changes, revisions, sums

_MOST_BATCHES = 2_000
"""Past this many, reading all coins is quicker than reading the log. An import or a rescoring counts as more."""


class Sums(NamedTuple):
    """Each is by coin and source kind."""

    window: NDArray
    before: NDArray
    """Of the window before."""
    trailing: NDArray
    """The z-score's terms, over the stored hours, days or weeks that ended before the window."""


class _Held(NamedTuple):
    period: Period
    coins: list[int]
    batch: int
    sums: Sums


_held: dict[int, _Held] = {}
_lock = threading.Lock()


def current(coins: list[int], period: Period, batch: int) -> Sums:
    """`coins` are in rising order."""
    with _lock:
        held = _held.get(period.length)
        if held and held[:2] == (period, coins) and 0 <= batch - held.batch <= _MOST_BATCHES:
            found = held.sums
            touched = [revisions.series_of(one.buckets) for one in changes.between(held.batch, batch)]
            if touched and (stale := np.isin(coins, np.concatenate(touched))).any():
                found = Sums(*map(np.copy, found))
                for table, part in zip(found, read(np.array(coins)[stale].tolist(), period, batch), strict=True):
                    table[stale] = part
        else:
            found = read(coins, period, batch)
        _held[period.length] = _Held(period, coins, batch, found)
        return found


def forget() -> None:
    _held.clear()


def read(coins: list[int], period: Period, batch: int) -> Sums:
    last = clock.bucket_start(period.start, period.length)
    earlier = range(last - zscore.trailing(period.length) * period.length, last, period.length)
    row, rows = _by_kind(coins, earlier, batch)
    trailing = np.zeros((len(coins), len(KINDS), zscore.TERMS), np.int64)
    np.add.at(trailing, (row, rows[:, sums.SLOT]), zscore.terms(rows))
    return Sums(_total(coins, period, batch), _total(coins, period.before(), batch), trailing)


def _total(coins: list[int], period: Period, batch: int) -> NDArray:
    total = np.zeros((len(coins), len(KINDS), sums.WIDTH), np.int64)
    for starts in _parts(period):
        row, rows = _by_kind(coins, starts, batch)
        np.add.at(total, (row, rows[:, sums.SLOT]), rows)
    return total


def _parts(period: Period) -> Iterator[range]:
    yield from [range(*period, clock.FIVE_MINUTES)] if period.start % clock.HOUR else period.buckets()


def _by_kind(coins: Sequence[int], starts: range, batch: int) -> tuple[NDArray, NDArray]:
    """A row of sums for each bucket and kind that has any, and the position of its coin. SLOT is the kind."""
    held = revisions.read(coins, starts, batch, sums.WIDTH)
    place = (held.start - starts.start) // starts.step
    cells = np.searchsorted(coins, revisions.series_of(held.bucket)) * len(starts) + place
    rows = held.rows.copy()
    rows[:, sums.SLOT] %= sums.KIND_SLOTS
    cells, rows = sums.total(cells[held.owner], rows)
    return cells // len(starts), rows
