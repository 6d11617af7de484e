"""Penalised linear fits in which a period counts about once, however many coins and overlapping forecasts it holds."""

from itertools import pairwise

import numpy as np

from ml.forecast.calibration import independent_share
from ml.forecast.evidence import Sample
from ml.forecast.horizons import Horizon
from ml.forecast.model import logistic

# In periods of evidence for "no effect". The first is the default: a faint pull until an input shows its worth.
OPTIONAL_PENALTIES = (100_000, 20_000, 4000, 800, 160, 30)
FOLDS = 5


def period_weights(rows: np.ndarray, horizon: Horizon, half_life_days: float) -> np.ndarray:
    age = (rows.max() - rows) / horizon.rows_a_day
    return 0.5 ** (age / half_life_days) * independent_share(rows) / horizon.ahead


def _normal_equations(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    weighted = x.T * weights.astype(x.dtype)
    return (weighted @ x).astype(float), (weighted @ y.astype(x.dtype)).astype(float)


def ridge(x: np.ndarray, y: np.ndarray, weights: np.ndarray, penalty: float | np.ndarray) -> np.ndarray:
    gram, moment = _normal_equations(x, y, weights)
    return np.linalg.solve(gram + penalty * np.eye(x.shape[1]), moment).astype(x.dtype)


def logistic_ridge(x: np.ndarray, rose: np.ndarray, weights: np.ndarray, penalty: float) -> np.ndarray:
    """Newton's method. There is no intercept, so that a past bull market is not carried forward."""
    found = np.zeros(x.shape[1], x.dtype)
    for _ in range(5):
        p = np.clip(logistic(x @ found), 1e-4, 1 - 1e-4)
        found = ridge(x, x @ found + (rose - p) / (p * (1 - p)), weights * p * (1 - p), penalty)
    return found


def cautious_ridge(x: np.ndarray, y: np.ndarray, weights: np.ndarray, rows: np.ndarray, horizon: Horizon) -> np.ndarray:
    """Ridge whose penalty eases only as far as held-out stretches of time justify beyond their noise."""
    present = x.any(axis=1) & (weights > 0)
    if not present.any():
        return np.zeros(x.shape[1])
    x, y, weights, rows = x[present], y[present], weights[present], rows[present]
    weights = weights / weights.mean() * len(np.unique(rows)) / len(rows) / horizon.ahead
    # Hours are many, so the penalty that leaves an input a faint pull is as many times larger.
    penalties = [OPTIONAL_PENALTIES[0] * horizon.rows_a_day, *OPTIONAL_PENALTIES[1:]]
    held_out, whole = np.zeros((len(penalties), len(y))), _normal_equations(x, y, weights)
    edges = np.searchsorted(rows, np.quantile(rows, np.linspace(0, 1, FOLDS + 1)[1:-1]), side="right")
    for first, stop in pairwise([0, *edges, len(rows)]):
        if first == stop:
            continue
        # Periods that overlap the held-out ones are left out of the fit as well.
        near = slice(*np.searchsorted(rows, [rows[first] - horizon.ahead + 1, rows[stop - 1] + horizon.ahead]))
        gram, moment = map(np.subtract, whole, _normal_equations(x[near], y[near], weights[near]))
        for index, penalty in enumerate(penalties):
            fitted = np.linalg.solve(gram + penalty * np.eye(x.shape[1]), moment)
            held_out[index, first:stop] = x[first:stop] @ fitted.astype(x.dtype)
    sample = Sample(rows // horizon.rows_a_day, horizon.overlap_days)
    gains = weights * (y**2 - (y - held_out) ** 2)
    assured = np.array([gain.mean() - 1.5 * (sample.standard_error(gain) or np.inf) for gain in gains])
    return ridge(x, y, weights, penalties[assured.argmax() if assured.max() > 0 else 0])
