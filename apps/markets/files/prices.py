"""Daily or hourly candles from a file."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import chain, islice
from pathlib import Path
from typing import Any

from apps.core.clock import DAY, HOUR, from_epoch
from apps.markets.candles import DOLLARS, Bar
from apps.markets.files import spacing
from apps.markets.files.checks import PRICES, wrong_order
from apps.markets.files.dated import COIN_COLUMNS, SAMPLE, TIME_FIELDS, Dated, row_time
from apps.markets.files.labels import Labels, currency_of, holds_currencies
from apps.markets.files.origin import Origin, find_origin, refuse_other_coin, stated_pair
from apps.tables.columns import Columns
from apps.tables.dates import FIRST_YEAR, LAST_YEAR
from apps.tables.numbers import is_blank
from apps.tables.options import Spelling
from apps.tables.rows import BadRow, FileError, RowError, shown
from apps.tables.table import Table

RANGE_SLACK = 1.01  # in one row: aggregators take the close and the range from different feeds
_CONTRACT_DOLLARS = (10, 100)
_COINGECKO_STEPS = (HOUR // 2, 4 * HOUR)

_OHLC = ("time", *PRICES)
_NUMBERS = (*PRICES, "volume")


@dataclass
class PriceFile:
    rows: Dated[Bar]
    interval: int
    origin: Origin
    columns: dict[str, str]


def _columns(labels: Labels) -> Columns:
    symbol = labels.symbol
    pairs = (f"{symbol}_usd", f"{symbol}_usdt", symbol)

    def price(name: str, others: str) -> str:
        forms = "{0} {0}_price price_{0} {0}_price_usd price_{0}_usd 24h_{0} "
        return f"{name}_usd {own(name)}" + forms.format(name) + others

    def own(name: str) -> str:
        """These come first, since a file may have a column for each coin."""
        return "".join(f"{name}_{pair} {pair}_{name} " for pair in pairs)

    return Columns(
        fields={
            **TIME_FIELDS,
            "end": "snapped_at close_time time_close time_period_end end_time end",
            "open": price("open", "opening_price o eröffnung eröffn apertura abertura откр açılış 开盘"),
            "high": price("high", "h hoch máximo máxima макс yüksek 高"),
            "low": price("low", "l tief mínimo mínima мин düşük 低"),
            "close": price("close", "closing_price close_last last price price_usd adj_close market_price c schluss ")
            + f"zuletzt último cierre цена şimdi 收盘 {own('price')} prices value y {' '.join(pairs)}",
            "volume": f"{own('volume')} volume vol base_volume volume_from volume_traded total_volume volume_24h "
            "24h_volume volume_usd volume_usdt quote_volume volume_to v volumen объём",
            "symbol": f"{COIN_COLUMNS} pair instrument product_id",
            "quote": "quote_currency vs_currency",
            "_undated": "undated_news",
            "_quoted": "quote_volume quote_asset_volume quoted",
        },
        required=("date time clock end _undated", "close"),
        headerless={
            2: ("time", "close"),
            4: ("close", "undated news", "undated twitter", "undated reddit"),  # as export_daily writes it
            5: _OHLC,
            6: (*_OHLC, "volume"),
            7: (*_OHLC, "volume", "kraken trades"),
            8: (*_OHLC, "vwap", "volume", "kraken trades"),
            9: (*_OHLC, "volume", "in currency", "in quote", "confirmed"),
            12: (*_OHLC, "volume", "closed", "quoted", "trades", "taker buy", "taker buy quoted", "unused"),
        },
        whole_rows=True,
        times=(*TIME_FIELDS, "end"),
        known_by={"symbol": labels.holds_coins, "quote": holds_currencies},
        measure="close",
    )


def read_prices(
    path: Path,
    *,
    labels: Labels,
    spelling: Spelling,
    interval: int | None = None,
    quote: str | None = None,
    first_day: date | None = None,
    force: bool = False,
    limit: int | None = None,
    progress: Callable[[int], None] | None = None,
) -> PriceFile:
    """One coin's candles, or only those of the first `limit` rows. `quote` overrules what the file suggests."""
    table = spelling.table(path, _columns(labels))
    undated = bool(table.names) and not table.found.keys() & {*TIME_FIELDS, "end"}
    if undated and not (first_day and FIRST_YEAR <= first_day.year <= LAST_YEAR):
        raise FileError(
            "The file has four unnamed columns, which is the undated daily layout. Give the first row's day with "
            "--first-day YYYY-MM-DD or, if it has dates, number the columns, as in --map date=1 --map close=2."
        )
    reader = _RowReader(table, labels, spelling, first_day if undated else None, quote)
    rows = reader.rows
    parsed = islice(rows.read(table, reader.bar, progress), limit)
    sample = list(islice(parsed, SAMPLE))
    if not sample:
        rows.refuse_other_coin(labels.symbol, "--map symbol=" + " --map quote=" * reader.names_its_currency)
    reader.check_order()
    if not (force or reader.names_its_coin or "symbol" in spelling.mapping):
        refuse_other_coin(table, labels)
    origin = find_origin(table, labels, reader.quote, counts_contracts=reader.in_contracts * 2 > len(sample))
    if origin.quote not in DOLLARS:
        raise FileError(
            f"These prices are in {origin.quote}, and the series is in dollars ({', '.join(DOLLARS)}). "
            "If they are dollars after all, add --quote USD."
        )
    moments = [bar.start for _, bar in sample]
    step = spacing.find_step(
        moments, at_most=interval, zone_matters=reader.dates.met_local_time, zone=spelling.timezone
    )
    if table.json_arrays and len(table.names) == 5 and step in _COINGECKO_STEPS and not reader.stamped_at_end:
        rows.notes.append("Times are read as starts. If they are ends, as CoinGecko's are, undo and add --map end=1.")
    step = _keep(rows, chain(sample, parsed), step, reader.stamped_at_end)
    reader.check_order()
    if undated and rows.bad:
        line, message = rows.problems[0]
        raise FileError(f"Line {line}: {message}. In a file without dates, a bad row leaves later days in doubt.")
    rows.refuse_several_series()
    if len(rows.values) > 1 and not any(bar.volume for bar in rows.values.values()):  # the exporter had none to give
        rows.values = {start: bar._replace(volume=None) for start, bar in rows.values.items()}
    rows.problems.sort()
    return PriceFile(rows, step, origin, table.found)


