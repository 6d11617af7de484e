"""Taking documents out of the series as if they had never been in it.

Their mentions end, like any that a batch changes, so `as_of` an earlier time still has them. First vintages are read
from buckets' pasts, so those get corrections: what to add to each from which batch on, had the documents never come.
"""

import numpy as np
from numpy.typing import NDArray

from apps.documents import reading
from apps.sentiment.models import Batch
from apps.sentiment.storage import batches, mentions, revisions, sums
from apps.sentiment.writing import engagement
from apps.sentiment.writing.locking import step

_BUCKETS_AT_ONCE = 20_000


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
    versions, made_in = mentions.histories(days, batch)
    by_withdrawal = np.isin(made_in, batches.withdrawals())
    # Each version counts from its own batch until that of the mention's next one. The last, this batch's, is right.
    spans = np.flatnonzero(np.diff(mentions.keys(versions)) == 0)
    before = mentions.take(_corrected(versions, by_withdrawal & (made_in != batch.pk)), spans)
    after = mentions.take(_corrected(versions, by_withdrawal), spans)
    start, end = made_in[spans], made_in[spans + 1]
    return mentions.join([before, after]), mentions.join([after, before]), np.r_[start, end, start, end]


def correct_past(batch: Batch, days: NDArray) -> None:
    if not len(days):
        return
    old, new, since = corrections(batch, days)
    buckets, rows = sums.changes(old, new, since=since)
    keys = np.unique(buckets)
    packed = revisions.pack(rows.astype("<i8"), buckets, keys)
    for at in range(0, len(keys), _BUCKETS_AT_ONCE):
        with step():
            revisions.write_corrections(batch.pk, keys[at : at + _BUCKETS_AT_ONCE], packed[at : at + _BUCKETS_AT_ONCE])


def _corrected(versions: NDArray, by_withdrawal: NDArray) -> NDArray:
    """Versions in order of mention and batch, each with what the mention's last withdrawal did to it done earlier."""
    keys, result = mentions.keys(versions), mentions.join([versions])
    last = np.maximum.accumulate(np.where(by_withdrawal, np.arange(len(keys)), -1))
    last = last[np.searchsorted(keys, keys, "right") - 1]
    early = np.flatnonzero(last > np.arange(len(keys)))
    final = mentions.take(versions, last[early])

    # One that stays may cease to be a copy, or move up among its author's posts.
    alike = (final["spam"] == versions["spam"][early]) & (final["known"] == versions["known"][early]) & ~final["gone"]
    for name in ("copy", "weight"):
        result[name][early[alike]] = final[name][alike]
    for name in mentions.FIRST_FIELDS:
        result[name][early] = final[name]
    result["engagement"][early[final["late"]]] = final["engagement"][final["late"]]
    result["gone"][early] |= final["first_part"] == mentions.WITHDRAWN
    return result
