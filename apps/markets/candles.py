"""Storing candles, and reading the one price series of each coin."""

import time
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple, TypedDict

from django.db import transaction
from django.db.models import Max, Min, QuerySet

from apps.core import clock, sql
from apps.core.clock import DAY, HOUR
from apps.markets import data_version, revisions
from apps.markets.coins import coin_ids
from apps.markets.models import Candle
from apps.markets.revisions import IN_FORCE, Counts, in_force_at

DOLLARS = ("USD", "USDT", "USDC", "BUSD", "FDUSD", "TUSD")
PREFERRED_VENUES = ("bitstamp", "coinbaseexchange", "kraken")
STORED_INTERVALS = {"1h": HOUR, "1d": DAY}

_VALUES = ("open", "high", "low", "close", "volume", "volume_unit")
_SUMMED_FROM = {4 * HOUR: HOUR, 7 * DAY: DAY}
_IN_DOLLARS = f"quote IN {DOLLARS}"
_WANTED = f'{sql.among("coin_id")} AND "interval" = %s AND start >= %s AND start < %s AND {_IN_DOLLARS}'
_VENUE_RANK = " ".join(f"WHEN '{venue}' THEN {rank}" for rank, venue in enumerate(PREFERRED_VENUES))
_PRECEDENCE = f"summed DESC, CASE venue {_VENUE_RANK} ELSE 99 END DESC, quote = 'USD'"
_WORST_FIRST = f"{_PRECEDENCE}, ingested_at, id"
_LATE_FIRST = f'ingested_at <= start + "interval" + {HOUR}, {_PRECEDENCE}, ingested_at DESC, id DESC'


class Bar(NamedTuple):
    start: int
    open: float | None
    high: float | None
    low: float | None
    close: float
    volume: float | None


class Quoted(NamedTuple):
    start: int
    open: float | None
    high: float | None
    low: float | None
    close: float
    volume: float | None
    venue: str
    quote: str
    volume_unit: str
    summed: bool
    ingested_at: float

    @property
    def series(self) -> tuple[str, str, str, bool]:
        """Equal for candles whose prices and volumes can be compared."""
        return self.venue, self.quote, self.volume_unit, bool(self.summed) and not self.volume_unit


class PriceRow(TypedDict):
    coin: str
    start: datetime
    end: datetime
    open: float | None
    high: float | None
    low: float | None
    close: float
    volume: float | None
    venue: str
    quote: str
    volume_unit: str


def store(
    coin_id: int,
    bars: Iterable[Bar],
    *,
    interval: int,
    venue: str,
    quote: str,
    volume_unit: str,
    brought_by: int | None = None,
) -> Counts:
    """Keep the candles that have closed. Each day of which the venue now has all 24 hours gets a daily candle too."""
    now = time.time()
    closed = {bar[0]: (*bar[1:], volume_unit) for bar in bars if bar[0] + interval <= now}
    if not closed:
        return Counts()
    with transaction.atomic():
        counts = revisions.append(Candle, _series(coin_id, interval, venue, quote), _VALUES, closed, brought_by)
        if counts.added or counts.changed:
            if interval == HOUR:
                _sum_days(coin_id, venue, quote, min(closed), max(closed))
            data_version.bump()
    return counts


@transaction.atomic
def withdraw(candles: QuerySet[Candle]) -> int:
    """Take these candles back, and the days summed from them. Returns how many were still in force."""
    now, in_force = revisions.stamp(), candles.filter(withdrawn_at=None, summed=False)
    hourly = in_force.filter(interval=HOUR).values_list("coin_id", "venue", "quote")
    runs = list(hourly.annotate(Min("start"), Max("start")))
    count = in_force.update(withdrawn_at=now)
    for coin_id, venue, quote, first, last in runs:
        days = Candle.objects.filter(coin_id=coin_id, interval=DAY, venue=venue, quote=quote, summed=True)
        days.filter(start__range=(first.replace(hour=0), last), withdrawn_at=None).update(withdrawn_at=now)
        _sum_days(coin_id, venue, quote, clock.epoch(first), clock.epoch(last))
    data_version.bump()
    return count


def _series(coin_id: int, interval: int, venue: str, quote: str, summed: bool = False) -> dict[str, Any]:
    return {"coin_id": coin_id, "interval": interval, "venue": venue, "quote": quote, "summed": summed}


