"""How unusual a count is beside the buckets before it. Sentiment has the series' own z-score.

Arrays end in an axis of buckets, with NaN where nothing is known. Results leave out the first `trailing` of them.
"""

import numpy as np
from numpy.typing import NDArray

from apps.sentiment.reading.zscore import FEWEST_TRAILING, Comparison


def volume(counts: NDArray, trailing: int) -> Comparison:
    """Counts vary by their square root through chance alone, so the spread is never taken to be less."""
    known = _known(counts, trailing)
    usual = _before(counts, trailing) / known
    variance = (_before(counts**2, trailing) - known * usual**2) / (known - 1)
    spread = np.sqrt(np.maximum(np.maximum(variance, usual), 1))
    return Comparison(usual, spread, (counts[..., trailing:] - usual) / spread)


def share(matches: NDArray, volumes: NDArray, trailing: int) -> Comparison:
    """Matches against their usual share of the volume, so that more talk of everything is no spike of one thing."""
    volumes = np.where(volumes > 0, volumes, np.nan)
    matched, total = _before(matches, trailing), _before(volumes, trailing)
    rate = (matched + 0.5) / (total + 1)
    # Pearson's dispersion: how many times more the earlier buckets varied than by chance.
    misfit = _before(matches**2 / volumes, trailing) - 2 * rate * matched + rate**2 * total
    dispersion = misfit / (rate * (1 - rate)) / (_known(volumes, trailing) - 1)
    usual = rate * volumes[..., trailing:]
    spread = np.sqrt(usual * (1 - rate) * np.maximum(dispersion, 1))
    return Comparison(usual, spread, (matches[..., trailing:] - usual) / spread)


def _before(values: NDArray, trailing: int) -> NDArray:
    """For each bucket, the total of those before it."""
    running = np.nancumsum(np.insert(values, 0, 0, axis=-1), axis=-1)
    return running[..., trailing:-1] - running[..., : -trailing - 1]


def _known(values: NDArray, trailing: int) -> NDArray:
    """How many of the earlier buckets are known, or NaN if too few are."""
    count = _before(np.isfinite(values).astype(int), trailing)
    return np.where(count >= FEWEST_TRAILING, count, np.nan)
