"""Means with their errors, where coins move together and periods overlap."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

FEWEST_PERIODS = 5  # from which to estimate an error


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% interval, which is unknown for a few periods."""

    value: float
    low: float | None
    high: float | None


class Sample:
    """Observations by day. A whole day counts as one, and so do days that `overlap` or fewer days separate.

    With `counts`, each value is the sum of that many observations.
    """

    def __init__(self, days: np.ndarray, overlap: int = 0, counts: np.ndarray | None = None) -> None:
        distinct, self._day = np.unique(days, return_inverse=True)
        self.days, self._overlap = len(distinct), overlap
        self._counts = np.ones(len(days)) if counts is None else counts

    def mean(self, values: np.ndarray) -> float:
        return float(values.sum() / self._counts.sum())

    def standard_error(self, values: np.ndarray) -> float | None:
        """Newey-West, with full weight on the lags that overlap."""
        days, span = self.days, self._overlap + 1
        if days < FEWEST_PERIODS * span:
            return None
        by_day = np.bincount(self._day, values - self.mean(values) * self._counts)
        taper = int(days ** (1 / 3))
        weights = [1.0] * self._overlap + [1 - lag / (taper + 1) for lag in range(1, taper + 1)]
        serial = sum(2 * weight * (by_day[lag:] @ by_day[:-lag]) for lag, weight in enumerate(weights, 1))
        # The estimated mean has taken up about this many days' worth of the variance.
        used = 1 + 2 * sum(weights) if self._overlap else 1
        return float(np.sqrt((by_day @ by_day + max(serial, 0)) * days / max(days - used, 1)) / self._counts.sum())

    def estimate(self, values: np.ndarray) -> Estimate:
        value, error = self.mean(values), self.standard_error(values)
        if error is None:
            return Estimate(value, None, None)
        return Estimate(value, value - 1.96 * error, value + 1.96 * error)

    def p_value(self, gain: np.ndarray) -> float:
        """A one-sided Diebold-Mariano test that the mean gain is above zero."""
        error = self.standard_error(gain)
        return NormalDist().cdf(-self.mean(gain) / error) if error else 1.0