def _keep(rows: Dated[Bar], bars: Iterable[tuple[int, Bar]], step: int, stamped_at_end: bool) -> int:
    """Put rows of `step` seconds in `rows`, as the hours or days that they are or add up to. Returns which."""
    sums = None if step in (HOUR, DAY) else spacing.Sums(step)
    off_grid = 0
    for line, bar in bars:
        if not spacing.is_on_grid(bar.start, step):
            off_grid += 1
            at = f"{from_epoch(bar.start):%Y-%m-%d %H:%M:%S} UTC"
            rows.refuse(BadRow(line, f"{at} does not start or end a candle of {spacing.spoken(step)}"))
            if off_grid > max(20, len(sums.bars if sums else rows.values) / 10):
                raise FileError(f"Line {line}: the rows are no longer {spacing.spoken(step)} apart. Split the file.")
            continue
        # A time that ends a candle belongs to the one before it.
        start = (bar.start - stamped_at_end) // step * step
        bar = bar if start == bar.start else Bar(start, *bar[1:])
        if not sums:
            rows.keep(line, start, bar)
        elif sums.add(bar):
            rows.check_size(len(sums.bars))
        else:
            rows.conflict(line, "an earlier row has the same time")
    if not sums:
        return step
    rows.notes.append(f"Rows of {spacing.spoken(step)} are summed into {'hours' if step < HOUR else 'days'}.")
    rows.partial = sums.drop_unfinished()
    rows.values = sums.bars
    return sums.interval


