"""Choosing, for each bucket, the revision that a reader asked for."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from apps.sentiment.storage import revisions, sums


class Buckets(NamedTuple):
    """One entry for each bucket asked for; zeros where there is nothing."""

    sums: NDArray
    backfilled: NDArray
    visible_at: NDArray
    edition: NDArray


def choose(series: int, starts: range, batch: int, kinds: int, *, first: bool) -> Buckets:
    held = revisions.read(series, starts, batch, sums.WIDTH, every=first)
    layer, kind = np.divmod(held.rows[:, sums.SLOT], sums.KIND_SLOTS)
    asked = kinds >> kind & 1 > 0
    totals = _total(held, asked)
    live = np.bincount(held.owner, held.rows[:, sums.RAW] * (asked & (layer == sums.LIVE)), len(totals)) > 0
    chosen = np.arange(len(totals))
    if first:
        chosen = first_revisions(held.start, held.visible_at, totals[:, sums.RAW] > 0, starts.step)
        # History that came late has no first moment: it is all the backfill so far, as first scored.
        backfill = _total(held, asked & (layer == sums.BACKFILL))
        earliest = latest_arrival(held.start, backfill)[chosen]
        late = ~live[chosen] & (backfill[earliest, sums.RAW] > 0)
        chosen = np.where(late, earliest, chosen)
        totals[chosen[late]], live[chosen[late]] = backfill[chosen[late]], False

    place = (held.start[chosen] - starts.start) // starts.step
    result = Buckets(
        np.zeros((len(starts), sums.WIDTH), np.int64),
        np.zeros(len(starts), bool),
        *np.zeros((2, len(starts)), np.int64),
    )
    for column, values in zip(result, (totals, ~live, held.visible_at, held.edition), strict=True):
        column[place] = values[chosen]
    return result


def first_revisions(start: NDArray, visible_at: NDArray, filled: NDArray, interval: int) -> NDArray:
    """Positions of each bucket's first non-empty revision once closed: the one in force at its end, or a later one."""
    replaced_while_open = np.r_[(start[1:] == start[:-1]) & (visible_at[1:] <= start[1:] + interval), False]
    eligible = np.flatnonzero(filled & ~replaced_while_open[: len(start)])
    return eligible[np.unique(start[eligible], return_index=True)[1]]


def latest_arrival(start: NDArray, backfill: NDArray) -> NDArray:
    """For each revision, the position of the last one that added backfill to its bucket."""
    changed = np.r_[True, (start[1:] != start[:-1]) | (backfill[1:] != backfill[:-1]).any(axis=1)][: len(start)]
    latest = np.maximum.accumulate(np.arange(len(start)) * changed)
    return latest[np.searchsorted(start, start, side="right") - 1]


def _total(held: revisions.Revisions, wanted: NDArray) -> NDArray:
    totals = np.zeros((len(held.start), sums.WIDTH), np.int64)
    owners, first = np.unique(held.owner[wanted], return_index=True)
    if len(owners):
        totals[owners] = np.add.reduceat(held.rows[wanted], first)
    totals[:, sums.SLOT] = 0
    return totals
