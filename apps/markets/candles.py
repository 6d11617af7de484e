"""Storing candles, and reading the one price series of each coin.

Nothing is overwritten: a corrected candle is a new row, so a read `as_of` some time stays repeatable.
"""

import time
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple, TypedDict

from django.db import transaction

from apps.core import clock, sql
from apps.core.clock import DAY, HOUR
from apps.markets import data_version
from apps.markets.coins import coin_ids
from apps.markets.counts import Counts, new_or_changed

DOLLARS = ("USD", "USDT", "USDC", "BUSD", "FDUSD", "TUSD")
PREFERRED_VENUES = ("bitstamp", "coinbaseexchange", "kraken")

_IN_DOLLARS = f"quote IN {DOLLARS}"
_VENUE_RANK = " ".join(f"WHEN '{venue}' THEN {rank}" for rank, venue in enumerate(PREFERRED_VENUES))
_WORST_FIRST = f"summed DESC, CASE venue {_VENUE_RANK} ELSE 99 END DESC, quote = 'USD', ingested_at, id"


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


def store(coin_id: int, bars: Iterable[Bar], *, interval: int, venue: str, quote: str, volume_unit: str) -> Counts:
    """Keep the candles that have closed. Each day of which the venue now has all 24 hours gets a daily candle too."""
    now = time.time()
    closed = {bar[0]: (*bar[1:], volume_unit) for bar in bars if bar[0] + interval <= now}
    if not closed:
        return Counts()
    with transaction.atomic():
        counts, fresh = _append((coin_id, interval, venue, quote, False), closed)
        if fresh and interval == HOUR:
            days = {start // DAY * DAY for start in fresh}
            hours = _latest((coin_id, HOUR, venue, quote, False), min(days), max(days) + DAY - 1)
            _append((coin_id, DAY, venue, quote, True), _whole_days(hours))
        if fresh:
            data_version.bump()
    return counts


_KEY = ("coin_id", "interval", "venue", "quote", "summed")
_VALUES = ("open", "high", "low", "close", "volume", "volume_unit")


def _latest(key: tuple, first: int, last: int) -> dict[int, tuple]:
    same = " AND ".join(f'"{column}" = %s' for column in _KEY)
    found = sql.rows(
        f"SELECT start, {', '.join(_VALUES)} FROM markets_candle WHERE {same} AND start BETWEEN %s AND %s"
        " ORDER BY start, ingested_at",
        [*key, first, last],
    )
    return {row[0]: row[1:] for row in found}


def _append(key: tuple, given: dict[int, tuple]) -> tuple[Counts, dict[int, tuple]]:
    counts, fresh = new_or_changed(given, _latest(key, min(given, default=0), max(given, default=0)))
    now = time.time()
    rows = [(*key, start, now, *values) for start, values in fresh.items()]
    sql.insert("markets_candle", (*_KEY, "start", "ingested_at", *_VALUES), rows, "ON CONFLICT DO NOTHING")
    return counts, fresh


def _whole_days(hours: dict[int, tuple]) -> dict[int, tuple]:
    days = {}
    for day, starts in groupby(hours, lambda start: start // DAY * DAY):
        opens, highs, lows, closes, volumes, units = zip(*(hours[start] for start in starts), strict=True)
        if len(closes) == 24:
            high, low = None if None in highs else max(highs), None if None in lows else min(lows)
            volume = None if None in volumes or len(set(units)) > 1 else round(sum(volumes), 8)
            days[day] = (opens[0], high, low, closes[-1], volume, units[-1])
    return days


def _worst_first(columns: str, coin_id: int, starts: range, as_of: datetime | None) -> list[tuple]:
    return sql.rows(
        f'SELECT {columns} FROM markets_candle WHERE coin_id = %s AND "interval" = %s AND start >= %s AND start < %s'
        f" AND ingested_at <= %s AND {_IN_DOLLARS} ORDER BY start, {_WORST_FIRST}",
        [coin_id, starts.step, starts.start, starts.stop, as_of.timestamp() if as_of else 1e18],
    )


def candidates(coin_id: int, starts: range, *, as_of: datetime | None = None) -> dict[int, list[Quoted]]:
    """For each start that has any, every venue's candle as known at `as_of`. The first is the one in the series."""
    found: dict[int, dict[tuple, Quoted]] = {}
    for row in reversed(_worst_first(", ".join(Quoted._fields), coin_id, starts, as_of)):
        candle = Quoted(*row)
        found.setdefault(candle.start, {}).setdefault((candle.venue, candle.quote, candle.summed), candle)
    return {start: list(candles.values()) for start, candles in reversed(found.items())}


def span(coin_id: int, interval: int = DAY) -> range:
    """The starts from the coin's first candle to its last; empty if it has none."""
    [(first, last)] = sql.rows(
        f'SELECT MIN(start), MAX(start) FROM markets_candle WHERE coin_id = %s AND "interval" = %s AND {_IN_DOLLARS}',
        [coin_id, interval],
    )
    return range(0, 0, interval) if first is None else range(first, last + interval, interval)


def closes(coin_id: int, starts: range, *, as_of: datetime | None = None) -> dict[int, float]:
    """Closes by epoch start, as they were known at `as_of`."""
    return dict(_worst_first("start, close", coin_id, starts, as_of))


def price_rows(*, coins: Sequence[str] | None, starts: range) -> list[PriceRow]:
    names = list(PriceRow.__annotations__)
    columns = ", ".join(["start", *names[3:]])
    return [
        dict(zip(names, (symbol, clock.from_epoch(start), clock.from_epoch(start + starts.step), *rest), strict=True))  # type: ignore[misc]
        for symbol, coin_id in coin_ids(coins).items()
        for start, *rest in {row[0]: row for row in _worst_first(columns, coin_id, starts, None)}.values()
    ]
