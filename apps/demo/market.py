"""A made-up market. Its past never changes as time goes on, so a later run only adds to an earlier one."""

from datetime import date

import numpy as np
from numpy.typing import NDArray

from apps.core import clock
from apps.core.clock import DAY, HOUR
from apps.demo import stories
from apps.markets.candles import Bar

PRICES = {"BTC": 64_000, "ETH": 3_100, "SOL": 145, "XRP": 0.58, "DOGE": 0.14, "ADA": 0.45, "LINK": 14, "AVAX": 32}
"""Each coin's price on the day of the first run."""
DAYS_BEFORE = 600
_HOURLY_SWING = np.array([4.5, 6, 8, 7, 9, 7.5, 8, 8.5]) / 1000


class Market:
    """Hourly prices that wander and jump on news, and a mood that follows them. It foretells no direction."""

    def __init__(self, first_run: int, now: int) -> None:
        self.start = first_run // DAY * DAY - DAYS_BEFORE * DAY
        days, coins = (max(now, first_run) - self.start) // DAY + 1, len(PRICES)
        unrest = np.exp(0.4 * _smoothed(_noise(0, days, 1), keep=0.93)).repeat(24, axis=0)
        shocks = 0.7 * _noise(1, days * 24, 1) + 0.7 * _noise(2, days * 24, coins)
        for story in stories.between(first_run, self.start, self.start + days * DAY):
            shocks[self._hour(story.start), list(PRICES).index(story.symbol)] += story.impact
        swing = unrest * _HOURLY_SWING
        level = np.cumsum(shocks * swing, axis=0)
        self._close = np.exp(level - level[DAYS_BEFORE * 24]) * list(PRICES.values())
        self._open = np.vstack([self._close[:1], self._close[:-1]])
        self._high = np.maximum(self._open, self._close) * np.exp(np.abs(_noise(3, days * 24, coins)) * swing / 2)
        self._low = np.minimum(self._open, self._close) / np.exp(np.abs(_noise(4, days * 24, coins)) * swing / 2)
        self._volume = unrest * (1 + np.abs(shocks)) * 2e6 / np.array(list(PRICES.values()))
        self._mood = _smoothed(shocks, keep=0.99)
        self._unrest = unrest[:, 0]

    def mood(self, symbol: str, time: int) -> float:
        """Around 0, with a standard deviation of 1."""
        return float(self._mood[self._hour(time), list(PRICES).index(symbol)])

    def unrest(self, time: int) -> float:
        """Around 1."""
        return float(self._unrest[self._hour(time)])

    def price(self, symbol: str, time: int) -> float:
        return float(self._open[self._hour(time), list(PRICES).index(symbol)])

    def bars(self, symbol: str, since: int, interval: int) -> list[Bar]:
        """Candles from the day of `since` to the end of the present day."""
        since = max(since // DAY * DAY, self.start)
        opens, highs, lows, closes, volumes = (
            values[self._hour(since) :, list(PRICES).index(symbol)].reshape(-1, interval // HOUR)
            for values in (self._open, self._high, self._low, self._close, self._volume)
        )
        decimals = 6 - len(str(int(PRICES[symbol])))
        prices = np.array([opens[:, 0], highs.max(axis=1), lows.min(axis=1), closes[:, -1]]).round(decimals)
        starts = range(since, since + len(opens) * interval, interval)
        return list(map(Bar, starts, *prices.tolist(), volumes.sum(axis=1).round(2).tolist()))

    def transactions(self) -> list[tuple[date, float]]:
        days = len(self._unrest) // 24
        weekend = np.array([day.weekday() > 4 for day in self._days()])
        busy = 0.08 * _smoothed(_noise(5, days, 1), keep=0.95)[:, 0] + 0.03 * _noise(6, days, 1)[:, 0] - 0.12 * weekend
        return list(zip(self._days(), np.rint(420_000 * np.exp(busy)).tolist(), strict=True))

    def fear_and_greed(self) -> list[tuple[date, float]]:
        return list(zip(self._days(), np.rint(50 + 45 * np.tanh(self._mood[::24, 0] / 2)).tolist(), strict=True))

    def _days(self) -> list[date]:
        return [clock.from_epoch(self.start + day * DAY).date() for day in range(len(self._unrest) // 24)]

    def _hour(self, time: int) -> int:
        return (time - self.start) // HOUR


def _noise(stream: int, rows: int, columns: int) -> NDArray:
    """More rows leave the first ones as they were. RandomState's sequence is the same in every NumPy release."""
    return np.random.RandomState(stream + 20).standard_normal((rows, columns))


def _smoothed(noise: NDArray, *, keep: float) -> NDArray:
    """A fading sum of each column's past, with the noise's own spread."""
    fading = keep ** np.arange(round(5 / (1 - keep))) * np.sqrt(1 - keep**2)
    return np.stack([np.convolve(column, fading)[: len(noise)] for column in noise.T], axis=1)
