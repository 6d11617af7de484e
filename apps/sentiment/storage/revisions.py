"""Reading and writing revisions of buckets, whatever they hold.

A bucket is named by one integer: its series, then two bits for its interval, then its start in steps of five minutes.
So the buckets of one series and interval are neighbours, in time order.
"""

from collections.abc import Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from apps.core import clock, sql
from apps.core.errors import Invalid
from apps.sentiment.models import Batch, Revision

COVERAGE = -1
"""The series that holds the sources' coverage."""
STORED = (clock.FIVE_MINUTES, clock.HOUR, clock.DAY)
"""The intervals that have buckets of their own. Longer ones are added up on reading."""
SERIES_SHIFT = 26
_START_BITS = 24
START_MASK = (1 << _START_BITS) - 1
_NEWEST, _REPLACED, _INTERIM = Revision.State.values
_TABLE = "sentiment_revision"
_INDEXED = f"state < {_INTERIM}"
"""Spelt out in a query, this lets SQLite use the partial index."""


class Revisions(NamedTuple):
    """Revisions in order of bucket and batch, with all their packed rows in one array."""

    bucket: NDArray
    batch: NDArray
    rows: NDArray
    owner: NDArray
    """For each row, the position of its revision."""

    @property
    def start(self) -> NDArray:
        return start_of(self.bucket)


def bucket_key(series: Any, interval: int, start: Any) -> Any:
    """Of the bucket that holds the time `start`. `series` and `start` may be arrays."""
    steps = start // interval * (interval // clock.FIVE_MINUTES)
    return np.int64(series) << SERIES_SHIFT | STORED.index(interval) << _START_BITS | steps


def series_of(bucket: NDArray) -> NDArray:
    return bucket >> SERIES_SHIFT


def interval_of(bucket: NDArray) -> NDArray:
    return np.array(STORED)[(bucket >> _START_BITS) & 0b11]


def start_of(bucket: NDArray) -> NDArray:
    return (bucket & START_MASK) * clock.FIVE_MINUTES


def stored_interval(step: int) -> int:
    """The longest stored interval of which buckets this long are made."""
    return max(interval for interval in STORED if step % interval == 0)


def read(series: int | Sequence[int] | NDArray, starts: range, batch: int, width: int, dtype: str = "<i8") -> Revisions:
    """The revisions in force in `batch`, of the stored buckets that make up `starts`."""
    found = _in_ranges(_TABLE, series, starts, f"state = {_NEWEST} AND {_INDEXED}")
    bucket, made_in = _numbers(found)
    if (made_in > batch).any():
        revised_since = np.setdiff1d(bucket, bucket[made_in <= batch])
        found = [row for row in found if row[1] <= batch] + _in_force(revised_since, batch)
        if any(packed is None for *_, packed in found):
            message = "Revisions from that time have been pruned. Ask for a later time, or vintage=first."
            raise Invalid(message, field="as_of")
        bucket, made_in = _numbers(found)
    order = np.lexsort((made_in, bucket))
    # Just after a rewrite, a bucket has two that are marked as its newest.
    order = order[np.diff(bucket[order], append=2**62) != 0]
    return Revisions(bucket[order], made_in[order], *unpack([found[at][2] for at in order.tolist()], width, dtype))


def history(series: Sequence[int] | NDArray, starts: range, batch: int, width: int, dtype: str = "<i8") -> Revisions:
    """All revisions up to `batch` that a bucket has had since it closed, and perhaps some earlier ones."""
    found = _in_ranges(_TABLE, series, starts, f"state IN ({_NEWEST}, {_REPLACED}) AND {_INDEXED}")
    kept = [row for row in found if row[1] <= batch]
    if len(kept) < len(found):
        # The one in force in `batch` may have become interim since.
        bucket, made_in = _numbers(found)
        known = {row[:2] for row in kept}
        in_force = _in_force(np.unique(bucket[made_in > batch]), batch)
        kept += [row for row in in_force if row[:2] not in known and row[2] is not None]
    return _ordered(kept, width, dtype)


