"""How far coins move, which is the unit of every feature and forecast."""

from dataclasses import dataclass

import numpy as np

from ml.forecast.history import PRICE, History
from ml.forecast.trailing import known_mean, lead, mean, ratio, total

Features = dict[str, np.ndarray]
SMALLEST_MOVE = 1e-5
GARCH_SCALE = "garch_scale"


@dataclass(frozen=True)
class Moves:
    """How far each coin moves in a candle, in log terms."""

    change: np.ndarray
    span: np.ndarray  # high to low
    usual: np.ndarray  # the mean span of 30 days, or of a week's hours
    unit: np.ndarray  # that, scaled to the horizon: the unit in which coins are pooled
    pegged: np.ndarray  # stablecoins, whose moves say nothing about other coins'
    in_market: np.ndarray

    @classmethod
    def of(cls, history: History) -> "Moves":
        change, horizon = history.change, history.horizon
        size, rows = np.abs(change), horizon.usual_rows
        span = np.log(history.high / history.low)
        # Without a high and a low, use the fact that a random walk's span averages twice its move.
        span = np.maximum(np.where(span > 0, span, size + mean(size, 7)), SMALLEST_MOVE)
        at_peg = (history.target == PRICE) & (np.abs(mean(history.value, rows) - 1) < 0.05)
        pegged = at_peg & (mean(size, rows) < 0.003 / horizon.rows_a_day**0.5)
        usual = mean(span, rows)
        return cls(change, span, usual, usual * horizon.ahead**0.5, pegged, history.in_pool & ~pegged)

    def market(self, grid: np.ndarray) -> np.ndarray:
        """The mean over the pool, in every coin's column."""
        pool = self.in_market.any(axis=0)
        own = np.where(self.in_market[:, pool], grid[:, pool], np.nan)
        return np.broadcast_to(known_mean(own, 1)[:, None], grid.shape)


def position(value: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """From -0.5 at the low to 0.5 at the high."""
    return np.clip(ratio(np.log(value / low), np.log(high / low)) - 0.5, -0.5, 0.5)


def coming_span(history: History, moves: Moves) -> np.ndarray:
    """A label: the mean span over the period forecast, against the usual one."""
    return lead(mean(moves.span, history.horizon.ahead), history.horizon.ahead) / moves.usual


def trainable(history: History, moves: Moves) -> np.ndarray:
    """The pool's rows that have a known outcome, and about half the rows of a usual span behind them."""
    rows = history.horizon.usual_rows
    return np.isfinite(history.outcome) & moves.in_market & (total(np.isfinite(moves.span), rows) >= rows // 2 - 1)
