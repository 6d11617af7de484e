"""A bucket and its past as told by the same sources, so that a source coming or going looks like nothing."""

import threading
from collections.abc import Hashable

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from apps.core import clock
from apps.core.clock import DAY, HOUR
from apps.documents.models import Source
from apps.sentiment.storage import coverage, selections
from apps.sentiment.storage.mentions import SCORE_UNIT

FEWEST_SHARED = {HOUR: 24, DAY: 7}
_COVERED_SHARE = 0.8
"""Of a bucket's hours so far, for a source to count as having covered it."""


def like_for_like(coin_id: int, starts: range, batch: int, history: Hashable) -> tuple[NDArray, NDArray] | None:
    """Means and volumes from the sources that cover the last bucket, NaN where any of them was missing.

    None if all sources that cover it are new ones that are sent their documents: then nothing has gone missing, and
    there is nothing else to compare. `history` must change whenever the earlier buckets do.
    """
    covered, newcomers = _covering(starts, batch)
    present = [source for source in covered if covered[source][-1]]
    if present and newcomers.issuperset(present):
        return None
    shared, chosen = np.ones(len(starts), bool), []
    for source in sorted(present, key=lambda source: -covered[source].sum()):
        if source in newcomers:
            chosen.append(source)
        elif (shared & covered[source])[:-1].sum() >= FEWEST_SHARED[starts.step]:
            shared &= covered[source]
            chosen.append(source)
    rows = np.concatenate([_earlier_sums(coin_id, starts[:-1], history), _sums(coin_id, starts[-1:])])
    rows = rows[np.isin(rows[:, 0], chosen)]
    place = ((rows[:, 1] - starts.start) // starts.step).astype(np.int64)
    volume, weight, score = (np.bincount(place, rows[:, column], len(starts)) for column in (2, 3, 4))
    mean = np.divide(score, weight * SCORE_UNIT, np.full(len(starts), np.nan), where=shared & (weight > 0))
    return mean, np.where(shared, volume, np.nan)


def _covering(starts: range, batch: int) -> tuple[dict[int, NDArray], set[int]]:
    """The buckets that each source covered, and the unpolled sources that have just begun, with no history or gap."""
    days = range(starts.start // DAY * DAY, starts.stop, DAY)
    sources, bits = coverage.by_source(days, batch)
    hours = (bits[:, :, coverage.COVERED, None] >> np.arange(24) & 1).reshape(len(sources), len(days) * 24)
    per_bucket, first = starts.step // HOUR, (starts.start - days.start) // HOUR
    counts = hours[:, first : first + len(starts) * per_bucket].reshape(len(sources), len(starts), per_bucket).sum(2)
    elapsed = np.clip((clock.epoch(clock.now()) - np.array(starts)) // HOUR, 1, per_bucket)
    covered = counts >= _COVERED_SHARE * elapsed
    young = covered[:, :-1].sum(axis=1) < FEWEST_SHARED[starts.step]
    unbroken = (bits[:, :, coverage.ACTIVE] == bits[:, :, coverage.PROMPTLY_COVERED]).all(axis=1)
    newcomers = Source.objects.filter(pk__in=sources[young & unbroken].tolist(), collector="")
    return dict(zip(sources.tolist(), covered, strict=True)), set(newcomers.values_list("pk", flat=True))


def _sums(coin_id: int, starts: range) -> NDArray:
    """Rows of source, bucket start, volume, weight and weighted score."""
    return np.array(selections.sums_by_source(coin_id, starts), float).reshape(-1, 5)


@cached(LRUCache(50), lock=threading.Lock())
def _earlier_sums(coin_id: int, starts: range, history: Hashable) -> NDArray:
    """Kept, since it reads a month of mentions, and a false crossing is looked at again whenever a document comes."""
    return _sums(coin_id, starts)
