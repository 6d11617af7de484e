"""Bringing a rewrite level with the live batches that were published while it was being written."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from apps.core import clock
from apps.sentiment import editions
from apps.sentiment.models import Batch
from apps.sentiment.storage import batches, changes, mentions, sums
from apps.sentiment.writing import arrivals, buckets, extraction, rescoring, settling, withdrawing
from apps.sentiment.writing.locking import step

_IN_ONE_STEP = 3_000
_AT_ONCE = 15_000
"""Documents, unless one day has more."""


def take_in_live_batches(batch: Batch) -> int:
    """Move the base up to the newest batch, then redo the documents that those changed. Returns how many they were."""
    newest = batches.newest()
    for target, ids in _steps(batch.before, newest.pk if newest else 0):
        _rebase(batch, target, ids)
    logged = [one.documents for one in changes.between(batch.merged or 0, batch.before)]
    documents = np.concatenate([np.zeros(0, changes.DOCUMENT), *logged])
    documents = documents[np.unique(documents["id"], return_index=True)[1]]
    times = documents["published_at"]
    for start, end in day_ranges(np.bincount(times // clock.DAY), _AT_ONCE):
        _redo(batch, documents["id"][(times >= start) & (times < end)])
    batch.merged = batch.before
    batch.save(update_fields=["merged"])
    return len(documents)


def day_ranges(sizes: NDArray, most: int, start: int = 0, end: int = 2**62) -> Iterator[tuple[int, int]]:
    """Stretches of whole days that hold up to `most`, or one day. `sizes` is by the day's number since the epoch."""
    first = last = size = 0
    for day in np.flatnonzero(sizes).tolist():
        if start <= day * clock.DAY < end:
            if size and size + sizes[day] > most:
                yield first * clock.DAY, (last + 1) * clock.DAY
                size = 0
            first, last, size = first if size else day, day, size + sizes[day]
    if size:
        yield first * clock.DAY, (last + 1) * clock.DAY


def _steps(base: int, newest: int) -> Iterator[tuple[int, NDArray]]:
    """Batches up to the newest, each with the ids of the documents changed since the one before."""
    ids, size, last = [np.zeros(0, np.int64)], 0, base
    for changed in changes.between(base, newest):
        if size >= _IN_ONE_STEP and changed.batch != last:
            yield last, np.unique(np.concatenate(ids))
            ids, size = ids[:1], 0
        ids.append(changed.documents["id"])
        size, last = size + len(changed.documents), changed.batch
    if newest > base:
        yield newest, np.unique(np.concatenate(ids))


def _rebase(batch: Batch, target: int, ids: NDArray) -> None:
    """Keep the rewrite's buckets equal to its mentions: its own versions, and the base's of all the others."""
    old, new, own = mentions.latest(ids, batch.before), mentions.latest(ids, target), mentions.written_by(batch.pk, ids)
    hidden_old, hidden_new = (mentions.take(side, mentions.match(side, own)[0]) for side in (old, new))
    live_changes, hidden_changes = sums.changes(old, new), sums.changes(hidden_new, hidden_old)
    with step():
        batch.base = target
        batch.save(update_fields=["base"])
        # Buckets that it has not revised get the live changes from the new base.
        buckets.add_rows(batch, *live_changes, only_own=True)
        if len(own):
            buckets.add_rows(batch, *hidden_changes)
            changes.log_buckets(batch, hidden_changes[0])
            mentions.end_earlier(batch.pk, own)


def _redo(batch: Batch, ids: NDArray) -> None:
    old = mentions.latest(ids, batch.before, batch.pk)
    is_rescoring, on_own_day = batch.kind == Batch.Kind.RESCORING, np.isin(mentions.days_of(old), batch.days)
    if not is_rescoring:
        touched = np.isin(old["document_id"], mentions.written_by(batch.pk, ids)["document_id"])
        old, on_own_day = mentions.take(old, touched | on_own_day), on_own_day[touched | on_own_day]
        ids = np.unique(old["document_id"])
    if not len(old):
        return

    # Weights are the live writer's, except on the days for which the rewrite works out its own.
    new, live = mentions.join([old]), mentions.latest(ids, batch.before)
    in_new, in_live = mentions.match(new, live)
    follows = is_rescoring | ~on_own_day[in_new]
    for name in ("copy", "weight", "first_part", "first_weight"):
        new[name][in_new[follows]] = live[name][in_live[follows]]
    if is_rescoring:
        fresh = extraction.score_or_set_aside(ids, batch.edition, editions.reader_for(batch.edition), new=False)
        new = rescoring.rescored(batch, new, fresh)
    arrivals.recount(batch, new, np.unique(new["document_id"][~new["gone"]]))
    settling.settle(batch, old, new, arriving=True)
    if batch.kind == Batch.Kind.WITHDRAWAL:
        withdrawing.correct_past(batch, np.unique(mentions.days_of(new)))
