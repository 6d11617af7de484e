"""A bucket against its past as told by the same sources, so that a source coming or going looks like nothing."""

import threading
from collections.abc import Collection, Hashable
from functools import cached_property

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from apps.alerts import measures
from apps.alerts.windows import Window
from apps.core import clock
from apps.core.clock import DAY, HOUR
from apps.documents.models import Source
from apps.sentiment.reading import zscore
from apps.sentiment.storage import coverage, source_sums, sums

_COVERED_SHARE = 0.8
"""Of a bucket's hours so far, for a source to count as having covered it."""
_MOST_READ = 100_000
"""Mentions of a coin, for the buckets that can cross and again for those before."""

_Sums = tuple[NDArray, NDArray]
"""Rows of source and place in the window's `longer`, and their sums."""
# A crossing that is not confirmed is looked at again whenever a document comes.
_earlier: LRUCache[Hashable, _Sums] = LRUCache(20_000_000, lambda kept: 500 + sum(part.nbytes for part in kept))
_lock = threading.Lock()


def fewest_shared(step: int) -> int:
    """The buckets that a source must share with the others to take part in a count: a day's, and at least seven."""
    return max(DAY // step, zscore.FEWEST_TRAILING)


class SameSources:
    """For some rows of a window. A z-score of None means that there is nothing else to compare."""

    def __init__(self, window: Window, rows: Collection[int]) -> None:
        self._window, self._sums = window, _by_source(window, rows)
        self._unpolled = list(Source.objects.filter(collector="").values_list("pk", flat=True))

    def sentiment(self, row: int, at: int) -> float | None:
        """The series' z-score, with each source in place of each kind compared with its own past."""
        (source, place), rows = self._sums[row][0].T, self._sums[row][1]
        before, own = (place >= at) & (place < at + self._window.trailing), place == at + self._window.trailing
        sources, group = np.unique(source, return_inverse=True)
        buckets = np.bincount(group[before], minlength=len(sources))
        # One that is sent its documents and has no past is taken to continue the source with the longest.
        is_newcomer = np.isin(sources, self._unpolled) & (buckets < zscore.FEWEST_TRAILING)
        if is_newcomer[group[own]].all() or buckets.max() < zscore.FEWEST_TRAILING:
            return None
        totals, latest = (
            np.zeros((len(sources), zscore.TERMS), np.int64),
            np.zeros((len(sources), sums.WIDTH), np.int64),
        )
        np.add.at(totals, group[before], zscore.terms(rows[before]))
        np.add.at(latest, np.where(is_newcomer[group[own]], buckets.argmax(), group[own]), rows[own])
        return float(zscore.zscores(latest, totals))

    def volume(self, row: int, at: int) -> float | None:
        """Counted from the sources that cover the bucket, in the earlier buckets that all of those covered."""
        trailing, fewest = self._window.trailing, fewest_shared(self._window.starts.step)
        sources, covered, unbroken = self._coverage
        covered = covered[:, at : at + trailing + 1]
        is_newcomer = np.isin(sources, self._unpolled) & unbroken & (covered[:, :-1].sum(axis=1) < fewest)
        present = np.flatnonzero(covered[:, -1])
        if len(present) and is_newcomer[present].all():
            return None
        shared, chosen = np.ones(trailing + 1, bool), []
        for one in present[np.argsort(-covered[present].sum(axis=1), kind="stable")]:
            if is_newcomer[one]:
                chosen.append(sources[one])
            elif (shared & covered[one])[:-1].sum() >= fewest:
                shared &= covered[one]
                chosen.append(sources[one])
        (source, place), rows = self._sums[row][0].T, self._sums[row][1]
        counts = np.bincount(place, rows[:, sums.VOLUME] * np.isin(source, chosen), len(self._window.longer))
        return float(measures.volume(np.where(shared, counts[at : at + trailing + 1], np.nan), trailing).zscore[0])

    @cached_property
    def _coverage(self) -> tuple[NDArray, NDArray, NDArray]:
        """The sources, which buckets each covered, and whether it has never had a gap."""
        longer = self._window.longer
        days = range(longer.start // DAY * DAY, longer[-1] + longer.step, DAY)
        sources, bits = coverage.by_source(days, self._window.batch)
        hours = (bits[:, :, coverage.COVERED, None] >> np.arange(24) & 1).reshape(len(sources), len(days) * 24)
        per_bucket = max(longer.step // HOUR, 1)
        counts = hours[:, (np.array(longer)[:, None] - days.start) // HOUR + np.arange(per_bucket)].sum(axis=2)
        elapsed = np.clip((clock.epoch(clock.now()) - np.array(longer)) // HOUR, 1, per_bucket)
        unbroken = (bits[:, :, coverage.ACTIVE] == bits[:, :, coverage.PROMPTLY_COVERED]).all(axis=1)
        return sources, counts >= _COVERED_SHARE * elapsed, unbroken


def _by_source(window: Window, rows: Collection[int]) -> dict[int, _Sums]:
    split = window.trailing + window.first_crossable
    keys = {row: (window.coins[row], window.longer[:split], window.digest(row, split)) for row in rows}
    with _lock:
        earlier = {row: _earlier[key] for row, key in keys.items() if key in _earlier}
    earlier |= _read(window, [row for row in rows if row not in earlier], slice(0, split))
    with _lock:
        _earlier.update({keys[row]: earlier[row] for row in rows})
    recent = _read(window, rows, slice(split, None))
    return {row: (np.r_[earlier[row][0], recent[row][0]], np.r_[earlier[row][1], recent[row][1]]) for row in rows}


def _read(window: Window, rows: Collection[int], part: slice) -> dict[int, _Sums]:
    if not rows:
        return {}
    strides = {window.coins[row]: int(window.volumes[row, part].sum()) // _MOST_READ + 1 for row in rows}
    keys, found = source_sums.sampled(strides, window.longer[part], window.batch)
    keys[:, 2] += part.start
    found[:, sums.VOLUME] *= np.array([strides[coin] for coin in keys[:, 0].tolist()], np.int64)
    return {row: (keys[own, 1:], found[own]) for row in rows for own in [keys[:, 0] == window.coins[row]]}
