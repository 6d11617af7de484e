"""Engagement weights: how a post did beside the earlier posts of its source."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from apps.core import clock, sql
from apps.documents.reading import DOCUMENTS
from apps.documents.records import COUNTS, METRICS
from apps.sentiment.storage.mentions import ENGAGEMENT_UNIT

WINDOW = 30 * clock.DAY
WINDOW_POSTS = 2_000
FEWEST_POSTS = 5
"""With fewer earlier posts there is nothing to compare with, and the metric counts as missing."""
_DEVIATIONS = np.array([0, 0.5, 1, 1.5])
_QUINTILES = np.array([0.2, 0.4, 0.6, 0.8])
_IMPORT = f"coalesce(nullif(brought_by_id, 0), {2**31})"
"""A post that no file brought counts as later than all that did."""

Multipliers = Mapping[str, Sequence[float]]


def products(times: NDArray, metrics: Mapping[str, NDArray], multipliers: Multipliers) -> NDArray:
    """The product of multipliers for one source's posts, in time order. A missing metric is NaN, and gives 1."""
    product = np.ones(len(times))
    for name, values in metrics.items():
        have = np.flatnonzero(~np.isnan(values))
        low, high = _windows(times[have])
        enough = high - low >= FEWEST_POSTS
        step = (_count_steps if name in COUNTS else _quintiles)(values[have], low, high)
        product[have[enough]] *= np.asarray(multipliers[name], float)[step[enough]]
    return product


def normalised(times: NDArray, product: NDArray) -> NDArray:
    """Each product over the mean of those before it, so that a source does not gain or lose by having metrics."""
    low, high = _windows(times)
    total = np.r_[0, np.cumsum(product)]
    return np.divide(product * (high - low), total[high] - total[low], np.ones(len(times)), where=high > low)


def _windows(times: NDArray) -> tuple[NDArray, NDArray]:
    high = np.searchsorted(times, times)
    return np.maximum(np.searchsorted(times, times - WINDOW), high - WINDOW_POSTS), high


def _count_steps(values: NDArray, low: NDArray, high: NDArray) -> NDArray:
    # Integers that wrap around still subtract exactly, where floats would let one viral post blur all later windows.
    values = np.clip(values, -(10**7), 10**7).astype(np.int64)
    sums, squares, size = np.r_[0, np.cumsum(values)], np.r_[0, np.cumsum(values**2)], np.maximum(high - low, 1)
    mean = (sums[high] - sums[low]) / size
    deviation = np.sqrt(np.maximum((squares[high] - squares[low]) / size - mean**2, 0))
    return (values[:, None] > mean[:, None] + deviation[:, None] * _DEVIATIONS).sum(axis=1)


def _quintiles(values: NDArray, low: NDArray, high: NDArray) -> NDArray:
    """By mid-rank, so that the many posts that share a ratio land in the middle of the places they fill."""
    percent, rank = np.rint(values * 100), np.zeros(len(values))
    for value in np.unique(percent):
        below, own = np.r_[0, np.cumsum((percent < value) + (percent == value) / 2)], percent == value
        rank[own] = below[high[own]] - below[low[own]]
    return np.searchsorted(_QUINTILES, rank / np.maximum(high - low, 1), side="right")


def weigh(mentions: NDArray, multipliers: Multipliers) -> None:
    """Set `engagement` on these mentions from the counts now stored. A file's posts ignore those of later files."""
    places = sql.rows(
        f"SELECT source_id, kind, {_IMPORT}, min(published_at), max(published_at)"
        f" FROM {DOCUMENTS} d WHERE {sql.among('id')} AND mature AND withdrawn_at IS NULL GROUP BY 1, 2, 3",
        [sql.integers(np.unique(mentions["document_id"]))],
    )
    select = (
        f"SELECT id, published_at, {_IMPORT}, {', '.join(METRICS)} FROM {DOCUMENTS} d WHERE source_id = %s"
        " AND kind = %s AND coalesce(brought_by_id, 0) <= %s AND mature AND withdrawn_at IS NULL"
        " AND published_at >= %s AND published_at < %s"
    )
    for *place, first, last in places:
        # Twice the window: the posts that normalise a weight need their own windows too.
        earlier = f"{select} ORDER BY published_at DESC LIMIT {2 * WINDOW_POSTS}"
        rows = sql.rows(earlier, [*place, first - 2 * WINDOW, first])
        posts = np.array(rows + sql.rows(select, [*place, first, last + 1]), float)
        posts = posts[np.lexsort((posts[:, 0], posts[:, 1]))]
        ids, times = posts[:, 0].astype(np.int64), posts[:, 1]
        weights = normalised(times, products(times, dict(zip(METRICS, posts[:, 3:].T, strict=True)), multipliers))
        order = np.argsort(ids)
        at = order[np.searchsorted(ids, mentions["document_id"], sorter=order).clip(max=len(ids) - 1)]
        own = (ids[at] == mentions["document_id"]) & (times[at] >= first) & (posts[at, 2] == place[2])
        mentions["engagement"][own] = np.rint(weights[at[own]].clip(0.001, 100) * ENGAGEMENT_UNIT)
