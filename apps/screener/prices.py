"""Each coin's newest price, and its change over a window."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from apps.core import clock
from apps.markets import candles

_CANDLES = 2
"""A price older than this many candles is none. The newest may not have been collected yet."""


class Price(NamedTuple):
    close: float
    time: int
    change: float | None


def newest(coins: Collection[int], now: int, window: int, as_of: datetime | None) -> dict[int, Price]:
    """From hourly candles, or for a coin without them from daily ones."""
    found: dict[int, Price] = {}
    for step in (clock.HOUR, clock.DAY):
        if not (left := [coin for coin in coins if coin not in found]):
            break
        end = now // step * step
        starts = range(end - _CANDLES * step, end, step)
        recent = {coin: own for coin, own in candles.closes_of(left, starts, as_of=as_of).items() if own}
        then = range(starts.start - window, end - window, step)
        earlier = candles.closes_of(recent, then, as_of=as_of) if recent and window >= step else {}
        for coin, closes in recent.items():
            start = max(closes)
            before = earlier.get(coin, {}).get(start - window)
            found[coin] = Price(closes[start], start + step, round(closes[start] / before - 1, 6) if before else None)
    return found