class _RowReader:
    def __init__(
        self, table: Table, labels: Labels, spelling: Spelling, first_day: date | None, quote: str | None
    ) -> None:
        self._table, self._labels = table, labels
        self._next_day = datetime.combine(first_day, time(), UTC) if first_day else None
        self.dates = table.dates(*TIME_FIELDS, "end", zone=spelling.timezone, order=spelling.date_order)
        self._numbers = table.numbers(*_NUMBERS, decimal=spelling.decimal)
        pair, currency = stated_pair(table, labels)
        self._pair = "" if "symbol" in spelling.mapping else pair
        self._currency = "" if "quote" in spelling.mapping else currency
        self._quotes: dict[tuple[str, str], str | None] = {}
        self._by_end = "end" in table.found and (
            "end" in spelling.mapping or table.found.keys().isdisjoint(TIME_FIELDS)
        )
        # Bare [time, price] pairs in JSON are CoinGecko's snapshots.
        self.stamped_at_end = self._by_end or (table.json_arrays and len(table.names) == 2)
        self._given_quote, self._quote = (quote or "").upper(), ""
        self.names_its_coin, self.names_its_currency = False, bool(self._currency) or "quote" in table.found
        self.rows: Dated[Bar] = Dated(notes=list(table.remarks))
        self.in_contracts = 0
        self._read = self._unheld = 0
        self._first: list[Bar] = []

    @property
    def quote(self) -> str:
        return self._given_quote or self._quote

    def bar(self, row: dict[str, Any]) -> Bar | None:
        label, currency = row.get("symbol") or self._pair, row.get("quote") or self._currency
        if (label or currency) and not self._is_wanted(str(label or "")[:100], str(currency or "")[:20]):
            self.rows.pass_over(f"{label or ''} {currency or ''}".strip())
            return None
        if moment := self._next_day:
            self._next_day = moment + timedelta(days=1)
        else:
            moment = self.dates.read(row.get("end"), "end") if self._by_end else row_time(row, self.dates)
        read = self._numbers.read
        opened, high, low, close, volume = numbers = [read(row.get(field), field) for field in _NUMBERS]
        if close is None:
            raise RowError("close", "is missing")
        if not close or min(filter(None, numbers)) < 0:
            field = next((name for name, number in zip(_NUMBERS, numbers, strict=True) if (number or 0) < 0), "close")
            raise RowError(field, f"{shown(row[field])} is not above zero")
        bar = Bar(int(moment.timestamp()), opened or None, high or None, low or None, close, volume)
        self._read += 1
        if self._read <= SAMPLE:
            self._first.append(bar)
            self.in_contracts += self._counts_contracts(bar, row.get("_quoted"))
        top, bottom = max(known := list(filter(None, numbers[:4]))), min(known)
        if (high and high < top) or (low and low > bottom):
            self._unheld += 1
            if (high and high * RANGE_SLACK < top) or (low and low > bottom * RANGE_SLACK):
                raise RowError(
                    "high", f"the range {low} to {high} does not hold the open {opened} and the close {close}"
                )
        if self._read <= SAMPLE and isinstance(row["close"], str):
            self._quote = currency_of(row["close"]) or self._quote
        return bar

    def check_order(self) -> None:
        """A calm hour's prices lie within the slack of one row in any order, so the file is judged as a whole."""
        if self._unheld * 2 > self._read and (self._read > 2 or not self._table.has_header):
            raise wrong_order(self._table, self._first)

    def _counts_contracts(self, bar: Bar, quoted: Any) -> bool:
        """Binance's coin-margined files count contracts as volume, and coins where others have the quote's volume."""
        if not bar.volume or is_blank(quoted):
            return False
        try:
            dollars = float(quoted) * bar.close / bar.volume
        except (ValueError, TypeError, OverflowError):
            return False
        in_quote = 0.7 < dollars / bar.close / bar.close < 1.4
        return not in_quote and any(0.8 < dollars / size < 1.25 for size in _CONTRACT_DOLLARS)

    def _is_wanted(self, label: str, currency: str) -> bool:
        """A file may hold many coins and pairs: take the first dollar pair of the one asked for."""
        if (label, currency) not in self._quotes:
            quote = self._labels.quote_in(label) if label else ""
            self._quotes[label, currency] = None if quote is None else quote or currency.strip().upper()
        quote = self._quotes[label, currency]
        if quote is None:
            return False
        self.names_its_coin |= bool(label)
        self._quote = self._quote or (quote if quote in DOLLARS else "")
        return quote == "" or (quote in DOLLARS and quote == self._quote)
