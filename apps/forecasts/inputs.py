"""The optional inputs, as grids of candles by coins. A row holds only what was usable when its candle ended.

A value must not depend on how much history is loaded with it, as training reads years and serving reads weeks.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from apps.concepts.inputs import daily_inputs
from apps.core.clock import DAY
from apps.documents.records import KINDS
from apps.markets import candles, indicators
from apps.markets.coins import MARKET_ID
from apps.sentiment.reading.series import Series, View
from apps.sentiment.storage import sums
from ml.forecast.history import PRICE
from ml.text.scorers import EVENTS

Inputs = Iterator[tuple[str, np.ndarray]]
"""Names, each with a grid of coins by candles, or one row of candles for all coins."""


def load(ids: dict[str, int], starts: range, *, target: str, sentiment: bool, first: bool) -> dict[str, np.ndarray]:
    """`first` reads market data as it was first stored. Series from documents always are their first vintages."""
    coins = list(ids.values())
    found = [_indicators(coins, starts, target, first)]
    if sentiment and View(starts, first=True).totals([MARKET_ID]).any():
        found += [source(coins, starts) for source in _FROM_DOCUMENTS]
    return {
        name: np.broadcast_to(grid, (len(coins), len(starts))).T
        for source in found
        for name, grid in source
        if np.isfinite(grid).any()
    }


def _if_usable(values: np.ndarray, usable_at: np.ndarray, starts: range) -> np.ndarray:
    return np.where((usable_at > 0) & (usable_at <= np.array(starts) + starts.step), values, np.nan)


def _usable(series: Series, values: np.ndarray, starts: range) -> np.ndarray:
    return _if_usable(np.where(series.gap, np.nan, values), series.usable_at, starts)


def _sentiment(coins: list[int], starts: range) -> Inputs:
    """Engagement is never read. An hour holds too few documents to split them by kind."""
    for kind in (None, *KINDS) if starts.step == DAY else (None,):
        view = View(starts, kinds=[kind] if kind else None, first=True)
        market = view.series(MARKET_ID, zscores=False)
        if not market.raw_volume.any():
            continue
        own, name = view.table(coins, zscores=False), f"sentiment:{kind}" if kind else "sentiment"
        yield f"{name}:mean", _usable(own, own.mean, starts)
        yield f"{name}:volume", _usable(own, own.volume, starts)
        if kind is None:
            yield "sentiment:disagreement", _usable(own, np.where(own.volume > 1, own.disagreement, np.nan), starts)
            yield "sentiment:market:mean", _usable(market, market.mean, starts)
            yield "sentiment:market:volume", _usable(market, market.volume, starts)


def _events(coins: list[int], starts: range) -> Inputs:
    for event in EVENTS[1:]:
        view = View(starts, first=True, family=sums.event_family(event))
        if view.totals([MARKET_ID]).any():
            own = view.table(coins, zscores=False)
            yield f"event:{event}:volume", _usable(own, own.volume, starts)


def _concepts(coins: list[int], starts: range) -> Inputs:
    if starts.step == DAY:
        for slug, concept in daily_inputs(coins, starts).items():
            yield f"concept:{slug}:mean", _if_usable(*concept, starts)


_FROM_DOCUMENTS: list[Callable[[list[int], range], Inputs]] = [_sentiment, _events, _concepts]


def _indicators(coins: list[int], starts: range, target: str, first: bool) -> Inputs:
    """A value counts from the first cutoff after its publication, for its period. A coin's own beats the market's."""
    found: dict[str, np.ndarray] = defaultdict(lambda: np.full((len(coins), len(starts)), np.nan))
    rows, cutoffs = {coin_id: row for row, coin_id in enumerate(coins)}, np.array(starts) + starts.step
    for name, coin_id in sorted(indicators.available(), key=lambda pair: pair[1] is not None):
        if name == target or (coin_id and coin_id not in rows):
            continue
        if series := indicators.series(name, coin_id, first=first):
            order = np.argsort(series.usable_at, kind="stable")
            newest = order[np.maximum(np.searchsorted(series.usable_at[order], cutoffs, side="right") - 1, 0)]
            age = cutoffs - series.usable_at[newest]
            current = (age >= 0) & (age < max(series.period, starts.step))
            found[name][rows[coin_id] if coin_id else slice(None)] = np.where(current, series.values[newest], np.nan)
    for name, grid in found.items():
        yield f"indicator:{name}:value", grid
    if target != PRICE:
        closes = candles.closes_of(coins, starts, first=first)
        yield "indicator:close", np.array([[closes[coin].get(start, np.nan) for start in starts] for coin in coins])
