"""How unusual a bucket is beside the buckets before it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from apps.sentiment.reading.series import FEWEST_TRAILING


class Reading(NamedTuple):
    value: float
    usual: float
    spread: float

    @property
    def zscore(self) -> float:
        return (self.value - self.usual) / self.spread


Measure = Callable[[float, float, NDArray, NDArray], Reading | None]
"""Takes a bucket's value and volume, then the same of the earlier buckets. A value that is not known is NaN."""


def sentiment(mean: float, volume: float, means: NDArray, volumes: NDArray) -> Reading | None:
    """The series' own `zscore`."""
    means = means[~np.isnan(means)].round(6)
    if math.isnan(mean) or len(means) < FEWEST_TRAILING or not np.ptp(means):
        return None
    return Reading(mean, float(means.mean()), float(means.std(ddof=1)))


def early(reading: Reading, volume: float, volumes: NDArray, disagreements: NDArray) -> Reading:
    """A sentiment reading of a bucket that is still filling. The mean of fewer documents than usual strays further."""
    known = ~np.isnan(disagreements) & (volumes > 0)
    if not known.any():
        return reading
    variance = np.average(disagreements[known] ** 2, weights=volumes[known])
    extra = variance * max(1 / volume - np.mean(1 / volumes[known]), 0)
    return reading._replace(spread=math.sqrt(reading.spread**2 + extra))


def volume(count: float, volume: float, counts: NDArray, volumes: NDArray) -> Reading | None:
    """Counts vary by their square root through chance alone, so the spread is never taken to be less."""
    counts = counts[~np.isnan(counts)]
    if math.isnan(count) or len(counts) < FEWEST_TRAILING:
        return None
    usual = float(counts.mean())
    return Reading(count, usual, max(float(counts.std(ddof=1)), math.sqrt(usual), 1))


def concept(matches: float, volume: float, earlier: NDArray, volumes: NDArray) -> Reading | None:
    """Matches against their usual share, so that more talk of everything is no spike of one thing."""
    known = ~np.isnan(earlier) & (volumes > 0)
    if math.isnan(matches) or not volume or known.sum() < FEWEST_TRAILING:
        return None
    earlier, volumes = earlier[known], volumes[known]
    share = float((earlier.sum() + 0.5) / (volumes.sum() + 1))
    residuals = (earlier - share * volumes) / np.sqrt(volumes * share * (1 - share))
    spread = math.sqrt(volume * share * (1 - share)) * max(float(residuals.std(ddof=1)), 1)
    return Reading(matches, share * volume, spread)