def corrections(series: Sequence[int] | NDArray, starts: range, batch: int, width: int) -> Revisions:
    return _ordered(_in_ranges("sentiment_correction", series, starts, f"batch <= {batch:d}"), width)


def days_in_force(days: NDArray, batch: NDArray, width: int, dtype: str) -> tuple[Revisions, NDArray]:
    """Days of coverage, each in a batch of its own: the revisions, and for each day the position of its, or -1."""
    first_day, steps = int(bucket_key(COVERAGE, clock.DAY, 0)), clock.DAY // clock.FIVE_MINUTES
    # Both go in one integer: the batch, then 16 bits for the day's number.
    asked = batch << 16 | (days - first_day) // steps
    bucket = f"{first_day} + (asked.value & 65535) * {steps}"
    found = sorted(_last_revisions(np.unique(asked), bucket, "(asked.value >> 16)", "asked.value, bucket, batch, sums"))
    values, buckets, made = np.array([row[:3] for row in found], np.int64).reshape(-1, 3).T
    at = np.searchsorted(values, asked)
    held = Revisions(buckets, made, *unpack([row[3] for row in found], width, dtype))
    return held, np.where(np.r_[values, -1][at] == asked, at, -1)


def made_in(batch: int, buckets: NDArray, width: int, dtype: str = "<i8") -> Revisions:
    return _ordered(_made_in(batch, buckets), width, dtype)


def batches_of(buckets: NDArray, batch: int) -> NDArray:
    """The batches up to one that revised any of these buckets, in order."""
    query = f"SELECT DISTINCT batch FROM {_TABLE} WHERE {sql.among('bucket')} AND batch <= %s ORDER BY 1"
    return np.array(sql.rows(query, [sql.integers(buckets), batch]), np.int64).reshape(-1)


def held(buckets: NDArray, batch: Batch, width: int, dtype: str = "<i8") -> Revisions:
    """These buckets as the writer of `batch` sees them."""
    found = _made_in(batch.pk, buckets)
    if batch.before:
        found += _in_force(np.setdiff1d(buckets, _numbers(found)[0]), batch.before)
    return _ordered(found, width, dtype)


def in_force(buckets: NDArray, batch: int, width: int) -> Revisions:
    return _ordered(_in_force(buckets, batch), width)


def write(batch: Batch, buckets: NDArray, packed: Sequence[bytes], before: Revisions) -> None:
    """Give these buckets new contents in an unfinished batch. `before` is what `held` gave for them."""
    own = before.bucket[before.batch == batch.pk]
    if len(own):
        discard(batch.pk, own)
    rows = zip(buckets.tolist(), repeat(batch.pk), repeat(_NEWEST), packed, strict=False)
    sql.insert(_TABLE, ("bucket", "batch", "state", "sums"), rows)
    # A rewrite leaves this until it is visible, so that it can be abandoned.
    if batch.kind == Batch.Kind.LIVE and len(before.bucket):
        mark_replaced(batch.pk, before.bucket)


def write_corrections(batch: int, buckets: NDArray, packed: Sequence[bytes]) -> None:
    rows = [(bucket, batch, sums) for bucket, sums in zip(buckets.tolist(), packed, strict=True)]
    sql.upsert("sentiment_correction", ("bucket", "batch", "sums"), rows, key=("bucket", "batch"))


def mark_replaced(batch: int, buckets: NDArray) -> None:
    _move_on(buckets, _NEWEST, _REPLACED, batch)


def mark_interim(buckets: NDArray, batch: int) -> None:
    """Those of these buckets that are still open have no use for revisions that were replaced before `batch`."""
    ends = (start_of(buckets) + interval_of(buckets)) * 1000
    # The batch that replaced them may be stamped a little ahead, or this clock may be slow.
    if len(buckets) and ends.max() > (now := clock.milliseconds(clock.now())):
        ((stamp,),) = sql.rows("SELECT max(visible_at) FROM sentiment_batch")
        _move_on(buckets[ends > max(now, stamp or 0)], _REPLACED, _INTERIM, batch)


