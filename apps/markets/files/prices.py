"""Daily or hourly candles from a file."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from apps.core.clock import DAY, HOUR, from_epoch
from apps.markets.candles import DOLLARS, Bar
from apps.markets.files.dated import TIME_FIELDS, Dated, row_time
from apps.markets.files.origin import SIGNS, Origin, find_origin, quote_of, ticker
from apps.tables.columns import Columns
from apps.tables.dates import FIRST_YEAR, LAST_YEAR
from apps.tables.numbers import is_blank
from apps.tables.options import Spelling
from apps.tables.rows import BadRow, FileError, RowError, shown
from apps.tables.table import Table

PRICES = ("open", "high", "low", "close")
RANGE_SLACK = 1.01  # aggregators take the close and the range from different feeds
SAMPLE = 2_000  # rows from which the interval is told

_OHLC = ("time", *PRICES)


@dataclass
class PriceFile:
    rows: Dated[Bar]
    interval: int
    origin: Origin
    columns: dict[str, str]


def _columns(symbol: str) -> Columns:
    return Columns(
        fields={
            **TIME_FIELDS,
            "end": "snapped_at close_time time_close time_period_end end_time end",
            "open": "open open_price price_open opening_price open_usd 24h_open o eröffnung eröffn apertura",
            "high": "high high_price price_high high_usd 24h_high h hoch máximo",
            "low": "low low_price price_low low_usd 24h_low l tief mínimo",
            "close": "close close_price price_close closing_price close_usd close_last last price price_usd adj_close "
            "market_price c schluss zuletzt último cierre value y",
            "volume": f"volume_{symbol} volume vol base_volume volume_from volume_traded total_volume volume_24h "
            "24h_volume volume_usd volume_usdt quote_volume volume_to v volumen",
            "_undated": "undated_news",
            "symbol": "symbol ticker pair asset coin",
        },
        required=("date time clock end _undated", "close"),
        headerless={
            2: ("time", "close"),
            4: ("close", "undated news", "undated twitter", "undated reddit"),  # as export_daily writes it
            5: _OHLC,
            6: (*_OHLC, "volume"),
            7: (*_OHLC, "volume", "kraken trades"),
            8: (*_OHLC, "vwap", "volume", "kraken trades"),
            12: (*_OHLC, "volume", "closed", "quoted", "trades", "taker buy", "taker buy quoted", "unused"),
        },
        whole_rows=True,
    )


def read_prices(
    path: Path,
    *,
    symbol: str,
    name: str = "",
    spelling: Spelling,
    interval: int | None = None,
    quote: str | None = None,
    first_day: date | None = None,
    limit: int | None = None,
    progress: Callable[[int], None] | None = None,
) -> PriceFile:
    """One coin's candles, or only the first `limit`. `interval` and `quote` overrule what the file suggests."""
    table = Table(path, _columns(symbol), mapping=spelling.mapping, upload=spelling.upload)
    undated = bool(table.names) and not table.found.keys() & {*TIME_FIELDS, "end"}
    if undated and not (first_day and FIRST_YEAR <= first_day.year <= LAST_YEAR):
        raise FileError(
            "The file has four unnamed columns, which is the undated daily layout. Give the first row's day with "
            "--first-day YYYY-MM-DD or, if it has dates, number the columns, as in --map date=1 --map close=2."
        )
    reader = _RowReader(table, symbol, name or symbol, spelling, first_day if undated else None)
    rows = reader.rows
    parsed = islice(rows.read(table, reader.bar, progress), limit)
    sample = list(islice(parsed, None if undated else SAMPLE))
    if undated and rows.bad:
        line, message = rows.problems[0]
        raise FileError(f"Line {line}: {message}. In a file without dates, a bad row leaves later days in doubt.")
    if not sample:
        rows.refuse_other_coin(symbol)
    if reader.out_of_range > max(len(sample), 2):
        raise FileError(
            "In most rows the high and low do not enclose the other prices, so the columns are in another order. "
            "Number them, as in --map low=2 --map high=3 --map open=4 --map close=5."
        )
    origin = find_origin(table, symbol, (quote or "").upper() or reader.quote)
    if origin.quote not in DOLLARS:
        raise FileError(
            f"These prices are in {origin.quote}, and the series is in dollars ({', '.join(DOLLARS)}). "
            "If they are dollars after all, add --quote USD."
        )
    step = interval or _interval([bar.start for _, bar in sample])
    for part in (sample, parsed):
        for line, bar in part:
            if _is_on_grid(bar.start, step):
                # A time that ends a candle belongs to the one before it.
                start = (bar.start - reader.stamped_at_end) // step * step
                rows.keep(line, start, Bar(start, *bar[1:]))
            else:
                whole = "a day" if step == DAY else "an hour"
                rows.refuse(
                    BadRow(line, f"{from_epoch(bar.start):%Y-%m-%d %H:%M:%S} UTC does not start or end {whole}")
                )
    rows.problems.sort()
    return PriceFile(rows, step, origin, table.found)


