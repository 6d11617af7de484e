"""Simulated markets for forecast tests, as grids and in the database."""

from dataclasses import replace
from datetime import date

import numpy as np

from apps.forecasts.history import start_of
from apps.markets import candles
from apps.markets.coins import get_coin
from ml.forecast.history import History
from ml.forecast.horizons import HORIZONS

START = date(2023, 1, 1)
COINS = ("BTC", "ETH", "SOL", "XRP")


def market(days=200, coins=2, *, seed=0, signal=None, horizon="1d"):
    """Random walks that move together. With `signal`, a candle's sentiment pulls the next by that many deviations."""
    horizon = HORIZONS[horizon]
    rows, size = days * horizon.rows_a_day, horizon.rows_a_day**-0.5
    random = np.random.default_rng(seed)
    mood = random.normal(size=(rows, coins))
    change = 0.8 * random.normal(size=(rows, 1)) + 0.6 * random.normal(size=(rows, coins))
    change[1:] += (signal or 0) * mood[:-1]
    close = 100 * np.exp(0.02 * size * change.cumsum(axis=0))
    before, wicks = (
        np.vstack([close[:1], close[:-1]]),
        np.exp(0.008 * size * np.abs(random.normal(size=(2, rows, coins)))),
    )
    history = History.of(
        "price",
        START,
        COINS[:coins],
        close,
        horizon,
        high=np.maximum(close, before) * wicks[0],
        low=np.minimum(close, before) / wicks[1],
        volume=random.lognormal(10, 0.3, size=(rows, coins)),
    )
    return history if signal is None else replace(history, inputs={"sentiment:mean": mood / 5})


def store(history, *, venue="file", factor=1):
    step = history.horizon.step
    for column, symbol in enumerate(history.coins):
        prices = (grid[:, column] * factor for grid in (history.high, history.low, history.value))
        rows = np.column_stack([*prices, history.volume[:, column]]).tolist()
        bars = [candles.Bar(start_of(history.start) + row * step, None, *bar) for row, bar in enumerate(rows)]
        candles.store(get_coin(symbol).pk, bars, interval=step, venue=venue, quote="USD", volume_unit="USD")
