"""How unusual a count is beside the counts of earlier windows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

FEWEST_AUTHORS = 3
LEAST_RATIO = 1.5
LEAST_SCORE = 3
_SMOOTHING = 1
"""Added to the rest of the talk in each window, so that where there is little of it plain counts are compared."""


class Excess(NamedTuple):
    item: int
    seen: int
    expected: float
    score: float


class Baseline:
    """Counts over earlier windows. Items are numbers, so a baseline may outlive the texts it came from."""

    def __init__(self, items: NDArray, windows: NDArray) -> None:
        """One entry for each use of an item, with the number of its window. Older windows have lower numbers."""
        _, window, sizes = np.unique(windows, return_inverse=True, return_counts=True)
        self.windows, self.total = len(sizes), len(items)
        # The last place, which nothing has used, stands for any other item.
        self._items, item = np.unique(np.r_[items, np.iinfo(np.int64).max], return_inverse=True)
        self._sums = np.bincount(item[:-1], minlength=len(self._items))
        # The last few days are left out, or a story's own lead-up would pass for a habit of coming in waves.
        sizes = sizes[: self.windows - self.windows // 9]
        early = window < len(sizes)
        self._dispersion = _dispersions(item[:-1][early], window[early], sizes, len(self._items))

    def outliers(self, items: NDArray, counts: NDArray, *, density: float) -> list[Excess]:
        """Those that stand out, the most first. `density` is how much more closely `counts` were sampled."""
        if not self.windows:
            return []
        items, now = items[counts >= FEWEST_AUTHORS], counts[counts >= FEWEST_AUTHORS]
        at = np.searchsorted(self._items, items)
        at[self._items[at] != items] = -1
        before = self._sums[at]
        # An item is expected to grow as all the others did: a new source or a busy day makes nothing trend.
        growth = (counts.sum() - now + _SMOOTHING * density) / (self.total - before + _SMOOTHING * self.windows)
        expected = (before + 0.5) * growth
        score = _root_likelihood_ratio(now, before, growth) / np.sqrt(self._dispersion[at])
        found = np.flatnonzero((now >= LEAST_RATIO * expected) & (score >= LEAST_SCORE))
        found = found[np.argsort(-score[found], kind="stable")]
        return list(map(Excess, *(column[found].tolist() for column in (items, now, expected, score))))


def _dispersions(item: NDArray, window: NDArray, sizes: NDArray, items: int) -> NDArray:
    """Pearson's dispersion of each item, which is above 1 for those that come in waves, and else taken as 1."""
    cells, counts = np.unique(item * len(sizes) + window, return_counts=True)
    cell_item, cell_window = np.divmod(cells, max(len(sizes), 1))
    sums = np.maximum(np.bincount(item, minlength=items), 1)
    squares = np.bincount(cell_item, counts**2 / sizes[cell_window], items)
    return np.maximum((squares * sizes.sum() / sums - sums) / max(len(sizes) - 1, 1), 1)


def _root_likelihood_ratio(now: NDArray, before: NDArray, growth: NDArray) -> NDArray:
    """Of two Poisson counts having different rates. It reads like a z-score, and holds for small counts."""
    share, both = growth / (1 + growth), now + before
    ratio = now * np.log(now / (both * share)) + before * np.log(np.maximum(before, 1) / (both * (1 - share)))
    return np.sqrt(np.maximum(2 * ratio, 0))
