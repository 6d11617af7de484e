"""Letting recent results temper a model's odds and stretch its band, since edges fade and markets change.

Results are four sums for each day on which periods began, over the pool's coins. Only forecasts of days that the model
never saw count, so a new model starts from the results of the one before it.
"""

import numpy as np

from ml.forecast.history import History
from ml.forecast.trailing import lag, total

SIGNAL, INFORMATION, EXCESS_MISSES, COUNT = range(4)
# Evidence that the model is right as it stands: in the Fisher information of its odds' slope, and in periods.
SLOPE_PRIOR, BAND_PRIOR = 8, 100
# With tails like those of returns, a band 4.5% wider misses one time in a hundred less.
STRETCH_BY_MISSES = 4.5


def daily_results(history: History, cells: np.ndarray, logit: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """A row for each day from `history.start` to its end."""
    rows, outcome = np.nonzero(cells)[0], history.outcome[cells]
    weights = independent_share(rows) / history.horizon.ahead
    missed = (outcome < quantiles[:, 0]) | (outcome > quantiles[:, -1])
    terms = (logit * np.sign(outcome) / 2, logit**2 / 4 * (outcome != 0), missed - 0.1, np.ones(len(rows)))
    days = (history.end - history.start).days + 1
    return np.column_stack([np.bincount(history.days_of(rows), weights * term, days) for term in terms])


def independent_share(rows: np.ndarray) -> np.ndarray:
    """A row's coins move together, so all of them count as at most two observations."""
    return 2 / (np.bincount(rows)[rows] + 1)


def corrections(results: np.ndarray, *, days: int, overlap_days: int) -> tuple[np.ndarray, np.ndarray]:
    """For each day, the factors for logits and for bands, from the periods that had ended when it began."""
    sums = total(lag(results, 1 + overlap_days), days).T
    slope = (sums[SIGNAL] + SLOPE_PRIOR) / (sums[INFORMATION] + SLOPE_PRIOR)
    stretch = np.exp(STRETCH_BY_MISSES * sums[EXCESS_MISSES] / (sums[COUNT] + BAND_PRIOR))
    return np.clip(slope, 0, 1.25), np.clip(stretch, 0.7, 2)
