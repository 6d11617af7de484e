"""One row a coin over a trailing window, to sort and filter."""

import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any, TypedDict

import numpy as np
from cachetools import LRUCache

from apps.core import clock, sql
from apps.core.errors import Invalid
from apps.forecasts import selectors as forecasts
from apps.insights.periods import Period, means
from apps.markets import data_version
from apps.markets.coins import MARKET_ID, coin_ids
from apps.markets.models import Coin
from apps.screener import prices
from apps.screener import sums as window_sums
from apps.sentiment.reading import zscore
from apps.sentiment.reading.series import View, with_nulls
from apps.sentiment.storage import batches, sums
from apps.stories.rows import State, StoryRow
from apps.stories.selectors import top_stories

WINDOWS = {"1h": clock.HOUR, "24h": clock.DAY, "7d": clock.WEEK}
NUMBERS = ("mean", "change", "zscore", "volume", "volume_change", "dominance", "price", "price_change", "p_up")
SORTS = [f"{sign}{column}" for column in ("coin", *NUMBERS) for sign in ("", "-")]
PAGE_SIZE, MAX_PAGE_SIZE = 100, 5_000


class ScreenerForecast(TypedDict):
    """The newest forecast for a day."""

    start: datetime
    end: datetime
    last: float
    p_up: float
    quantiles: Annotated[dict[str, float], *forecasts.QUANTILE_KEYS]
    skill: forecasts.Skill


class ScreenerRow(TypedDict):
    """A coin over [start, end). `change` and `volume_change` are against the window before."""

    coin: str
    start: datetime
    end: datetime
    mean: float | None
    change: float | None
    zscore: float | None
    volume: int | None
    volume_change: float | None
    dominance: float | None
    coverage: float
    price: float | None
    price_at: datetime | None
    price_change: float | None
    p_up: float | None
    forecast: ScreenerForecast | None
    story: StoryRow | None


def window_at(window: str, now: int) -> Period:
    """It ends with the bucket that is open: of five minutes for an hour, and otherwise of an hour."""
    length = WINDOWS[window]
    step = clock.FIVE_MINUTES if length == clock.HOUR else clock.HOUR
    end = now // step * step + step
    return Period(end - length, end)


def screen(
    *,
    window: str = "24h",
    coins: Sequence[str] | None = None,
    sort: str = "-volume",
    limit: int = PAGE_SIZE,
    offset: int = 0,
    as_of: datetime | None = None,
    period: Period | None = None,
    **bounds: float | None,
) -> tuple[list[ScreenerRow], int]:
    """A page of rows, and how many pass `bounds` such as `min_volume`. A null fails a bound, and sorts last.

    With `period`, the rows are for that stretch of the past, as it is known now.
    """
    if sort not in SORTS:
        raise Invalid(f"Choose from: {', '.join(SORTS)}.", field="sort")
    now, state = clock.epoch(min(as_of, clock.now()) if as_of else clock.now()), State.at(as_of)
    is_current = not (as_of or period)
    period = period or window_at(window, now)
    everyone = dict(Coin.objects.order_by("pk").values_list("pk", "symbol"))
    # A coin has a row once the documents have been searched for it.
    ids = sorted(batches.tracked_since(list(everyone), state.batch) if state.batch else coin_ids().values())
    columns = _sentiment(ids, period, state.batch, now, as_of, is_current)
    columns["coin"] = [everyone[pk] for pk in ids]

    until, market = min(now, period.end), sql.rows(data_version.QUERY)
    quotes = _kept(
        is_current and ("prices", window, period.end, *market, tuple(ids)),
        lambda: prices.newest(ids, until, period.length, as_of),
    )
    outlook = _kept(
        is_current and ("forecasts", forecasts.newest_id()),
        lambda: _forecasts(ids, None if is_current else as_of or clock.from_epoch(until)),
    )
    priced = [quotes.get(pk) for pk in ids]
    columns["price"] = [one and one.close for one in priced]
    columns["price_at"] = [one and clock.from_epoch(one.time) for one in priced]
    columns["price_change"] = [one and one.change for one in priced]
    columns["forecast"] = list(map(outlook.get, columns["coin"]))
    columns["p_up"] = [one and one["p_up"] for one in columns["forecast"]]

    asked = set(coin_ids(coins).values()) if coins else None
    chosen = [at for at, pk in enumerate(ids) if asked is None or pk in asked]
    chosen = _sorted(_within(chosen, columns, bounds), columns, sort)
    page = chosen[offset : offset + limit]
    stories = top_stories({ids[at] for at in page}, *period, state)
    columns["story"] = list(map(stories.get, ids))
    ordered = [(name, columns[name]) for name in ScreenerRow.__annotations__]
    rows: list[Any] = [{name: values[at] for name, values in ordered} for at in page]
    return rows, len(chosen)


