"""From feature grids to the scaled and masked table that a model reads."""

from collections.abc import Collection, Sequence

import numpy as np

from ml.forecast.history import TEXT_GROUPS, History, TooLittleData
from ml.forecast.moves import Features

MIN_TRAINING_ROWS = 30
MIN_INPUT_DAYS, MIN_HOURLY_INPUT_DAYS = 90, 30


def require_rows(cells: np.ndarray) -> None:
    if cells.sum() < MIN_TRAINING_ROWS:
        raise TooLittleData(f"Training needs {MIN_TRAINING_ROWS} usable candles, and there are {cells.sum()}.")


def long_enough(history: History, features: Features, cells: np.ndarray) -> list[str]:
    """The optional features with enough history to learn from."""
    least = MIN_HOURLY_INPUT_DAYS if history.horizon.hourly else MIN_INPUT_DAYS
    rows = {name: np.flatnonzero((np.isfinite(grid) & cells).any(axis=1)) for name, grid in features.items()}
    return [name for name in features if len(np.unique(history.days_of(rows[name]))) >= least]


def table(features: Features, names: Sequence[str], cells: np.ndarray) -> np.ndarray:
    """The named features at `cells`, a column each. One that no longer exists is missing."""
    found = np.full((int(cells.sum()), len(names)), np.nan, np.float32, order="F")
    for column, name in enumerate(names):
        if name in features:
            found[:, column] = features[name][cells]
    return found


def fit_scaling(columns: np.ndarray) -> dict[str, list[float]]:
    means, spreads = [], []
    for column in columns.T:
        known = column[np.isfinite(column)].astype(float)
        means.append(float(known.mean()) if len(known) else 0.0)
        spreads.append(float(spread) if len(known) and (spread := known.std()) > 1e-6 else 1.0)
    return {"mean": means, "sd": spreads}


def standardise(columns: np.ndarray, scaling: dict[str, list[float]]) -> np.ndarray:
    """Centre and scale, then mask: a missing value adds nothing to any sum, while a true zero does."""
    scaled = columns - np.array(scaling["mean"], columns.dtype)
    scaled /= np.array(scaling["sd"], columns.dtype)
    scaled[np.isnan(scaled)] = 0
    return np.clip(scaled, -4, 4, out=scaled)


def reads(features: Sequence[str], inputs: Collection[str]) -> np.ndarray:
    """Which of these features come from those inputs."""
    return np.array([name in inputs or name.rpartition(":")[0] in inputs for name in features], dtype=bool)


def has_sentiment(present: np.ndarray, names: Sequence[str]) -> np.ndarray:
    return np.asarray(present[:, [name.startswith(TEXT_GROUPS) for name in names]].any(axis=1))
