"""How unusual a count is beside the counts of earlier windows."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from math import log, sqrt
from typing import Generic, NamedTuple, TypeVar

Item = TypeVar("Item", bound=Hashable)

FEWEST_AUTHORS = 3
LEAST_RATIO = 1.5
LEAST_SCORE = 3
_SMOOTHING = 1
"""Added to the rest of the talk in each window, so that where there is little of it plain counts are compared."""


class Excess(NamedTuple):
    seen: int
    expected: float
    score: float


class Baseline(Generic[Item]):
    """Counts over earlier windows. Items are held by hash alone, so a baseline may outlive the texts it came from."""

    def __init__(self, windows: Iterable[Mapping[Item, int]]) -> None:
        """`windows` come oldest first."""
        filled = [(counts, size) for counts in windows if (size := sum(counts.values()))]
        self.windows, self.total = len(filled), sum(size for _, size in filled)
        self._sums: Counter[int] = Counter()
        for counts, _ in filled:
            self._sums.update({hash(item): count for item, count in counts.items()})
        # The last few days are left out, or a story's own lead-up would pass for a habit of coming in waves.
        self._dispersion = _dispersions(filled[: len(filled) - len(filled) // 9])

    def outliers(self, counts: Mapping[Item, int], *, density: float) -> Iterator[tuple[Item, Excess]]:
        """The items that stand out. `density` is how much more closely `counts` were sampled than the baseline."""
        total = sum(counts.values())
        for item, now in counts.items() if self.windows else ():
            if now < FEWEST_AUTHORS:
                continue
            before = self._sums[hash(item)]
            # An item is expected to grow as all the others did: a new source or a busy day makes nothing trend.
            growth = (total - now + _SMOOTHING * density) / (self.total - before + _SMOOTHING * self.windows)
            expected = (before + 0.5) * growth
            if now >= LEAST_RATIO * expected:
                score = _root_likelihood_ratio(now, before, growth) / sqrt(self._dispersion.get(hash(item), 1))
                if score >= LEAST_SCORE:
                    yield item, Excess(now, expected, score)


def _dispersions(windows: list[tuple[Mapping[Item, int], int]]) -> dict[int, float]:
    """Pearson's dispersion, by hash, of the items that come in waves. Chance alone gives 1."""
    sums: Counter[Item] = Counter()
    squares: defaultdict[Item, float] = defaultdict(float)
    for counts, size in windows:
        for item, count in counts.items():
            sums[item] += count
            squares[item] += count * count / size
    total, freedom = sum(size for _, size in windows), max(len(windows) - 1, 1)
    found = ((item, (squares[item] * total / count - count) / freedom) for item, count in sums.items() if count)
    return {hash(item): dispersion for item, dispersion in found if dispersion > 1}


def _root_likelihood_ratio(now: int, before: int, growth: float) -> float:
    """Of two Poisson counts having different rates. It reads like a z-score, and holds for small counts."""
    share = growth / (1 + growth)
    pairs = ((now, (now + before) * share), (before, (now + before) * (1 - share)))
    return sqrt(max(0, 2 * sum(seen * log(seen / expected) for seen, expected in pairs if seen)))
