"""Taking documents out of the series as if they had never been in it.

Their mentions end, like any that a batch changes, so `as_of` an earlier time still has them. First vintages are read
from buckets' pasts, so those get corrections: what to add to each from which batch on, had the documents never come.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from apps.documents import reading
from apps.markets.coins import MARKET_ID
from apps.sentiment.models import Batch
from apps.sentiment.storage import batches, mentions, neighbours, revisions, sums
from apps.sentiment.writing import engagement, weighting
from apps.sentiment.writing.locking import step
from ml.text import copies

_BUCKETS_AT_ONCE = 20_000
_MOST_PASSES, _MOST_REWEIGHED = 300, 500_000


class _Spans(NamedTuple):
    """From batch `start` up to `end`, first vintages had the mentions `before`, and are to have `after`."""

    before: NDArray
    after: NDArray
    start: NDArray
    end: NDArray

    def part(self, which: NDArray) -> "_Spans":
        return _Spans(
            mentions.take(self.before, which), mentions.take(self.after, which), self.start[which], self.end[which]
        )


def withdraw(found: NDArray, ids: NDArray) -> None:
    """End these documents' mentions."""
    own = np.isin(found["document_id"], ids)
    found["gone"][own], found["first_part"][own] = True, mentions.WITHDRAWN


def compared_with(withdrawn: NDArray, sources: list[int]) -> NDArray:
    """Ids and times of the posts that came after these, and whose engagement was measured against theirs."""
    if not len(withdrawn):
        return withdrawn
    start, end = withdrawn[:, 1].min(), withdrawn[:, 1].max() + 2 * engagement.WINDOW
    return reading.in_time_order(
        where=f"mature AND withdrawn_at IS NULL AND source_id IN ({', '.join(map(str, sources))})"
        f" AND id > {withdrawn[:, 0].min():d} AND published_at BETWEEN {start:d} AND {end:d}"
    )


def corrections(batch: Batch, days: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The `old`, `new` and `since` for `sums.changes`, on days for which a withdrawal has stored all its mentions."""
    versions, start = mentions.histories(days, batch)
    by_withdrawal = np.isin(start, batches.withdrawals())
    # Each version counts from its own batch until that of the mention's next one. From this batch on, all is right.
    end = np.where(np.diff(mentions.keys(versions), append=-1) == 0, np.roll(start, -1), batch.pk)
    past = np.flatnonzero(start < batch.pk)
    before = mentions.take(_corrected(versions, by_withdrawal & (start != batch.pk)), past)
    after = mentions.take(_corrected(versions, by_withdrawal), past)
    whole = _Spans(before, after, start[past], end[past])

    spans = [whole.part(np.flatnonzero(mentions.differ(before, after)))]
    day = mentions.days_of(before)
    order = np.argsort(day, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(day[order])) + 1):
        spans += _knock_on(whole.part(own), batch.pk)
    old, new = mentions.join([one.before for one in spans]), mentions.join([one.after for one in spans])
    start, end = np.concatenate([one.start for one in spans]), np.concatenate([one.end for one in spans])
    return mentions.join([old, new]), mentions.join([new, old]), np.r_[start, end, start, end]


def correct_past(batch: Batch, days: NDArray) -> None:
    if len(days):
        old, new, since = corrections(batch, days)
        store_corrections(batch, *sums.changes(old, new, since=since))


def store_corrections(batch: Batch, buckets: NDArray, rows: NDArray) -> None:
    keys = np.unique(buckets)
    packed = revisions.pack(rows.astype("<i8"), buckets, keys)
    for at in range(0, len(keys), _BUCKETS_AT_ONCE):
        with step():
            revisions.write_corrections(batch.pk, keys[at : at + _BUCKETS_AT_ONCE], packed[at : at + _BUCKETS_AT_ONCE])


def _knock_on(day: _Spans, last_batch: int) -> Iterator[_Spans]:
    """A mention that stays may have been a copy of a withdrawn one, or have come after it among its author's posts.

    So the day's weights are worked out again, with and without them, as they stood after each batch.
    """
    goes = day.before["gone"] != day.after["gone"]
    if goes.all() or not goes.any():
        return
    day = day.part(np.flatnonzero(np.isin(day.before["document_id"], _entangled(day.before))))
    starts = np.unique(day.start)
    # On a very busy day, several batches are taken together, with the weights that the last of them left.
    together = -(-len(starts) // np.clip(_MOST_REWEIGHED // max(len(day.start), 1), 1, _MOST_PASSES))
    for low, high in pairwise([*starts[:: max(together, 1)].tolist(), last_batch]):
        some = day.part(np.flatnonzero((day.start < high) & (day.end > low)))
        start, end, last = np.maximum(some.start, low), np.minimum(some.end, high), np.flatnonzero(some.end >= high)
        before, after = (_reweighed(side, last) for side in some[:2])
        # The whole spans went by the stored weights, which are put right here.
        for old, new in ((before, some.before), (some.after, after)):
            yield _Spans(old, new, start, end).part(np.flatnonzero(mentions.differ(old, new)))


def _entangled(versions: NDArray) -> NDArray:
    """Ids of a day's documents that are near another, or share an author with one."""
    documents = mentions.take(versions, versions["coin"] == MARKET_ID)
    documents = mentions.take(documents, np.unique(documents["document_id"], return_index=True)[1])
    documents = mentions.take(documents, np.argsort(neighbours.time_order(documents), kind="stable"))
    pairs = copies.near_pairs(mentions.words_of(documents), documents["guard"], np.zeros(len(documents), int))
    _, author, posts = np.unique(documents["author"], return_inverse=True, return_counts=True)
    with_others = np.flatnonzero((documents["author"] > 0) & (posts[author] > 1))
    return np.r_[documents["document_id"][np.r_[*pairs, with_others]], versions["document_id"][versions["copy"]]]


def _reweighed(versions: NDArray, last: NDArray) -> NDArray:
    """Versions in order, with the weights that the `last` of each mention would have among those."""
    final, result = mentions.take(versions, last), mentions.join([versions])
    weighting.set_weights(final)
    at = np.searchsorted(mentions.keys(final), mentions.keys(versions))
    result["copy"] = final["copy"][at]
    result["weight"] = final["weight"][at] * (versions["known"] & ~versions["spam"])
    ended = final["gone"][at]
    result["copy"][ended], result["weight"][ended] = versions["copy"][ended], versions["weight"][ended]
    return result


def _corrected(versions: NDArray, by_withdrawal: NDArray) -> NDArray:
    """Versions in order of mention and batch, as they would be had each mention's last withdrawal come first."""
    keys, result = mentions.keys(versions), mentions.join([versions])
    last = np.maximum.accumulate(np.where(by_withdrawal, np.arange(len(keys)), -1))
    last = last[np.searchsorted(keys, keys, "right") - 1]
    early = np.flatnonzero(last > np.arange(len(keys)))
    final = mentions.take(versions, last[early])

    for name in mentions.FIRST_FIELDS:
        result[name][early] = final[name]
    result["engagement"][early[final["late"]]] = final["engagement"][final["late"]]
    result["gone"][early] |= final["first_part"] == mentions.WITHDRAWN
    return result
