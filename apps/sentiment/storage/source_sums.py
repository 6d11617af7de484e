"""Sums by source, which buckets do not keep, from an even sample of the mentions."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from apps.core import sql
from apps.sentiment.storage import mentions, sums

_STRIDES = 2**20


def sampled(strides: Mapping[int, int], starts: range, batch: int) -> tuple[NDArray, NDArray]:
    """For each coin, of one in so many mentions: rows of coin, source and place in `starts`, and their sums.

    Those have VOLUME, WEIGHT, SCORE and SQUARE.
    """
    weight, end = "CAST(weight AS BIGINT)", starts.start + len(starts) * starts.step
    found = sql.rows(
        f"SELECT coin, source, (published_at - {starts.start:d}) / {starts.step:d}, count(*), sum({weight}),"
        f" sum({weight} * score), sum({weight} * score * score / {mentions.SCORE_UNIT})"
        f" FROM {sql.listed('asked')} CROSS JOIN sentiment_mention m WHERE coin = asked.value / {_STRIDES}"
        f" AND published_at >= {starts.start:d} AND published_at < {end:d}"
        f" AND document_id %% (asked.value %% {_STRIDES}) = 0"
        f' AND NOT "copy" AND NOT spam AND {mentions.visible(batch)} GROUP BY 1, 2, 3',
        [sql.integers(coin * _STRIDES + stride for coin, stride in strides.items())],
    )
    table = np.array(found, np.int64).reshape(-1, 7)
    rows = np.zeros((len(table), sums.WIDTH), np.int64)
    rows[:, [sums.VOLUME, sums.WEIGHT, sums.SCORE, sums.SQUARE]] = table[:, 3:]
    return table[:, :3], rows
