"""What a price file shows of where it is from: its coin, venue, quote currency and volume unit."""

import re
from typing import NamedTuple

from apps.markets.candles import DOLLARS
from apps.tables.columns import plain
from apps.tables.table import Table

OTHER_QUOTES = "EUR GBP JPY KRW CAD AUD CHF CNY INR BRL TRY RUB BTC XBT ETH BNB".split()  # noqa: SIM905
SIGNS = {"€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₩": "KRW"}
_QUOTE = "|".join(sorted([*DOLLARS, *OTHER_QUOTES], key=len, reverse=True))
_SPELLINGS = {"BTC": "BTC|XBT|XXBT", "DOGE": "DOGE|XDG"}


class Origin(NamedTuple):
    venue: str
    quote: str
    volume_unit: str
    """Empty if the file does not show it."""


def quote_of(pair: object, symbol: str, name: str) -> str | None:
    """The quote currency in a label such as BTC-USD: "" if it names only the coin, None if it names another."""
    coin = f"{_SPELLINGS.get(symbol, symbol)}|{re.escape(plain(name).upper())}"
    label = plain(str(pair).rpartition(":")[2]).upper()
    match = re.fullmatch(f"(?:{coin})[0-9]*|[TX]?(?:{coin})[0-9]*Z?({_QUOTE})", label)
    return (match[1] or "") if match else None


def ticker(table: Table) -> str | None:
    """The pair that yfinance names under its header."""
    match = re.search(r"\b([A-Z0-9]{2,15}-[A-Z]{3,4})\b", table.notes[-2000:]) if "Ticker" in table.notes else None
    return match[1] if match else None


def find_origin(table: Table, symbol: str, quote: str) -> Origin:
    """`quote` is what the rows have shown, if anything."""
    names = {plain(name) for name in table.names}
    venue, usual_quote, in_coins = "file", "USD", None
    if any(name.startswith("takerbuy") for name in names):
        venue, usual_quote, in_coins = "binance", "USDT", True
    elif "krakentrades" in names:
        venue, in_coins = "kraken-export", True
    elif "snappedat" in names:
        venue, in_coins = "coingecko", False
    elif "timeopen" in names or {"sno", "marketcap"} <= names:
        venue, in_coins = "coinmarketcap", False
    elif ticker(table) or names & {"adjclose", "stocksplits"}:
        venue, in_coins = "yahoo", False
    elif {"vol", "change"} <= names:
        venue, in_coins = "investing.com", True
    elif "cryptodatadownload" in table.notes.lower():
        venue = "cryptodatadownload"

    in_header = re.search(f"(?<![A-Z])({_QUOTE})(?![A-Z])", table.found.get("close", "").upper().replace(symbol, ""))
    in_name = re.match(
        f"(?:{_SPELLINGS.get(symbol, symbol)})[-_ ]?({'|'.join(OTHER_QUOTES)})(?![A-Z])", table.path.name.upper()
    )
    quote = quote or (in_header[1] if in_header else in_name[1] if in_name else usual_quote)

    volume = plain(table.found.get("volume", "")).upper()
    if volume.endswith((symbol, "FROM", "TRADED")) or volume.startswith("BASE"):
        in_coins = True
    elif volume.endswith((*DOLLARS, "TO", "CURRENCY")) or volume.startswith("QUOTE"):
        in_coins = False
    return Origin(venue, quote, "" if in_coins is None or not volume else symbol if in_coins else quote)
