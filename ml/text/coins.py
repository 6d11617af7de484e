"""The shipped list of coins, and the spellings by which a coin is found."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from importlib.resources import files

from xxhash import xxh3_64_hexdigest

from ml.text.tokens import MARKS, is_cjk, tokens, without_marks

# Trading pairs are often written without a slash: BTCUSD.
QUOTES = ("usd", "usdt", "usdc", "eur", "btc", "eth")

# Headlines say Ondo for Ondo Finance. Not so "Token" and "Coin": KuCoin Token is not KuCoin.
_OPTIONAL_LAST_WORDS = ("network", "protocol", "finance", "dao", "chain", "labs", "ai", "markets", "systems")
# Turkish case endings, which posts join to a name without the apostrophe, by how the name ends.
_TURKISH_ENDINGS = {"coin": "in e i de den le ler", "eum": "un a u da dan", "lana": "nin nın ya yi yı da dan"}
_RUSSIAN_ENDINGS = {"consonant": "а у ом е ы ов ам ами ах", "а": "ы и е у ой"}

_DATA = files("ml.text") / "data"
_LIST, _TRANSLATIONS = _DATA / "coins.csv", _DATA / "coin-names.csv"


@dataclass(frozen=True)
class CoinSpec:
    symbol: str
    name: str
    aliases: tuple[str, ...] = ()
    tickers: tuple[str, ...] = ()  # Former or newer ones: MATIC for POL, GRAM for TON.
    not_phrases: tuple[str, ...] = ()  # Phrases that hold one of its names and mean something else: Sky Mavis.


class Spelling(IntEnum):
    """How a term comes to mean a coin."""

    PAIR = 0  # BTCUSD
    SHORTENED = 1  # Ondo
    JOINED = 2  # #ShibaInu
    TICKER = 3
    NAME = 4


@cache
def default_coins() -> tuple[CoinSpec, ...]:
    """Largest first."""
    translations = {
        symbol: _listed(";".join(names)) for symbol, *names in csv.reader(_TRANSLATIONS.read_text("utf-8").splitlines())
    }
    return tuple(
        CoinSpec(
            row["symbol"],
            row["name"],
            _listed(row["aliases"]) + translations.get(row["symbol"], ()),
            _listed(row["tickers"]),
            _listed(row["not_phrases"]),
        )
        for row in csv.DictReader(_LIST.read_text("utf-8").splitlines(), restval="")
    )


def list_version() -> str:
    """Changes whenever the shipped list does."""
    return xxh3_64_hexdigest(_LIST.read_bytes() + _TRANSLATIONS.read_bytes())


def search_terms(coin: CoinSpec) -> set[str]:
    """Any text that can mention the coin holds all the words of at least one of these."""
    return {" ".join(without_marks(term)) for term, _ in spellings(coin)}


def spellings(coin: CoinSpec) -> Iterator[tuple[tuple[str, ...], Spelling]]:
    """The tokens of each term that can mean the coin."""
    for ticker in (coin.symbol, *coin.tickers):
        if term := term_of(ticker):
            yield term, Spelling.TICKER
        if ticker.isalnum() and len(ticker) > 2:
            yield from (((ticker.lower() + quote,), Spelling.PAIR) for quote in QUOTES)
    for name in (coin.name, *coin.aliases):
        if not (term := term_of(name)):
            continue
        is_ticker = name.isascii() and name.isupper() and len(term) == 1
        yield term, Spelling.TICKER if is_ticker else Spelling.NAME
        yield from (((*term[:-1], word), Spelling.NAME) for word in _inflected(term[-1]))
        if len(words := without_marks(term)) < len(term):
            yield tuple(words), Spelling.NAME
        if len(words) in (2, 3) and not any(map(is_cjk, words)):
            yield ("".join(words),), Spelling.JOINED
        if len(term) > 1 and term[-1] in _OPTIONAL_LAST_WORDS and name == coin.name:
            yield term[:-1], Spelling.SHORTENED


def term_of(name: str) -> tuple[str, ...]:
    """Its tokens, from the first word to the last."""
    found = tokens(name)
    words = [place for place, token in enumerate(found) if token not in MARKS]
    return tuple(found[words[0] : words[-1] + 1]) if words else ()


def _inflected(word: str) -> list[str]:
    if word[-1] == "а":
        return [word[:-1] + ending for ending in _RUSSIAN_ENDINGS[word[-1]].split()]
    if word[-1] in "бвгджзклмнпрстфхцчш":
        return [word + ending for ending in _RUSSIAN_ENDINGS["consonant"].split()]
    for end, endings in _TURKISH_ENDINGS.items():
        if word.endswith(end) and word != end:
            return [word + ending for ending in endings.split()]
    return []


def _listed(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, cell.split(";")))
