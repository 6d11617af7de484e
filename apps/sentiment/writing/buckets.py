"""Keeping buckets equal to the sum of their mentions."""

import numpy as np
from django.db import transaction
from numpy.typing import NDArray

from apps.sentiment.models import Batch
from apps.sentiment.storage import mentions, revisions, sums


def amend(batch: Batch, old: NDArray, new: NDArray, *, arrival: bool) -> None:
    """Replace mentions and revise their buckets by the difference, in one transaction."""
    old, new = mentions.difference(old, new)
    if not len(old) + len(new):
        return
    keys, rows = sums.changes(old, new, arrival=arrival)
    series, interval, _ = sums.bucket_of(keys)
    with transaction.atomic():
        mentions.replace(old, new)
        for run in revisions.runs(series * 2**20 + interval):
            _add(batch, int(series[run.start]), int(interval[run.start]), keys[run], rows[run])


def _add(batch: Batch, series: int, interval: int, keys: NDArray, rows: NDArray) -> None:
    starts = sums.bucket_of(np.unique(keys))[2]
    before = revisions.newest(series, interval, starts)
    if before:
        held, owner = revisions.unpack(list(before.values()), sums.WIDTH)
        held_keys = sums.bucket_key(series, interval, np.array(list(before), np.int64))[owner]
        keys, rows = sums.total(np.r_[keys, held_keys], np.r_[rows, held])
    packed, size = rows.astype("<i8").tobytes(), sums.WIDTH * 8
    row_starts = sums.bucket_of(keys)[2]
    low, high = (np.searchsorted(row_starts, starts, side) * size for side in ("left", "right"))
    buckets = {start: packed[a:b] for start, a, b in zip(starts.tolist(), low.tolist(), high.tolist(), strict=True)}
    revisions.write(batch.pk, series, interval, buckets, replacing=list(before))