def _sum_days(coin_id: int, venue: str, quote: str, first: int, last: int) -> None:
    first, last = first // DAY * DAY, last // DAY * DAY + DAY - 1
    hours, days = revisions.latest(Candle, _series(coin_id, HOUR, venue, quote), _VALUES, first, last), {}
    for day, starts in groupby(hours, lambda start: start // DAY * DAY):
        if len(parts := [hours[start].values for start in starts]) == 24:
            days[day] = _sum_with_unit(parts)
    revisions.append(Candle, _series(coin_id, DAY, venue, quote, summed=True), _VALUES, days, None)


def sum_of(parts: Iterable[Sequence[Any]]) -> tuple[float | None, float | None, float | None, float, float | None]:
    """The open, high, low, close and volume of consecutive candles, each of which starts with those five."""
    opens, highs, lows, closes, volumes, *_ = zip(*parts, strict=True)
    high, low = None if None in highs else max(highs), None if None in lows else min(lows)
    return opens[0], high, low, closes[-1], None if None in volumes else round(sum(volumes), 8)


def _sum_with_unit(parts: Sequence[tuple]) -> tuple:
    """What follows the volume says what it counts. Volumes that count different things have no sum."""
    *prices, volume = sum_of(parts)
    return (*prices, volume if len({part[5:] for part in parts}) == 1 else None, *parts[-1][5:])


def _worst_first(
    columns: str, coins: Iterable[int], starts: range, as_of: datetime | None, first: bool = False
) -> list[tuple]:
    """Rows by coin and start, with the one that is served last."""
    return sql.rows(
        f"SELECT {columns} FROM markets_candle WHERE {_WANTED} AND {IN_FORCE}"
        f" ORDER BY coin_id, start, {_LATE_FIRST if first else _WORST_FIRST}",
        [sql.integers(coins), starts.step, starts.start, starts.stop, *in_force_at(as_of)],
    )


def _parts(starts: range) -> range:
    """The stored candles that these are made of."""
    return range(starts.start, starts.start + len(starts) * starts.step, _SUMMED_FROM.get(starts.step, starts.step))


def _summed(candles: Iterable[tuple], starts: range) -> Iterable[tuple]:
    """Stored candles, as rows that begin like a Bar, at the interval of `starts`. None may be missing from a sum."""
    if starts.step not in _SUMMED_FROM:
        return candles
    groups = groupby(candles, lambda candle: candle[0] - (candle[0] - starts.start) % starts.step)
    return [
        (start, *_sum_with_unit(parts))
        for start, group in groups
        if len(parts := [candle[1:] for candle in group]) * _SUMMED_FROM[starts.step] == starts.step
    ]


def candidates(
    coin_id: int, starts: range, *, as_of: datetime | None = None, first: bool = False
) -> dict[int, list[Quoted]]:
    """For each day or hour that has any, every venue's candle as known at `as_of`. The first is the one in the series.

    `first` gives each as it was first stored, and puts those that came within an hour of their end before the others.
    """
    found: dict[int, dict[tuple, Quoted]] = {}
    for row in reversed(_worst_first(", ".join(Quoted._fields), [coin_id], starts, as_of, first)):
        candle = Quoted(*row)
        found.setdefault(candle.start, {}).setdefault((candle.venue, candle.quote, candle.summed), candle)
    return {start: list(candles.values()) for start, candles in reversed(found.items())}


def span(coin_id: int, interval: int = DAY, *, as_of: datetime | None = None) -> range:
    """The starts from the coin's first candle to its last; empty if it has none."""
    end = (
        'SELECT start FROM markets_candle WHERE coin_id = %s AND "interval" = %s'
        f" AND {IN_FORCE} AND {_IN_DOLLARS} ORDER BY start"
    )
    [(first, last)] = sql.rows(
        f"SELECT ({end} LIMIT 1), ({end} DESC LIMIT 1)", [coin_id, interval, *in_force_at(as_of)] * 2
    )
    return range(0, 0, interval) if first is None else range(first, last + interval, interval)


def closes_of(
    coins: Iterable[int], starts: range, *, as_of: datetime | None = None, first: bool = False
) -> dict[int, dict[int, float]]:
    """Each coin's closes by epoch start, as they were known at `as_of`. For `first`, see `candidates`."""
    found: dict[int, dict[int, float]] = {coin_id: {} for coin_id in coins}
    parts = _parts(starts)
    last_part = starts.step - parts.step
    for coin_id, start, close in _worst_first("coin_id, start, close", found, parts, as_of, first):
        if not last_part or start - last_part in starts:
            found[coin_id][start - last_part] = close
    return found


def close_versions(coins: Iterable[int], starts: range) -> list[tuple[int, int, float, float, float | None]]:
    """Every close ever stored: coin, start, close, and the epoch times of its arrival and its withdrawal.

    Of those that stood at some time for one coin and start, the last was served.
    """
    parts = _parts(starts)
    last_part = starts.step - parts.step
    found = sql.rows(
        f"SELECT coin_id, start - %s, close, ingested_at, withdrawn_at FROM markets_candle WHERE {_WANTED}"
        f" ORDER BY coin_id, start, {_WORST_FIRST}",
        [last_part, sql.integers(coins), parts.step, parts.start, parts.stop],
    )
    return [row for row in found if row[1] in starts]


def closes(coin_id: int, starts: range, *, as_of: datetime | None = None, first: bool = False) -> dict[int, float]:
    return closes_of([coin_id], starts, as_of=as_of, first=first)[coin_id]


def price_rows(*, coins: Sequence[str] | None, starts: range, as_of: datetime | None = None) -> list[PriceRow]:
    ids, names = coin_ids(coins), list(PriceRow.__annotations__)
    found = _worst_first(", ".join(["coin_id", "start", *names[3:]]), ids.values(), _parts(starts), as_of)
    served = {coin_id: {row[1]: row[1:] for row in rows} for coin_id, rows in groupby(found, itemgetter(0))}
    return [
        dict(zip(names, (symbol, clock.from_epoch(start), clock.from_epoch(start + starts.step), *rest), strict=True))  # type: ignore[misc]
        for symbol, coin_id in ids.items()
        for start, *rest in _summed(served.get(coin_id, {}).values(), starts)
    ]
