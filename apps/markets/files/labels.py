"""Which coin and currency a file shows: in a column's cells, in a column's name or in its own name."""

import re
from collections.abc import Sequence
from functools import cache, cached_property
from importlib.resources import files
from typing import Any, NamedTuple

from apps.markets.candles import DOLLARS
from apps.tables.columns import name_parts, plain
from apps.tables.numbers import is_number
from ml.text.coins import CoinSpec

FIAT = """
    EUR GBP JPY KRW CAD AUD CHF CNY INR BRL TRY RUB MXN ZAR IDR THB PLN SGD HKD NZD UAH ARS NGN
    CZK SEK NOK DKK HUF PHP VND TWD MYR AED SAR ILS CLP PKR KZT EGP CNH
""".split()  # noqa: SIM905
_SIGNS = {"€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₩": "KRW", "R$": "BRL", "CA$": "CAD", "C$": "CAD"}
_SIGNS |= {"AU$": "AUD", "A$": "AUD", "HK$": "HKD", "NZ$": "NZD", "MX$": "MXN", "NT$": "TWD"}
_SIGNS |= {code: code for code in FIAT}
_CURRENCY_NAMES = {"EURO": "EUR", "EUROS": "EUR", "YEN": "JPY", "RUPEE": "INR", "RUBLE": "RUB", "LIRA": "TRY"}

_QUOTES = sorted([*DOLLARS, *FIAT, "BTC", "XBT", "ETH", "BNB"], key=len, reverse=True)
_CONTRACTS = ("", "PERP", "PERPETUAL", "SWAP", "SPOT", "P", "M")
_ENDINGS = [(quote + contract, quote) for contract in _CONTRACTS for quote in _QUOTES]
_KRAKEN = {"BTC": ("XBT", "XXBT"), "DOGE": ("XDG", "XXDG")}
_WELL_KNOWN = 200
"""Coins whose ticker alone, in a name, is taken to mean them."""
_LARGEST = 50
"""Coins whose name means them even if it is an ordinary word, as Stellar is."""
_LONGEST_NAME = 4  # words
_NOT_OF_THE_COIN = re.compile("exchange|venue|source|provider|chain|network|platform")


class Shown(NamedTuple):
    coin: str = ""
    quote: str = ""


