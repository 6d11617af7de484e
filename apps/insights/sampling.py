"""An even sample of a period's mentions, at a cost that does not grow with the period's size."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from apps.core.clock import DAY, HOUR
from apps.insights.periods import Period
from apps.sentiment.storage import revisions, samples, sums

LONGEST_STRIDE = 20
"""Skipping a mention costs about a hundredth as much as reading it. Past this, whole stretches are skipped too."""
STRETCHES = 60


class Sample(NamedTuple):
    """One in every `stride` of the mentions that count in a coin's mean."""

    coin_id: int
    period: Period
    kinds: int
    stride: int
    edges: tuple[int, ...] = ()
    """In a large period, times that cut it into stretches with as many mentions each. Only their starts are read."""
    stretch_size: int = 0

    @classmethod
    def of(cls, coin_id: int, period: Period, batch: int, kinds: int, *, most: int) -> "Sample":
        parts = [range(*period, HOUR)] if period.length <= DAY else period.buckets()
        stored = [(part.step, revisions.read(coin_id, part, batch, sums.WIDTH)) for part in parts]
        rows = np.concatenate([held.rows for _, held in stored])
        wanted = rows[sums.of_kinds(rows[:, sums.SLOT] % sums.KIND_SLOTS, kinds), sums.VOLUME].sum()
        # Kinds that were not asked for are passed over row by row, so they are let in only up to a multiple.
        stride = int(max(wanted // most, rows[:, sums.VOLUME].sum() // (5 * most))) + 1
        if stride <= LONGEST_STRIDE:
            return cls(coin_id, period, kinds, stride)
        times = np.concatenate([held.start[:, None] + [0, step] for step, held in stored])
        sizes = np.concatenate(
            [np.bincount(held.owner, held.rows[:, sums.RAW], len(held.bucket)) for _, held in stored]
        )
        running = np.c_[sizes.cumsum() - sizes, sizes.cumsum()]
        cuts = np.interp(np.arange(1, STRETCHES) * sizes.sum() / STRETCHES, running.ravel(), times.ravel())
        edges = (period.start, *cuts.astype(int).tolist(), period.end)
        return cls(coin_id, period, kinds, stride, edges, int(sizes.sum()) // STRETCHES)

    def mentions(self, batch: int) -> NDArray:
        """Oldest first."""
        if self.edges:
            limit = max(self.stretch_size * LONGEST_STRIDE // self.stride, LONGEST_STRIDE)
            parts = [
                samples.one_in(LONGEST_STRIDE, self.coin_id, start, end, self.kinds, batch, limit)
                for start, end in pairwise(self.edges)
            ]
            # Most are empty if the documents are bunched in time, as when they have a date alone.
            if sum(len(part) > 0 for part in parts) >= STRETCHES / 2:
                return np.concatenate(parts)
        return samples.one_in(self.stride, self.coin_id, *self.period, self.kinds, batch)
