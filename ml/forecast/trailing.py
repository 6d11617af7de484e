"""Statistics over trailing rows. Each skips missing values, and none but `lead` reads a later row."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def lag(grid: np.ndarray, rows: int) -> np.ndarray:
    return np.concatenate([np.full((rows, *grid.shape[1:]), np.nan), grid])[: len(grid)]


def lead(grid: np.ndarray, rows: int) -> np.ndarray:
    """For labels only."""
    return lag(grid[::-1], rows)[::-1]


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """above / below, missing where below is not positive."""
    return above / np.where(below > 0, below, np.nan)


def total(grid: np.ndarray, rows: int) -> np.ndarray:
    running = np.cumsum(np.where(np.isnan(grid), 0, grid) if grid.dtype.kind == "f" else grid, axis=0, dtype=float)
    running[rows:] -= running[:-rows].copy()
    return running


def mean(grid: np.ndarray, rows: int, least: int = 1) -> np.ndarray:
    count = total(np.isfinite(grid), rows)
    return total(grid, rows) / np.where(count >= least, count, np.nan)


def windows(grid: np.ndarray, rows: int) -> np.ndarray:
    """A view with one more axis, holding each row's last `rows` values, oldest first."""
    return sliding_window_view(np.concatenate([np.full((rows - 1, *grid.shape[1:]), np.nan), grid]), rows, axis=0)


def known_mean(values: np.ndarray, axis: int) -> np.ndarray:
    return ratio(np.nansum(values, axis=axis), np.isfinite(values).sum(axis=axis))


def fading_mean(grid: np.ndarray, decay: float, rows: int) -> np.ndarray:
    """A mean over `rows` in which each row weighs `decay` times as much as the next."""
    recent, weights = windows(grid, rows), decay ** np.arange(rows)[::-1]
    return ratio(np.nansum(recent * weights, axis=-1), (np.isfinite(recent) * weights).sum(axis=-1))


def zscore(grid: np.ndarray, rows: int) -> np.ndarray:
    """Each value against the `rows` before it, if at least half of those are known."""
    earlier = lag(grid, 1)
    centre = mean(earlier, rows, least=(rows + 1) // 2)
    spread = np.sqrt(np.maximum(mean(earlier**2, rows) - centre**2, 0))
    # The floor is above the rounding error of running sums, so that a constant series scores 0.
    return np.clip((grid - centre) / np.maximum(spread, 1e-5 * np.abs(centre) + 1e-12), -4, 4)


def seasonal(grid: np.ndarray, period: int, count: int, first_lag: int) -> np.ndarray:
    """The mean of `count` values: the one `first_lag` rows ago, and those whole periods before it."""
    cycles = -(-len(grid) // period)
    padded = np.concatenate([lag(grid, first_lag), np.full((cycles * period - len(grid), *grid.shape[1:]), np.nan)])
    return mean(padded.reshape(cycles, period, *grid.shape[1:]), count).reshape(padded.shape)[: len(grid)]


def same_weekday(grid: np.ndarray, weeks: int, first_lag: int) -> np.ndarray:
    return seasonal(grid, 7, weeks, first_lag)
