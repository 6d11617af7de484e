"""Keeping buckets equal to the sum of their mentions."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from apps.core import clock
from apps.sentiment.models import Batch
from apps.sentiment.storage import changes, mentions, revisions, sums
from apps.sentiment.writing.locking import step

_AT_ONCE = 10_000
"""Mentions in one step of a rewrite."""


def amend(batch: Batch, old: NDArray, new: NDArray) -> None:
    """Replace mentions, revise their buckets by the difference, and log it. Each step leaves the three in agreement."""
    old, new = (mentions.take(side, np.argsort(_order(side))) for side in mentions.difference(old, new))
    old_order, new_order = _order(old), _order(new)
    # Cut between documents, and by time, so that few buckets are written twice.
    for low, high in pairwise([*np.unique(new_order[::_AT_ONCE]).tolist(), 2**63 - 1]):
        before = old[slice(*np.searchsorted(old_order, [low, high]))]
        after = new[slice(*np.searchsorted(new_order, [low, high]))]
        rows, (buckets, differences) = mentions.rows_to_store(batch.pk, after), sums.changes(before, after)
        entry = changes.entry(batch, before, after, buckets)
        with step():
            mentions.store(batch.pk, rows, before)
            add_rows(batch, buckets, differences)
            entry.save()


def add_rows(batch: Batch, buckets: NDArray, rows: NDArray, *, only_own: bool = False) -> None:
    """Add rows to their buckets. With `only_own`, just to those that this batch has revised already."""
    keys = buckets[np.diff(buckets, prepend=-1) != 0]
    if not len(keys):
        return
    held = revisions.made_in(batch.pk, keys, sums.WIDTH) if only_own else revisions.held(keys, batch, sums.WIDTH)
    if only_own:
        keys, revised = held.bucket, np.isin(buckets, held.bucket)
        buckets, rows = buckets[revised], rows[revised]
    if len(held.rows):
        buckets, rows = sums.total(np.r_[buckets, held.bucket[held.owner]], np.r_[rows, held.rows])
    if batch.kind == Batch.Kind.LIVE:
        revisions.mark_interim(held.bucket, batch.pk)
    revisions.write(batch, keys, revisions.pack(rows.astype("<i8", copy=False), buckets, keys), held)


def _order(found: NDArray) -> NDArray:
    """By five minutes, then document."""
    return found["published_at"] // clock.FIVE_MINUTES << 39 | found["document_id"]
