"""Storage for families that hold only some of the documents: a type of event, or a concept.

A concept's is written afterwards, but its revisions carry the ids of the batches that changed those documents. So in
any batch, and at the moment of any first vintage, it holds its part of exactly the documents that sentiment holds.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from apps.core import clock, sql
from apps.markets.coins import MARKET_ID
from apps.sentiment.models import Revision
from apps.sentiment.storage import batches, revisions, sums
from apps.sentiment.storage.selections import OF_KINDS
from apps.sentiment.storage.sums import SLOT, SLOTS, WIDTH
from ml.text.batches import ranges

EVENT_MENTION = np.dtype(
    [(name, "<i8") for name in ("document_id", "coin", "published_at", "event", "batch", "until")]
    + [("as_backfilled", "?")]
)
_AT_ONCE = 10_000
_TABLES = ("sentiment_revision", "sentiment_correction")


def next_days(start: int, about: int, batch: int) -> tuple[NDArray, NDArray]:
    """Ids and times of all that was ever published up to a batch, on enough whole days from `start` to hold `about`."""
    source = f"FROM sentiment_mention WHERE coin = {MARKET_ID} AND batch <= {batch:d} AND published_at >= {start:d}"
    last = sql.rows(f"SELECT published_at {source} ORDER BY published_at LIMIT 1 OFFSET {about - 1:d}")
    end = (last[0][0] // clock.DAY + 1) * clock.DAY if last else 2**40
    found = sql.rows(f"SELECT DISTINCT document_id, published_at {source} AND published_at < {end:d}")
    ids, times = np.array(found, np.int64).reshape(-1, 2).T
    return ids, times


def first_published(ids: NDArray, after: int, batch: int) -> list[int]:
    """Those of these documents that entered the series in the batches from just after one up to another."""
    found = sql.rows(
        f"SELECT document_id FROM sentiment_mention WHERE {sql.among('document_id')} AND coin + 0 = {MARKET_ID}"
        f" GROUP BY document_id HAVING min(batch) BETWEEN {after + 1 if after else 0:d} AND {batch:d}",
        [sql.integers(ids)],
    )
    return [pk for (pk,) in found]


def revise(buckets: NDArray, rows: NDArray, after: int, *, interim_from: int = 0) -> None:
    """Write revisions on top of those in force in batch `after`. Doing it again changes nothing.

    Each row has its batch in its SLOT, as `sums.changes` gives with `since`. Buckets that ended before the epoch time
    `interim_from` get none of the revisions that were replaced while they were open.
    """
    if not len(rows):
        return
    held = revisions.in_force(np.unique(buckets), after, WIDTH)
    earlier = held.rows.copy()
    earlier[:, SLOT] += held.batch[held.owner] * SLOTS
    # A bucket that was emptied has a revision without rows, which must be marked as replaced all the same.
    empty = np.zeros((len(held.bucket), WIDTH), np.int64)
    empty[:, SLOT] = held.batch * SLOTS
    buckets, rows = np.r_[buckets, held.bucket[held.owner], held.bucket], np.r_[rows, earlier, empty]
    bucket, batch, packed = _accumulate(buckets, rows)

    is_newest = np.diff(bucket, append=2**62) != 0
    end = revisions.start_of(bucket) + revisions.interval_of(bucket)
    replaced_while_open = np.roll(batches.times_and_editions(batch)[0], -1) <= end * 1000
    states = Revision.State
    state = np.select(
        [is_newest, replaced_while_open], [states.NEWEST.value, states.INTERIM.value], states.REPLACED.value
    )
    kept = np.flatnonzero((state != states.INTERIM) | (end >= interim_from) | (batch <= after))
    values = list(
        zip(*(column[kept].tolist() for column in (bucket, batch, state)), (packed[at] for at in kept), strict=True)
    )
    for at in range(0, len(values), _AT_ONCE):
        sql.upsert(
            _TABLES[0], ("bucket", "batch", "state", "sums"), values[at : at + _AT_ONCE], key=("bucket", "batch")
        )


def _accumulate(buckets: NDArray, rows: NDArray) -> tuple[NDArray, NDArray, list[bytes]]:
    """From changes to revisions: each one's bucket, batch and packed rows, in order."""
    order = np.lexsort((rows[:, SLOT], buckets))
    buckets, rows = buckets[order], rows[order]
    batch, slot = np.divmod(rows[:, SLOT], SLOTS)
    new_bucket = np.r_[True, buckets[1:] != buckets[:-1]]
    new_revision = new_bucket | np.r_[True, batch[1:] != batch[:-1]]
    place, revision = new_bucket.cumsum() - 1, new_revision.cumsum() - 1
    first_revision = revision[new_bucket]

    # Each slot of a bucket gets a run of rows, one for each of the bucket's revisions, which are added up along it.
    runs, run = np.unique(place * SLOTS + slot, return_inverse=True)
    lengths = np.diff(first_revision, append=revision[-1] + 1)[runs // SLOTS]
    starts = lengths.cumsum() - lengths
    table = np.zeros((lengths.sum(), WIDTH), np.int64)
    np.add.at(table, starts[run] + revision - first_revision[place], rows)
    running = table.cumsum(axis=0)
    running -= np.repeat((running - table)[starts], lengths, axis=0)
    running[:, SLOT] = np.repeat(runs % SLOTS, lengths)
    owner, totals = sums.total(ranges(first_revision[runs // SLOTS], lengths), running)
    packed = revisions.pack(totals.astype("<i8"), owner, np.arange(revision[-1] + 1))
    return buckets[new_revision], batch[new_revision], packed


def families_from(family: int) -> list[int]:
    """The families that have any bucket, from this one up."""
    found: list[int] = []
    while first := _first_bucket(_lowest_key(found[-1] + 1 if found else family)):
        found.append(first // _lowest_key(1))
    return found


def delete(family: int, *, before: int = 2**32) -> None:
    """Delete a family's buckets, or those that start before an epoch time. Each series is a step of its own."""
    low = _lowest_key(family)
    while (first := _first_bucket(low)) and first < _lowest_key(family + 1):
        series = first >> revisions.SERIES_SHIFT
        for interval in revisions.STORED:
            keys = [int(revisions.bucket_key(series, interval, start)) for start in (0, before)]
            for table in _TABLES:
                sql.rows(f"DELETE FROM {table} WHERE bucket >= %s AND bucket < %s", keys)
        low = series + 1 << revisions.SERIES_SHIFT


def _lowest_key(family: int) -> int:
    return sums.series_id(family, 0) << revisions.SERIES_SHIFT


def _first_bucket(low: int) -> int | None:
    return sql.rows(f"SELECT min(bucket) FROM {_TABLES[0]} WHERE bucket >= %s", [low])[0][0]


def event_mentions(ids: NDArray, coins: Sequence[int], kinds: int, batch: int) -> NDArray:
    """The versions, up to a batch, in which these documents count for one of the coins as reports of an event."""
    earlier = "SELECT 1 FROM sentiment_mention e WHERE e.document_id = m.document_id AND e.batch < m.batch"
    these = sql.looked_up("document_id", f"SELECT value FROM {sql.listed('asked')}")
    found = sql.rows(
        f"SELECT document_id, coin, published_at, event, batch, until, late AND NOT EXISTS ({earlier})"
        f" FROM sentiment_mention m WHERE {these} AND {sql.among('coin + 0')} AND {OF_KINDS}"
        f' AND event > 0 AND NOT "copy" AND NOT spam AND batch <= {batch:d} AND until > batch',
        [sql.integers(ids), sql.integers(coins), kinds],
    )
    return np.array(found, EVENT_MENTION)