class _RowReader:
    def __init__(self, table: Table, symbol: str, name: str, spelling: Spelling, first_day: date | None) -> None:
        self._next_day = datetime.combine(first_day, time(), UTC) if first_day else None
        self._symbol, self._name = symbol, name
        self._dates = table.dates("time", "date", "clock", "end", zone=spelling.timezone, order=spelling.date_order)
        self._numbers = table.numbers(*PRICES, "volume", decimal=spelling.decimal)
        self._ticker = None if "symbol" in spelling.mapping else ticker(table)
        self._quotes: dict[str, str | None] = {}
        self._by_end = "end" in table.found and (
            "end" in spelling.mapping or table.found.keys().isdisjoint(TIME_FIELDS)
        )
        # Bare [time, price] pairs in JSON are CoinGecko's snapshots.
        self.stamped_at_end = self._by_end or (table.json_arrays and len(table.names) == 2)
        self.quote = ""
        self.rows: Dated[Bar] = Dated()
        self.out_of_range = 0

    def bar(self, row: dict[str, Any]) -> Bar | None:
        label = row.get("symbol") or self._ticker
        if label and not self._is_wanted(str(label)[:100]):
            self.rows.pass_over(label)
            return None
        if moment := self._next_day:
            self._next_day = moment + timedelta(days=1)
        else:
            moment = self._dates.read(row.get("end"), "end") if self._by_end else row_time(row, self._dates)
        if is_blank(row.get("close")):
            raise RowError("close", "is missing")
        read = self._numbers.read
        numbers = {field: read(row.get(field), field) for field in (*PRICES, "volume")}
        for field, number in numbers.items():
            if number is not None and (number < 0 or (field == "close" and not number)):
                raise RowError(field, f"{shown(row[field])} is not above zero")
        opened, high, low, close, volume = numbers.values()
        assert close
        bar = Bar(int(moment.timestamp()), opened or None, high or None, low or None, close, volume)
        known = [price for price in bar[1:5] if price]
        if (high and high * RANGE_SLACK < max(known)) or (low and low > min(known) * RANGE_SLACK):
            self.out_of_range += 1
            raise RowError("high", f"the range {low} to {high} does not hold the open {opened} and the close {close}")
        if isinstance(row["close"], str) and not row["close"].isascii():
            self.quote = next((code for sign, code in SIGNS.items() if sign in row["close"]), self.quote)
        return bar

    def _is_wanted(self, label: str) -> bool:
        """A file may hold many coins and pairs: take the first dollar pair of the one asked for."""
        if label not in self._quotes:
            self._quotes[label] = quote_of(label, self._symbol, self._name)
        quote = self._quotes[label]
        self.quote = self.quote or (quote if quote in DOLLARS else "") or ""
        return quote == "" or (quote in DOLLARS and quote == self.quote)


def _is_on_grid(moment: int, step: int) -> bool:
    return moment % step in (0, step - 1)


def _interval(moments: list[int]) -> int:
    distinct = sorted(set(moments))
    gaps = Counter(later - earlier for earlier, later in pairwise(distinct))
    for step in (DAY, HOUR):
        on_grid = sum(_is_on_grid(moment, step) for moment in distinct)
        if on_grid > 0.6 * len(distinct) and (gaps[step] or (len(distinct) < 4 and not (step == HOUR and gaps[DAY]))):
            return step
    if not gaps:
        return DAY
    [(gap, _)] = gaps.most_common(1)
    if gap == DAY:
        raise FileError(
            f"The rows are a day apart but start at {from_epoch(distinct[0]):%H:%M} UTC, and days here are UTC days. "
            "Export the file in UTC, or give its zone with --timezone."
        )
    apart = f"{gap / DAY:g} days" if gap > DAY else f"{gap / HOUR:g} hours" if gap >= HOUR else f"{gap / 60:g} minutes"
    raise FileError(
        f"The rows are {apart} apart, and only daily and hourly candles are read. "
        "If each row does cover one day or one hour, add --interval 1d or --interval 1h."
    )
