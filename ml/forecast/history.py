"""Daily or hourly data as grids of candles by coins, with NaN wherever a value is missing."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

import numpy as np

from ml.forecast.horizons import DAILY, Horizon
from ml.forecast.trailing import lag, lead

PRICE = "price"
TX_COUNT = "tx_count"
TARGETS = (PRICE, TX_COUNT)
# An input is named "group:series". These groups come from documents, so they all go when sentiment is left out.
TEXT_GROUPS = ("sentiment:", "concept:", "event:", "story:")
_GRIDS = ("value", "change", "actual", "high", "low", "volume", "venue", "hourly_spans")


class TooLittleData(ValueError):
    pass


@dataclass(frozen=True)
class History:
    """Row t holds what was usable at the cutoff that follows candle t. Only `actual` looks ahead."""

    target: str
    horizon: Horizon
    start: date
    coins: tuple[str, ...]
    pool: tuple[str, ...]  # the coins that models learn from and that stand for the market, largest first
    value: np.ndarray  # the close, or the count
    change: np.ndarray  # the log change since the row before, never across venues
    actual: np.ndarray  # the value at the horizon, from the venue of `value`
    high: np.ndarray
    low: np.ndarray
    volume: np.ndarray
    venue: np.ndarray  # equal numbers mean one venue, quote currency and volume unit
    hourly_spans: np.ndarray  # for a day, the log of high over low in each of its hours, on a third axis
    inputs: Mapping[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        target: str,
        start: date,
        coins: tuple[str, ...],
        value: np.ndarray,
        horizon: Horizon = DAILY,
        **grids: np.ndarray,
    ) -> "History":
        """A history from one venue, unless `grids` says otherwise. `following` is the next value at a row's venue."""
        missing = np.full(value.shape, np.nan)
        given = {"value": value, "following": lead(value, 1), "actual": lead(value, horizon.ahead)}
        given |= {"high": missing, "low": missing, "volume": missing, "venue": np.ones(value.shape)}
        given |= {"hourly_spans": np.empty((*value.shape, 0)), **grids}
        positive = {name: np.where(grid > 0, grid, np.nan) for name, grid in given.items()}
        change = lag(np.log(positive.pop("following") / positive["value"]), 1)
        return cls(target, horizon, start, coins, coins, change=change, inputs={}, **positive)

    def __len__(self) -> int:
        return len(self.value)

    @property
    def outcome(self) -> np.ndarray:
        """The log change that a forecast made from each row tries to predict."""
        return np.log(self.actual / self.value)

    @property
    def in_pool(self) -> np.ndarray:
        return np.isin(self.coins, self.pool)

    @property
    def end(self) -> date:
        """The first day of which it holds nothing."""
        return self.start + timedelta(days=-(-len(self) // self.horizon.rows_a_day))

    def days_of(self, rows: np.ndarray) -> np.ndarray:
        """For each row, the day on which the period forecast from it begins, counted from `start`."""
        return (rows + 1) // self.horizon.rows_a_day

    def forecast_day(self, row: int) -> date:
        return self.start + timedelta(days=(int(row) + 1) // self.horizon.rows_a_day)

    def row_for(self, day: date) -> int:
        """The row from which the period that begins with `day` is forecast."""
        return (day - self.start).days * self.horizon.rows_a_day - 1

    def before(self, day: date) -> "History":
        """Everything known when `day` began. Periods still running then have no outcome, which is the embargo."""
        known = self._map(lambda grid: grid[: max(self.row_for(day) + 1, 0)])
        actual = known.actual.copy()
        actual[-self.horizon.ahead :] = np.nan
        return replace(known, actual=actual)

    def since(self, day: date) -> "History":
        start = max(day, self.start)
        return replace(self._map(lambda grid: grid[self.row_for(start) + 1 :]), start=start)

    def trimmed(self) -> "History":
        """Without the days before the first value and after the last."""
        first, last = np.flatnonzero(np.isfinite(self.value).any(axis=1))[[0, -1]]
        return self.before(self.forecast_day(last - 1) + timedelta(days=1)).since(self.forecast_day(first - 1))

    def only(self, coins: tuple[str, ...]) -> "History":
        if coins == self.coins:
            return self
        columns = [self.coins.index(coin) for coin in coins]
        pool = tuple(coin for coin in self.pool if coin in coins) or coins
        return replace(self._map(lambda grid: grid[:, columns]), coins=coins, pool=pool)

    def pooled(self) -> "History":
        return self.only(tuple(coin for coin in self.coins if coin in self.pool))

    def around(self, cells: np.ndarray) -> tuple["History", np.ndarray]:
        """Just the coins and rows that forecasts at `cells` read, and where those cells are in it."""
        rows, columns = np.flatnonzero(cells.any(axis=1)), cells.any(axis=0) | self.in_pool
        start = max(self.forecast_day(rows[0]) - timedelta(days=self.horizon.lookback_days), self.start)
        kept = slice(self.row_for(start) + 1, rows[-1] + 1)
        part = replace(self._map(lambda grid: grid[kept]), start=start)
        return part.only(tuple(np.array(self.coins)[columns].tolist())), cells[kept][:, columns]

    @property
    def text_inputs(self) -> list[str]:
        return [name for name in self.inputs if name.startswith(TEXT_GROUPS)]

    def without(self, names: Collection[str]) -> "History":
        return replace(self, inputs={name: grid for name, grid in self.inputs.items() if name not in names})

    def without_sentiment(self) -> "History":
        return self.without(self.text_inputs)

    def input(self, name: str) -> np.ndarray:
        return self.inputs[name] if name in self.inputs else np.full(self.value.shape, np.nan)

    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.target, self.horizon, self.start, self.pool, sorted(self.inputs))).encode())
        for grid in (*(getattr(self, name) for name in _GRIDS), *(self.inputs[name] for name in sorted(self.inputs))):
            digest.update(np.where(np.isnan(grid), -np.pi, grid).round(9).tobytes())
        return digest.hexdigest()

    def _map(self, cut: Callable[[np.ndarray], np.ndarray]) -> "History":
        grids: dict = {name: cut(getattr(self, name)) for name in _GRIDS}
        return replace(self, inputs={name: cut(grid) for name, grid in self.inputs.items()}, **grids)
