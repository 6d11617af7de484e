"""The optional inputs, as grids of candles by coins. A row holds only what was usable when its candle ended.

A value must not depend on how much history is loaded with it, as training reads years and serving reads weeks.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from apps.concepts.inputs import daily_inputs
from apps.core.clock import DAY
from apps.documents.records import KINDS
from apps.markets import candles, indicators
from apps.markets.coins import MARKET_ID
from apps.sentiment.reading.series import Series, View
from apps.sentiment.storage import sums
from apps.stories.inputs import report_counts
from ml.forecast.history import PRICE
from ml.text.scorers import EVENTS

Inputs = Iterator[tuple[str, np.ndarray]]
"""Names, each with a grid of coins by candles, or one row of candles for all coins."""


def load(ids: dict[str, int], starts: range, *, target: str, sentiment: bool, first: bool) -> dict[str, np.ndarray]:
    """`first` reads market data as it was first stored. Series from documents always are their first vintages."""
    coins = list(ids.values())
    found = [_indicators(coins, starts, target, first)]
    if sentiment and (buckets := Buckets(coins, starts)).market.raw_volume.any():
        found += [source(buckets) for source in _FROM_DOCUMENTS]
    return {
        name: np.broadcast_to(grid, (len(coins), len(starts))).T
        for source in found
        for name, grid in source
        if np.isfinite(grid).any()
    }


def _in_time(usable_at: np.ndarray, starts: range) -> np.ndarray:
    return (usable_at > 0) & (usable_at <= np.array(starts) + starts.step)


class Buckets:
    """The first vintages of some coins' documents, and which of them a forecast may use."""

    def __init__(self, coins: list[int], starts: range, kind: str | None = None) -> None:
        self.coins, self.starts = coins, starts
        self.view = View(starts, kinds=[kind] if kind else None, first=True)
        self.market = self.view.series(MARKET_ID, zscores=False)
        self.heard = _in_time(self.market.usable_at, starts) & ~self.market.gap

    @cached_property
    def own(self) -> Series:
        return self.view.table(self.coins, zscores=False)

    @cached_property
    def usable(self) -> np.ndarray:
        return _in_time(self.own.usable_at, self.starts) & ~self.own.gap

    def scores(self, values: np.ndarray) -> np.ndarray:
        return np.where(self.usable, values, np.nan)

    def counts(self, values: np.ndarray) -> np.ndarray:
        """A bucket whose documents all came late was empty at its cutoff. To call it missing would foretell them."""
        return np.where(self.usable, values, np.where(self.heard & ~self.own.gap, 0, np.nan))


def _sentiment(buckets: Buckets) -> Inputs:
    """Engagement is never read."""
    own = buckets.own
    yield "sentiment:mean", buckets.scores(own.mean)
    yield "sentiment:volume", buckets.counts(own.volume)
    yield "sentiment:disagreement", buckets.scores(np.where(own.volume > 1, own.disagreement, np.nan))
    yield "sentiment:market:mean", np.where(buckets.heard, buckets.market.mean, np.nan)
    yield "sentiment:market:volume", np.where(buckets.heard, buckets.market.volume, np.nan)


def _kinds(buckets: Buckets) -> Inputs:
    """An hour holds too few documents to split."""
    for kind in KINDS if buckets.starts.step == DAY else ():
        if (some := Buckets(buckets.coins, buckets.starts, kind)).market.raw_volume.any():
            yield f"sentiment:{kind}:mean", some.scores(some.own.mean)
            yield f"sentiment:{kind}:volume", some.counts(some.own.volume)


def _events(buckets: Buckets) -> Inputs:
    _, subset = buckets.view.subsets(buckets.coins)
    for event in EVENTS[1:]:
        yield f"event:{event}:volume", buckets.counts(subset(sums.event_family(event))[..., sums.VOLUME])


def _stories(buckets: Buckets) -> Inputs:
    began, joined = report_counts(buckets.coins, buckets.starts, buckets.own.backfilled)
    yield "story:new:volume", buckets.counts(began)
    yield "story:repeated:volume", buckets.counts(joined)


def _concepts(buckets: Buckets) -> Inputs:
    if buckets.starts.step == DAY:
        for slug, (mean, usable_at) in daily_inputs(buckets.coins, buckets.starts).items():
            yield f"concept:{slug}:mean", np.where(_in_time(usable_at, buckets.starts), mean, np.nan)


_FROM_DOCUMENTS = (_sentiment, _kinds, _events, _stories, _concepts)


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
