"""What a price file shows of where it is from: its coin, venue, quote currency and volume unit."""

import re
from typing import NamedTuple

from apps.markets.candles import DOLLARS
from apps.markets.files.labels import Labels, holds_currencies
from apps.tables.columns import plain
from apps.tables.rows import FileError, shown
from apps.tables.table import Table

CONTRACTS = "contracts"
_COIN_MARGINED = re.compile(r"USD_(?:PERP|[0-9]{6})")
_OF_THE_PAIR = re.compile("symbol|pair|ticker|instrument|market$|digitalcurrencycode")
_OF_THE_QUOTE = re.compile("currency|quote|convert|marketcode")


class Origin(NamedTuple):
    venue: str
    quote: str
    volume_unit: str
    """Empty if the file does not show it."""


def stated_pair(table: Table, labels: Labels) -> tuple[str, str]:
    """The coin or pair, and the currency, that a file names once for all its rows: in its header or beside them."""
    if len(tickers := _tickers(table)) == 1:
        return tickers.pop(), ""
    facts = table.facts()
    pairs = (text for key, text in facts if _OF_THE_PAIR.search(plain(key)) or (not key and text.isupper()))
    currencies = (text for key, text in facts if _OF_THE_QUOTE.search(plain(key)) and holds_currencies(key, [text]))
    return next(filter(labels.is_coin_or_pair, pairs), ""), next(currencies, "")


def _tickers(table: Table) -> set[str]:
    """The pairs that yfinance names under its header."""
    return set(re.findall(r"\b[A-Z0-9]{1,15}-[A-Z]{3,4}\b", table.notes[-2000:] if "Ticker" in table.notes else ""))


def _is_krakens(table: Table, names: set[str]) -> bool:
    """Bybit's JSON rows have seven cells too, and other exchanges' have as many in another order."""
    is_reordered = table.found.get("close") != "close"
    return "krakentrades" in names and not is_reordered and not (table.json_arrays and len(names) == 7)


def refuse_other_coin(table: Table, labels: Labels) -> None:
    """For a file whose rows do not name their coin."""
    if lot := re.search(rf"(?<![0-9])(10{{3,}}){labels.symbol}", table.path.name.upper()):
        raise FileError(
            f"The file's name shows prices for {int(lot[1]):,} {labels.symbol}. If they are for one, add --force."
        )
    volumes = [name for name in table.names if plain(name).startswith("volume")]
    for where, names in (("columns show", [table.found.get("close", ""), *volumes]), ("name shows", [table.path.name])):
        coins = {name: coin for name in names if (coin := labels.in_name(name).coin)}
        if labels.symbol in coins.values():
            return
        for name, coin in coins.items():
            raise FileError(
                f"The file's {where} {coin} ({shown(name)}), not {labels.symbol}. "
                f"If the prices are {labels.symbol}'s after all, add --force."
            )


def find_origin(table: Table, labels: Labels, quote: str, *, counts_contracts: bool) -> Origin:
    """`quote` is what the user or the rows have said, if anything."""
    names, symbol = {plain(name) for name in table.names}, labels.symbol
    venue, usual_quote, in_coins = "file", "USD", None
    if any(name.startswith("takerbuy") for name in names):
        if counts_contracts or _COIN_MARGINED.search(table.path.name.upper()):
            return Origin("binance", quote or "USD", CONTRACTS)
        venue, usual_quote, in_coins = "binance", "USDT", True
    elif _is_krakens(table, names):
        venue, in_coins = "kraken-export", True
    elif "snappedat" in names:
        venue, in_coins = "coingecko", False
    elif "timeopen" in names or {"sno", "marketcap"} <= names:
        venue, in_coins = "coinmarketcap", False
    elif _tickers(table) or names & {"adjclose", "stocksplits"}:
        venue, in_coins = "yahoo", False
    elif {"vol", "change"} <= names:
        venue, in_coins = "investing.com", True
    elif "cryptodatadownload" in table.notes.lower():
        venue = "cryptodatadownload"

    in_header = labels.in_name(table.found.get("close", ""))
    priced_in = in_header.coin if in_header.coin in ("BTC", "ETH") and in_header.coin != symbol else ""
    quote = quote or in_header.quote or priced_in or labels.in_name(table.path.name).quote or usual_quote

    volume = plain(table.found.get("volume", "")).upper()
    if volume.endswith((symbol, "FROM", "TRADED")) or volume.startswith("BASE"):
        in_coins = True
    elif volume.endswith((*DOLLARS, "TO", "CURRENCY")) or volume.startswith("QUOTE"):
        in_coins = False
    return Origin(venue, quote, "" if in_coins is None or not volume else symbol if in_coins else quote)