def discard(batch: int, buckets: NDArray) -> None:
    sql.rows(f"DELETE FROM {_TABLE} WHERE {sql.among('bucket')} AND batch = %s", [sql.integers(buckets), batch])


def unpack(packed: Sequence[bytes], width: int, dtype: str = "<i8") -> tuple[NDArray, NDArray]:
    """All rows, and for each the position of the bucket it came from."""
    rows = np.frombuffer(b"".join(packed), dtype).reshape(-1, width)
    sizes = np.fromiter(map(len, packed), np.int64, len(packed)) // (width * rows.itemsize)
    return rows, np.repeat(np.arange(len(packed)), sizes)


def pack(rows: NDArray, owner: NDArray, owners: NDArray) -> list[bytes]:
    """The bytes of the rows of each of `owners`. `owner`, which has one entry for each row, is in order."""
    packed, size = rows.tobytes(), rows.itemsize * rows.shape[1]
    low, high = ((np.searchsorted(owner, owners, side) * size).tolist() for side in ("left", "right"))
    return [packed[a:b] for a, b in zip(low, high, strict=True)]


def _made_in(batch: int, buckets: NDArray) -> list[tuple[Any, ...]]:
    query = f"SELECT bucket, batch, sums FROM {_TABLE} WHERE {sql.among('bucket')} AND batch = %s"
    return sql.rows(query, [sql.integers(buckets), batch])


def _move_on(buckets: NDArray, old: int, new: int, batch: int) -> None:
    # "+ 0" keeps the planner to the index on state: by the primary key it would walk all of a bucket's revisions.
    sql.rows(
        f"UPDATE {_TABLE} SET state = {new} WHERE state = {old} AND {_INDEXED} AND {sql.among('bucket')}"
        " AND batch + 0 < %s",
        [sql.integers(buckets), batch],
    )


def _in_ranges(table: str, series: Any, starts: range, condition: str) -> list[tuple[Any, ...]]:
    interval, start = stored_interval(starts.step), max(starts.start, 0)
    length = min(starts.start + len(starts) * starts.step, 2**32) - start
    lowest = bucket_key(np.atleast_1d(series), interval, start)
    within = f"bucket >= low.value AND bucket < low.value + {length // clock.FIVE_MINUTES:d} AND {condition}"
    if sql.is_postgres():
        # OFFSET keeps the subquery apart, so that it is an index scan for each series whatever the statistics say.
        source = f"LATERAL (SELECT bucket, batch, sums FROM {table} WHERE {within} OFFSET 0) found"
    else:
        source = f"{table} WHERE {within}"
    return sql.rows(f"SELECT bucket, batch, sums FROM {sql.listed('low')} CROSS JOIN {source}", [sql.integers(lowest)])


def _in_force(buckets: NDArray, batch: int) -> list[tuple[Any, ...]]:
    return _last_revisions(buckets, "asked.value", f"{batch:d}", "bucket, batch, sums") if len(buckets) else []


def _last_revisions(values: NDArray, bucket: str, batch: str, columns: str) -> list[tuple[Any, ...]]:
    """For each value, the last revision of a bucket up to a batch. Both are SQL, in which it is `asked.value`."""
    last = f"FROM {_TABLE} WHERE bucket = {bucket} AND batch <= {batch} ORDER BY batch DESC LIMIT 1"
    if sql.is_postgres():
        source = f"LATERAL (SELECT bucket, batch, sums {last}) found"
    else:
        source = f"{_TABLE} found WHERE found.rowid = (SELECT rowid {last})"
    return sql.rows(f"SELECT {columns} FROM {sql.listed('asked')} CROSS JOIN {source}", [sql.integers(values)])


def _numbers(found: list[tuple[Any, ...]]) -> tuple[NDArray, NDArray]:
    return np.array([row[0] for row in found], np.int64), np.array([row[1] for row in found], np.int64)


def _ordered(found: list[tuple[Any, ...]], width: int, dtype: str = "<i8") -> Revisions:
    bucket, made_in = _numbers(found)
    order = np.lexsort((made_in, bucket))
    return Revisions(bucket[order], made_in[order], *unpack([found[at][2] for at in order.tolist()], width, dtype))
