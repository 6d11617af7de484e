"""Listing indicators, and reading their values."""

from collections.abc import Sequence
from datetime import datetime
from typing import TypedDict

import numpy as np
from django.db.models import Count, Max, Min, Q

from apps.core import clock
from apps.core.clock import DAY
from apps.core.errors import NotFound
from apps.markets import indicators
from apps.markets.coins import MARKET, MARKET_ID, coin_ids
from apps.markets.models import Indicator


class IndicatorRow(TypedDict):
    """One provider's series. A value is published `delay_seconds` after its period ends."""

    name: str
    coin: str
    provider: str
    credit: str
    period: str
    delay_seconds: int
    count: int
    first_start: datetime
    last_start: datetime


class IndicatorValueRow(TypedDict):
    """The value for [start, end), which no forecast reads before `usable_at`."""

    name: str
    coin: str
    start: datetime
    end: datetime
    value: float
    usable_at: datetime
    provider: str
    credit: str


def _symbols(coins: Sequence[str] | None) -> dict[int | None, str]:
    """By the coin id that indicators have, which for the whole market is None."""
    ids = coin_ids(coins, market=True) if coins else {MARKET: MARKET_ID, **coin_ids()}
    return {coin_id or None: symbol for symbol, coin_id in ids.items()}


def indicator_rows(*, coins: Sequence[str] | None = None) -> list[IndicatorRow]:
    symbols, periods = _symbols(coins), {seconds: name for name, seconds in indicators.PERIODS.items()}
    wanted = Q(coin__in=[coin_id for coin_id in symbols if coin_id]) | (Q(coin=None) if None in symbols else Q(pk=None))
    found = Indicator.objects.filter(wanted, values__isnull=False, values__withdrawn_at=None).annotate(
        count=Count("values__start", distinct=True), first=Min("values__start"), last=Max("values__start")
    )
    rows = [
        IndicatorRow(
            name=one.name,
            coin=symbols[one.coin_id],
            provider=one.provider,
            credit=one.credit,
            period=periods[one.period],
            delay_seconds=one.delay,
            count=one.count,
            first_start=one.first,
            last_start=one.last,
        )
        for one in found
    ]
    return sorted(rows, key=lambda row: (row["name"], row["coin"], row["provider"]))


def value_rows(
    name: str,
    *,
    coins: Sequence[str] | None = None,
    start: datetime | None = None,
    end: datetime | None = None,
    as_of: datetime | None = None,
    first: bool = False,
    limit: int,
) -> tuple[list[IndicatorValueRow], int | None]:
    """The values whose periods begin in the range, by coin and time, from the provider that forecasts use.

    Past about `limit` rows, it also gives the start from which to ask for the rest.
    """
    name = name.lower()
    stored = set(Indicator.objects.filter(name=name).values_list("coin", flat=True))
    if not stored:
        raise NotFound("There is no such indicator. `indicators` lists them.", field="name")
    low, high = start.timestamp() if start else -np.inf, end.timestamp() if end else np.inf
    found = [
        (symbol, series, np.flatnonzero((series.starts >= low) & (series.starts < high)))
        for coin_id, symbol in _symbols(coins).items()
        if coin_id in stored and (series := indicators.series(name, coin_id, as_of=as_of, first=first))
    ]
    starts = np.sort(np.concatenate([[], *(series.starts[at] for _, series, at in found)]))
    later = starts[limit:][starts[limit:] > starts[0]] if len(starts) else starts
    following = int(later[0]) if len(later) else None
    return [
        IndicatorValueRow(
            name=name,
            coin=symbol,
            start=clock.from_epoch(begins),
            end=clock.from_epoch(begins + series.period),
            value=value,
            usable_at=clock.from_epoch(usable_at),
            provider=series.provider,
            credit=series.credit,
        )
        for symbol, series, at in found
        for begins, value, usable_at in zip(
            *(column[at].tolist() for column in (series.starts, series.values, series.usable_at)), strict=True
        )
        if following is None or begins < following
    ], following


def names(coin_id: int) -> list[str]:
    """The indicators that this coin or the whole market has."""
    return list(dict.fromkeys(name for name, owner in indicators.available() if owner in (coin_id, None)))


def daily_means(name: str, coin_id: int, days: range) -> np.ndarray:
    """The coin's series, or else the market's, by the day on which each period ends. NaN where there is none."""
    series = indicators.series(name, coin_id) or indicators.series(name, None)
    if series is None:
        return np.full(len(days), np.nan)
    day = (series.starts + series.period - 1 - days.start) // DAY
    inside = (day >= 0) & (day < len(days))
    count = np.bincount(day[inside], minlength=len(days))
    return np.bincount(day[inside], series.values[inside], len(days)) / np.where(count, count, np.nan)
