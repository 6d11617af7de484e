"""Dropping old revisions that are neither a bucket's first nor its latest."""

from datetime import timedelta
from itertools import groupby

import numpy as np
from django.conf import settings
from django.db import transaction

from apps.core import clock, locks, sql
from apps.markets.coins import all_ids
from apps.sentiment.storage import revisions, sums, vintages

_BUCKETS_AT_ONCE = 2_000


def prune() -> None:
    """A run of pruned revisions leaves one empty row, by which an `as_of` that needs them is refused."""
    horizon = revisions.visible_batch(clock.now() - timedelta(days=settings.REVISION_DAYS))
    for series in all_ids():
        for interval in (clock.HOUR, clock.DAY):
            crowded = sql.rows(
                'SELECT start FROM sentiment_revision WHERE series = %s AND "interval" = %s AND until <= %s'
                " AND sums IS NOT NULL GROUP BY start HAVING count(*) > 1",
                [series, interval, horizon],
            )
            for at in range(0, len(crowded), _BUCKETS_AT_ONCE):
                with locks.held("series", wait=True), transaction.atomic():
                    _prune(series, interval, [start for (start,) in crowded[at : at + _BUCKETS_AT_ONCE]], horizon)


def _prune(series: int, interval: int, starts: list[int], horizon: int) -> None:
    found = sql.rows(
        "SELECT start, visible_at, batch_id, until, sums FROM sentiment_revision JOIN sentiment_batch ON id = batch_id"
        f' WHERE series = %s AND "interval" = %s AND {sql.among("start")} AND visible_at IS NOT NULL'
        " ORDER BY start, batch_id",
        [series, interval, sql.integers(starts)],
    )
    start, visible_at, batch, until = np.array([row[:4] for row in found], np.int64).T
    rows, owner = revisions.unpack([row[4] or b"" for row in found], sums.WIDTH)
    layer, kind = np.divmod(rows[:, sums.SLOT], sums.KIND_SLOTS)
    keep = until > horizon
    # The first vintage of any choice of kinds is the first vintage of one of them.
    for one in np.unique(kind):
        filled = np.bincount(owner, rows[:, sums.RAW] * (kind == one), len(found)) > 0
        keep[vintages.first_revisions(start, visible_at, filled, interval)] = True
        backfill = np.zeros((len(found), sums.WIDTH), np.int64)
        own = (kind == one) & (layer == sums.BACKFILL)
        backfill[owner[own]] = rows[own]
        arrivals = vintages.latest_arrival(start, backfill)
        keep[arrivals[backfill[arrivals].any(axis=1)]] = True
    for (bucket, kept), group in groupby(range(len(found)), lambda at: (int(start[at]), keep[at])):
        if not kept:
            run = list(group)
            first = int(batch[run[0]])
            revisions.merge(series, interval, bucket, first, int(until[run[-1]]))
            sql.rows(
                'UPDATE sentiment_revision SET sums = NULL WHERE series = %s AND "interval" = %s AND start = %s'
                " AND batch_id = %s",
                [series, interval, bucket, first],
            )
