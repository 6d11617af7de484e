"""The optional inputs, as grids of days by coins. A row holds only what was usable when its day ended."""

from collections import defaultdict

import numpy as np

from apps.concepts.inputs import daily_inputs
from apps.core.clock import DAY
from apps.documents.records import KINDS
from apps.markets import candles, indicators
from apps.markets.coins import MARKET_ID
from apps.sentiment.reading.series import View
from ml.forecast.history import PRICE

Grids = dict[str, np.ndarray]


def _grids(ids: dict[str, int], starts: range) -> Grids:
    return defaultdict(lambda: np.full((len(starts), len(ids)), np.nan))


def _if_usable(values: np.ndarray, usable_at: np.ndarray, starts: range) -> np.ndarray:
    return np.where((usable_at > 0) & (usable_at <= np.array(starts) + DAY), values, np.nan)


def sentiment_inputs(ids: dict[str, int], starts: range) -> Grids:
    """First vintages, so that no rescoring or late document rewrites the past. Engagement is never read."""
    found = _grids(ids, starts)
    for kind in (None, *KINDS):
        view = View(starts, kinds=[kind] if kind else None, first=True)
        market = view.series(MARKET_ID)
        if not market.raw_volume.any():
            continue
        if kind is None:
            found["sentiment:market:mean"][:] = _if_usable(market.mean, market.usable_at, starts)[:, None]
        for column, coin_id in enumerate(ids.values()):
            one = view.series(coin_id)
            # Silence before a coin was first mentioned is no measure of it.
            values = {"mean": one.mean, "volume": np.where(one.gap | (one.volume.cumsum() == 0), np.nan, one.volume)}
            if kind is None:
                values["disagreement"] = np.where(one.volume > 1, one.disagreement, np.nan)
            for name, series in values.items():
                key = f"sentiment:{kind}:{name}" if kind else f"sentiment:{name}"
                found[key][:, column] = _if_usable(series, one.usable_at, starts)
    return found


def concept_inputs(ids: dict[str, int], starts: range) -> Grids:
    found = _grids(ids, starts)
    for column, coin_id in enumerate(ids.values()):
        for slug, concept in daily_inputs(coin_id, starts).items():
            found[f"concept:{slug}:mean"][:, column] = _if_usable(concept.mean, concept.usable_at, starts)
    return found


def indicator_inputs(ids: dict[str, int], starts: range, target: str) -> Grids:
    """Each value goes in the row of the first cutoff after its publication. A coin's own series beats the market's."""
    found, columns = _grids(ids, starts), {coin_id: column for column, coin_id in enumerate(ids.values())}
    for name, coin_id in sorted(indicators.available(), key=lambda pair: pair[1] is not None):
        if name == target or (coin_id and coin_id not in columns) or not (series := indicators.series(name, coin_id)):
            continue
        rows = np.ceil((series.usable_at - starts.start) / DAY).astype(int) - 1
        inside = (rows >= 0) & (rows < len(starts))
        values = np.full(len(starts), np.nan)
        values[rows[inside]] = series.values[inside]
        found[f"indicator:{name}:value"][:, [columns[coin_id]] if coin_id else slice(None)] = values[:, None]
    if target != PRICE:
        for coin_id, column in columns.items():
            closes = candles.closes(coin_id, starts)
            found["indicator:close"][:, column] = [closes.get(start, np.nan) for start in starts]
    return found