class Labels:
    """Reads labels for an import of `wanted`, which may mention any of `coins`, largest first."""

    def __init__(self, wanted: CoinSpec, coins: Sequence[CoinSpec] = ()) -> None:
        self.symbol, self._coins = wanted.symbol, coins
        names = (wanted.symbol, wanted.name, *wanted.tickers, *wanted.aliases, *_KRAKEN.get(wanted.symbol, ()))
        own = {_key(name) for name in names} - {""}
        self._own = own | {_key(f"{wanted.name}{wanted.symbol}"), _key(f"{wanted.symbol}{wanted.name}")}

    @cached_property
    def _others(self) -> dict[str, str]:
        known = {_key(name): coin.symbol for coin in reversed(self._coins) for name in (coin.name, coin.symbol)}
        known |= {name: symbol for symbol, names in _KRAKEN.items() for name in names}
        return {name: symbol for name, symbol in known.items() if name not in DOLLARS and not name.isdigit()}

    def quote_in(self, cell: object) -> str | None:
        """The quote currency in a cell such as BTC-USD: "" if it names only the coin, None if it names another."""
        for part in map(_key, str(cell).split(":")):  # BINANCE:BTCUSDT, BTC/USDT:USDT
            # Yahoo numbers a ticker that several coins share. Bitfinex and Kraken put letters around theirs.
            if part in self._own or part.rstrip("0123456789") in self._own or part.removesuffix("PERP") in self._own:
                return ""
            for quote in _QUOTES:
                if part.startswith(quote) and part[len(quote) :] in self._own and quote in (*FIAT, "USDT"):
                    return quote
            for base, quote in _as_pair(part):
                bare = base.rstrip("0123456789")
                if self._own & {base, bare, bare.removesuffix("Z"), _unwrapped(bare)}:
                    return quote
        return None

    def is_coin_or_pair(self, text: str) -> bool:
        return self.quote_in(text) is not None or any(map(self._is_other, text.split(":")))

    def holds_coins(self, name: str, values: Sequence[Any]) -> int:
        """Recognises a column of coins or pairs."""
        if _NOT_OF_THE_COIN.search(name.lower()):
            return 0
        cells = {value[:100] for value in values if isinstance(value, str) and not is_number(value)}
        known = [one for one in cells if self.is_coin_or_pair(one)]
        return 2 * (len(known) * 2 > len(cells))

    def _is_other(self, cell: str) -> bool:
        if (key := _key(cell)) in self._others:
            return len(key) > 2 and (
                key.lower() not in _ordinary_words() or self._is_plainly_a_coin([cell], self._others[key])
            )
        return any(self._others.keys() & {base, _unwrapped(base)} for base, _ in _as_pair(key))

    def in_name(self, name: str) -> Shown:
        """What a file's or a column's name shows. The wanted coin wins, unless it is only what another is priced in."""
        words = [word for part in re.findall(r"[^\W_]+", name[:200]) for word in self._split(part)]
        found, at = list[Shown](), 0
        while at < len(words):
            size, coin = self._coin_at(words, at)
            at += size
            following = words[at].upper() if at < len(words) else ""
            if coin and following in _QUOTES and following != coin:
                found.append(Shown(coin, following))
                at += 1
            elif coin == self.symbol or (coin and self._is_plainly_a_coin(words[at - size : at], coin)):
                found.append(Shown(coin))
        best = next((one for one in found if one.coin == self.symbol), found[0] if found else Shown())
        codes = (_CURRENCY_NAMES.get(word.upper(), word.upper()) for word in words if word.lower() != "try")
        currencies = (code for code in codes if code in (*DOLLARS, *FIAT))
        return best._replace(quote=best.quote or next((one for one in currencies if one != self.symbol), ""))

    def _split(self, part: str) -> list[str]:
        """BTCUSDT and closeEur are two words each, but not DogeCoin."""
        if (key := part.upper()) in self._own or key in self._others:
            return [part]
        for base, quote in _as_pair(key):
            if base in self._own or base in self._others:
                return [base, quote]
        pieces = name_parts(part)
        return [word for piece in pieces for word in self._split(piece)] if len(pieces) > 1 else [part]

    def _coin_at(self, words: list[str], at: int) -> tuple[int, str]:
        """The longest name comes first: Bitcoin Cash is not Bitcoin."""
        for size in range(min(_LONGEST_NAME, len(words) - at), 0, -1):
            key = "".join(words[at : at + size]).upper()
            if key in self._own:
                return size, self.symbol
            if (coin := self._others.get(key)) and (size == 1 or coin != key):
                return size, coin
        return 1, ""

    def _is_plainly_a_coin(self, words: list[str], coin: str) -> bool:
        written = "".join(words)
        if len(written) < 3 or coin not in (one.symbol for one in self._coins[:_WELL_KNOWN]):
            return False
        is_large = any(_key(written) == _key(one.name) != one.symbol for one in self._coins[:_LARGEST])
        return written == coin or is_large or written.lower() not in _ordinary_words()


def currency_of(price: str) -> str:
    """The currency that a cell such as `R$ 5,00` or `5 EUR` shows, if it is not the dollar."""
    return _SIGNS.get(price.strip("0123456789.,'-+ \xa0\u202f"), "")


def holds_currencies(name: str, values: Sequence[Any]) -> int:
    return 2 * all(str(value).strip().upper() in (*DOLLARS, *FIAT) for value in values)


def _as_pair(key: str) -> list[tuple[str, str]]:
    """Each way to read it as a base and a quote: XBTUSD ends in USD, and also in TUSD."""
    return [(key.removesuffix(ending), quote) for ending, quote in _ENDINGS if key.endswith(ending)]


def _unwrapped(base: str) -> str:
    return re.sub("^[TX]|Z$", "", base)


def _key(label: str) -> str:
    return plain(label).upper()


@cache
def _ordinary_words() -> frozenset[str]:
    return frozenset((files("ml.text") / "data/ordinary-words.txt").read_text().split())