def _sentiment(
    ids: list[int], period: Period, batch: int, now: int, as_of: datetime | None, is_current: bool
) -> dict[str, list[Any]]:
    found = (window_sums.current if is_current else window_sums.read)([MARKET_ID, *ids], period, batch)
    (market, *_), total, before = (
        found.window.sum(axis=1)[:1],
        found.window[1:].sum(axis=1),
        found.before[1:].sum(axis=1),
    )
    hours = range(period.start // clock.HOUR * clock.HOUR, min(period.end, now + 1), clock.HOUR)
    covered = View(hours, as_of=as_of, batch=batch).series(MARKET_ID, zscores=False).coverage
    coverage = round(float(covered.mean()), 4) if len(covered) else 0.0
    volume, earlier = total[:, sums.VOLUME], before[:, sums.VOLUME]
    is_gap = np.full(len(ids), not coverage and not market[sums.RAW])
    scores = zscore.zscores(found.window[1:], found.trailing[1:])
    mean = means(total)
    return {
        "start": [clock.from_epoch(period.start)] * len(ids),
        "end": [clock.from_epoch(period.end)] * len(ids),
        "mean": mean,
        "change": [
            None if new is None or old is None else round(new - old, 6)
            for new, old in zip(mean, means(before), strict=True)
        ],
        "zscore": with_nulls(scores.round(6) + 0.0, np.isnan(scores)),
        "volume": with_nulls(volume, is_gap),
        "volume_change": with_nulls((volume / np.maximum(earlier, 1) - 1).round(6), (earlier == 0) | is_gap),
        "dominance": with_nulls(
            (volume / max(market[sums.COIN_VOLUME], 1)).round(6), np.full(len(ids), not market[sums.COIN_VOLUME])
        ),
        "coverage": [coverage] * len(ids),
    }


def _forecasts(ids: list[int], as_of: datetime | None) -> dict[str, Any]:
    newest: list[Any] = forecasts.newest_rows(ids, issued_by=as_of)
    return {row["coin"]: {name: row[name] for name in ScreenerForecast.__annotations__} for row in newest}


def _within(places: list[int], columns: Mapping[str, list[Any]], bounds: Mapping[str, float | None]) -> list[int]:
    for name, bound in bounds.items():
        if bound is not None:
            values, sign = columns[name[4:]], 1 if name.startswith("min_") else -1
            places = [at for at in places if values[at] is not None and sign * values[at] >= sign * bound]
    return places


def _sorted(places: list[int], columns: Mapping[str, list[Any]], sort: str) -> list[int]:
    """Ties stay in the order in which coins were added, which puts the best known first and never changes."""
    values = columns[sort.lstrip("-")]
    known = sorted((at for at in places if values[at] is not None), key=values.__getitem__, reverse=sort[0] == "-")
    return known + [at for at in places if values[at] is None]


_cache: LRUCache[Hashable, Any] = LRUCache(8)
_lock = threading.Lock()


def _kept(key: Hashable, load: Callable[[], Any]) -> Any:
    """The result of `load`, kept under a key that names all it depends on. A false key keeps nothing."""
    if not key:
        return load()
    with _lock:
        if key not in _cache:
            _cache[key] = load()
        return _cache[key]


def forget() -> None:
    _cache.clear()
    window_sums.forget()
