"""Deleting old revisions and versions that only an `as_of` past the horizon could need. Each function does one step.

A run of pruned revisions leaves one row without sums, by which such an `as_of` is refused.
"""

from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from apps.core import clock, sql
from apps.sentiment.models import Revision
from apps.sentiment.storage import batches, revisions, sums

KEPT_FOR = {clock.FIVE_MINUTES: 5 * clock.DAY, clock.HOUR: 35 * clock.DAY, clock.DAY: 28 * clock.WEEK}
"""A change this soon after a bucket's end may be in the z-score of a later bucket's first vintage, and is kept."""
_AT_ONCE = 2_000
_REPLACED, _INTERIM = Revision.State.REPLACED.value, Revision.State.INTERIM.value


def revised_buckets(after: int, horizon: int) -> NDArray:
    """The next keys of buckets that may have something to prune. Concepts' are left to their app."""
    found = sql.rows(
        f"SELECT bucket FROM sentiment_revision WHERE bucket > %s AND bucket < %s AND batch <= %s"
        " AND sums IS NOT NULL GROUP BY bucket"
        f" HAVING count(*) > 2 OR max(state) = {_INTERIM} ORDER BY bucket LIMIT {_AT_ONCE}",
        [after, _first_key(sums.concept_family(0)), horizon],
    )
    return np.array(found, np.int64).reshape(-1)


def prunable(buckets: NDArray, horizon: int) -> list[tuple[int, int, int]]:
    """Runs of revisions, each as its bucket and its first and last batch."""
    these = [sql.integers(buckets)]
    corrected = {
        one for (one,) in sql.rows(f"SELECT bucket FROM sentiment_correction WHERE {sql.among('bucket')}", these)
    }
    # The many interim ones are not read.
    runs = sql.rows(
        f"SELECT bucket, min(batch), max(batch) FROM sentiment_revision r WHERE {sql.among('bucket')}"
        f" AND state = {_INTERIM} AND sums IS NOT NULL GROUP BY bucket HAVING (SELECT min(batch) FROM"
        f" sentiment_revision k WHERE k.bucket = r.bucket AND k.state <> {_INTERIM}) <= {horizon:d}",
        these,
    )
    found = sql.rows(
        f"SELECT bucket, batch, sums FROM sentiment_revision WHERE {sql.among('bucket')} AND state <> {_INTERIM}"
        f" AND batch <= {horizon:d} ORDER BY bucket, batch",
        these,
    )
    bucket, batch = np.array([row[:2] for row in found], np.int64).reshape(-1, 2).T
    interval = revisions.interval_of(bucket)
    kept_until = (
        revisions.start_of(bucket) + interval + np.array([KEPT_FOR[one] for one in interval.tolist()], np.int64)
    )
    is_late = batches.times_and_editions(batch)[0] // 1000 > kept_until
    # Events are read at the moments of sentiment's first vintages, which their own revisions do not tell.
    is_late &= bucket < _first_key(sums.SENTIMENT + 1)

    def can_go(at: int) -> bool:
        in_the_middle = 0 < at < len(found) - 1 and bucket[at - 1] == bucket[at + 1] and bucket[at] not in corrected
        return bool(in_the_middle and is_late[at] and _documents(found[at][2]) == _documents(found[at - 1][2]))

    for goes, group in groupby(range(len(found)), can_go):
        if goes:
            run = list(group)
            runs.append((int(bucket[run[0]]), int(batch[run[0]]), int(batch[run[-1]])))
    return runs


def prune_run(bucket: int, first: int, last: int) -> None:
    sql.rows("DELETE FROM sentiment_revision WHERE bucket = %s AND batch > %s AND batch <= %s", [bucket, first, last])
    query = f"UPDATE sentiment_revision SET sums = NULL, state = {_INTERIM} WHERE bucket = %s AND batch = %s"
    sql.rows(query, [bucket, first])


def prune_mentions(ids: range, horizon: int) -> None:
    """Of these documents: the versions that a rescoring made long after publication, and that were replaced since."""
    sql.rows(
        "DELETE FROM sentiment_mention AS m WHERE document_id >= %s AND document_id < %s AND until <= %s"
        " AND until > batch AND EXISTS (SELECT 1 FROM sentiment_batch b WHERE b.id = m.batch"
        f" AND b.kind = 'rescoring' AND b.visible_at / 1000 > m.published_at + {max(KEPT_FOR.values()) + clock.DAY})"
        " AND EXISTS (SELECT 1 FROM sentiment_mention e WHERE e.document_id = m.document_id AND e.coin = m.coin"
        " AND e.batch < m.batch AND e.until > e.batch)",
        [ids.start, ids.stop, horizon],
    )


def _first_key(family: int) -> int:
    return int(revisions.bucket_key(sums.series_id(family, 0), revisions.STORED[0], 0))


def _documents(packed: bytes) -> tuple[bytes, bytes]:
    """What a first vintage goes by: the backfill as first scored, and each slot's number of documents."""
    rows = np.frombuffer(packed, "<i8").reshape(-1, sums.WIDTH)
    is_backfill = rows[:, sums.SLOT] // sums.KIND_SLOTS == sums.BACKFILL
    return rows[is_backfill].tobytes(), rows[rows[:, sums.RAW] != 0][:, [sums.SLOT, sums.RAW]].tobytes()
