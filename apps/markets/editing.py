"""Adding and changing coins, one at a time or by the thousand."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from django.db import transaction

from apps.core import clock
from apps.core.errors import Conflict, Invalid, NotFound
from apps.markets import data_version
from apps.markets.coins import MARKET, CoinRow, list_coins
from apps.markets.models import Alias, Coin
from apps.markets.unknown_coins import describe_unknown
from ml.text.coins import CoinSpec, term_of

MAX_COINS = 10_000
MAX_ALIASES = 200
MAX_NAME_LENGTH = 100
MAX_RANK = 1_000_000

_TICKER = re.compile(r"[A-Z0-9]{1,15}")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_KINDS = {"aliases": Alias.Kind.NAME, "tickers": Alias.Kind.TICKER, "not_phrases": Alias.Kind.NOT}


@dataclass(frozen=True)
class Entry:
    """What an admin can set of a coin."""

    symbol: str
    name: str
    rank: int | None = None
    active: bool = True
    aliases: list[str] = field(default_factory=list)
    tickers: list[str] = field(default_factory=list)
    not_phrases: list[str] = field(default_factory=list)


def is_ticker(text: str) -> bool:
    return bool(_TICKER.fullmatch(text)) and text != MARKET


def clean_ticker(text: str, *, field: str = "symbol") -> str:
    ticker = text.strip().removeprefix("$").upper()
    if ticker == MARKET:
        raise Invalid(f"{MARKET} is the market-wide series.", field=field)
    if not is_ticker(ticker):
        raise Invalid(f"{text[:40]!r} is no ticker. Use up to 15 letters and digits.", field=field)
    return ticker


def clean_name(text: str, *, field: str = "name") -> str:
    name = " ".join(text.split())
    if len(name) > MAX_NAME_LENGTH:
        raise Invalid(f"A name may have {MAX_NAME_LENGTH} characters.", field=field)
    if _UNPRINTABLE.search(name) or not term_of(name):
        raise Invalid(f"{name!r} is not a name that could be found in a text.", field=field)
    return name


class CoinList:
    """Every coin, active or not. A change is checked against the others at once, and stored when `editing` ends."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = {}
        self._entries: dict[str, Entry] = {}
        self._changed: dict[str, Entry] = {}
        for pk, symbol, *rest in Coin.objects.values_list("pk", "symbol", "name", "rank", "active"):
            self._ids[symbol], self._entries[symbol] = pk, Entry(symbol, *rest)  # type: ignore[arg-type]
        lists = {kind.value: name for name, kind in _KINDS.items()}
        for symbol, kind, text in Alias.objects.values_list("coin__symbol", "kind", "text"):
            getattr(self._entries[symbol], lists[kind]).append(text)
        self._owners = {ticker: one.symbol for one in self._entries.values() for ticker in (one.symbol, *one.tickers)}

    def find(self, ticker: str) -> Entry | None:
        return self._entries.get(self._owners.get(ticker, ""))

    def get(self, ticker: str) -> Entry:
        if entry := self.find(ticker := ticker.strip().upper()):
            return entry
        coins = (CoinSpec(one.symbol, one.name, tuple(one.aliases)) for one in self._entries.values())
        raise NotFound(describe_unknown([ticker], coins), field="symbol")

    def add(self, entry: Entry) -> Entry:
        entry = replace(entry, symbol=clean_ticker(entry.symbol))
        if other := self.find(entry.symbol):
            state = "" if other.active else ", which is switched off"
            raise Conflict(f"{entry.symbol} is already {other.name} ({other.symbol}){state}.", field="symbol")
        if len(self._entries) >= MAX_COINS:
            raise Invalid(f"There may be {MAX_COINS:,} coins.", field="symbol")
        return self.change(entry)

    def change(self, entry: Entry) -> Entry:
        entry = _cleaned(entry)
        for ticker in entry.tickers:
            if (owner := self._owners.get(ticker, entry.symbol)) != entry.symbol:
                raise Conflict(f"{ticker} is already {self._entries[owner].name} ({owner}).", field="tickers")
        if entry != (before := self._entries.get(entry.symbol)):
            for ticker in before.tickers if before else ():
                del self._owners[ticker]
            self._owners |= dict.fromkeys((entry.symbol, *entry.tickers), entry.symbol)
            self._entries[entry.symbol] = self._changed[entry.symbol] = entry
        return entry

    def _save(self) -> None:
        added_at = clock.now()
        coins = [
            Coin(symbol=one.symbol, name=one.name, rank=one.rank, active=one.active, added_at=added_at)
            for one in self._changed.values()
        ]
        changed = ["name", "rank", "active"]
        Coin.objects.bulk_create(coins, update_conflicts=True, unique_fields=["symbol"], update_fields=changed)
        Alias.objects.filter(coin__in=[self._ids[symbol] for symbol in self._changed if symbol in self._ids]).delete()
        Alias.objects.bulk_create(
            Alias(coin=coin, text=text, kind=kind)
            for coin in coins
            for name, kind in _KINDS.items()
            for text in getattr(self._changed[coin.symbol], name)
        )


@contextmanager
def editing() -> Iterator[CoinList]:
    with transaction.atomic():
        data_version.bump()  # First, as its row's lock keeps two editors from checking against a stale list.
        coins = CoinList()
        yield coins
        coins._save()


def add_coin(**fields: Any) -> CoinRow:
    with editing() as coins:
        entry = coins.add(Entry(**fields))
    return list_coins([entry.symbol], inactive=True)[0]


def change_coin(symbol: str, **changes: Any) -> CoinRow:
    """A list that is given replaces the stored one."""
    with editing() as coins:
        entry = coins.change(replace(coins.get(symbol), **changes))
    return list_coins([entry.symbol], inactive=True)[0]


def _cleaned(entry: Entry) -> Entry:
    if entry.rank is not None and not 1 <= entry.rank <= MAX_RANK:
        raise Invalid(f"A rank is from 1 to {MAX_RANK:,}.", field="rank")
    if len(entry.aliases) + len(entry.tickers) + len(entry.not_phrases) > MAX_ALIASES:
        raise Invalid(f"A coin may have {MAX_ALIASES} aliases, tickers and phrases.", field="aliases")
    tickers = _distinct((clean_ticker(text, field="tickers") for text in entry.tickers), [entry.symbol])
    aliases = _distinct((clean_name(text, field="aliases") for text in entry.aliases), tickers)
    not_phrases = _distinct(clean_name(text, field="not_phrases") for text in entry.not_phrases)
    name = clean_name(entry.name)
    own = {text.lower() for text in (entry.symbol, name, *aliases, *tickers)}
    if both := [text for text in not_phrases if text.lower() in own]:
        raise Invalid(f"{both[0]!r} is one of the coin's own names.", field="not_phrases")
    return replace(entry, name=name, aliases=aliases, tickers=tickers, not_phrases=not_phrases)


def _distinct(texts: Iterable[str], without: Sequence[str] = ()) -> list[str]:
    return [text for text in dict.fromkeys(texts) if text not in without]
