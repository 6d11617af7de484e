"""Looking up coins."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypedDict

from apps.core import sql
from apps.core.errors import Invalid
from apps.markets.models import Alias, Coin
from apps.markets.unknown_coins import describe_unknown
from ml.text.coins import CoinSpec

MARKET = "MARKET"
"""The symbol of the market-wide series, in which every document counts once. Its id is 0."""
MARKET_ID = 0

ORDERS = ("added", "rank")

_ALIASES = "SELECT coin_id, kind, text FROM markets_alias"
_MOST_LOOKED_UP = 200  # For more, reading every coin is as quick.


class CoinRow(TypedDict):
    symbol: str
    name: str
    aliases: list[str]
    tickers: list[str]
    not_phrases: list[str]
    rank: int | None
    market_cap: float | None
    active: bool


_MARKET_ROW = CoinRow(
    symbol=MARKET,
    name="The whole market",
    aliases=[],
    tickers=[],
    not_phrases=[],
    rank=None,
    market_cap=None,
    active=True,
)


def coin_ids(symbols: Sequence[str] | None = None, *, market: bool = False, field: str = "coins") -> dict[str, int]:
    """Ids by symbol, in the order asked; all active coins if none is. `market` also admits MARKET.

    A coin may be asked for in any case and by any of its tickers.
    """
    if not symbols:
        return dict(sql.rows("SELECT symbol, id FROM markets_coin WHERE active ORDER BY id"))
    asked = list(dict.fromkeys(symbol.strip().upper() for symbol in symbols))
    known = _by_ticker(asked) | ({MARKET: (MARKET, MARKET_ID)} if market else {})
    if unknown := [ticker for ticker in asked if ticker not in known]:
        if MARKET in unknown:
            raise Invalid(f"{MARKET} is not taken here. Name coins, such as BTC.", field=field)
        raise Invalid(describe_unknown(unknown, coin_specs().values()), field=field)
    return dict(known[ticker] for ticker in asked)


def _by_ticker(tickers: list[str]) -> dict[str, tuple[str, int]]:
    """The symbol and id of at least the coins with these tickers."""
    own = "SELECT symbol, symbol, id FROM markets_coin WHERE active"
    other = "SELECT text, symbol, coin_id FROM markets_alias JOIN markets_coin c ON c.id = coin_id"
    other += " WHERE active AND kind = 'ticker'"
    wanted = [ticker for ticker in tickers if ticker.isalnum()] if len(tickers) <= _MOST_LOOKED_UP else []
    if wanted:
        marks = ", ".join(["%s"] * len(wanted))
        own, other = f"{own} AND symbol IN ({marks})", f"{other} AND text IN ({marks})"
    return {ticker: (symbol, pk) for ticker, symbol, pk in sql.rows(f"{other} UNION ALL {own}", wanted * 2)}


def symbols_by_ticker() -> dict[str, str]:
    """Every active coin's symbol, under itself and under the coin's other tickers."""
    return {ticker: symbol for ticker, (symbol, _) in _by_ticker([]).items()}


def symbols_by_name() -> dict[str, str]:
    """The same, and under its names in upper case. A name that two coins have means the older."""
    coins = reversed(list(coin_specs().values()))
    return {name.upper(): coin.symbol for coin in coins for name in (*coin.aliases, coin.name)} | symbols_by_ticker()


def ranked_ids(limit: int | None = None) -> dict[str, int]:
    """Ids by symbol of the active coins, largest first. Those without a rank come last."""
    ranked = sql.rows("SELECT symbol, id FROM markets_coin WHERE active ORDER BY rank NULLS LAST, id")
    return dict(ranked[:limit])


def tickers_of() -> dict[str, tuple[str, ...]]:
    """For each active coin, largest first, its symbol and then the other tickers that an exchange may use."""
    tickers = {symbol: (symbol,) for symbol in ranked_ids()}
    other = Alias.objects.filter(kind=Alias.Kind.TICKER, coin__active=True).values_list("coin__symbol", "text")
    return tickers | {symbol: (symbol, *(text for owner, text in other if owner == symbol)) for symbol, _ in other}


def get_coin(symbol: str, *, field: str = "coin") -> Coin:
    return Coin.objects.get(pk__in=coin_ids([symbol], field=field).values())


def coin_specs() -> Mapping[int, CoinSpec]:
    """Active coins by id, as text readers take them."""
    coins = sql.rows("SELECT id, symbol, name FROM markets_coin WHERE active ORDER BY id")
    return _specs(tuple(coins), tuple(sql.rows(f"{_ALIASES} ORDER BY id")))


@lru_cache(maxsize=1)
def _specs(coins: tuple[tuple[Any, ...], ...], aliases: tuple[tuple[Any, ...], ...]) -> Mapping[int, CoinSpec]:
    texts = _by_coin_and_kind(aliases)
    return {
        pk: CoinSpec(symbol, name, *(tuple(texts[pk, kind]) for kind in ("name", "ticker", "not")))
        for pk, symbol, name in coins
    }


def list_coins(symbols: Sequence[str] | None = None, *, inactive: bool = False) -> list[CoinRow]:
    """The active coins, or those with exactly these symbols, in the order added."""
    coins = Coin.objects.all() if inactive else Coin.objects.filter(active=True)
    coins = coins if symbols is None else coins.filter(symbol__in=symbols)
    rows = list(coins.values_list("pk", "symbol", "name", "rank", "market_cap", "active"))
    aliases = sql.rows(f"{_ALIASES} WHERE {sql.among('coin_id')} ORDER BY id", [sql.integers(row[0] for row in rows)])
    texts = _by_coin_and_kind(aliases)
    return [
        CoinRow(
            symbol=symbol,
            name=name,
            aliases=texts[pk, "name"],
            tickers=texts[pk, "ticker"],
            not_phrases=texts[pk, "not"],
            rank=rank,
            market_cap=market_cap,
            active=active,
        )
        for pk, symbol, name, rank, market_cap, active in rows
    ]


def coin_page(
    *, coins: Sequence[str] | None, sort: str = "added", limit: int | None = None, offset: int = 0, field: str = "coins"
) -> tuple[list[CoinRow], int | None]:
    """These coins in the order asked, or all, and the offset of the next page if there is one."""
    if coins:
        symbols = list(coin_ids(coins, market=True, field=field))
        found = {row["symbol"]: row for row in list_coins(symbols)} | {MARKET: _MARKET_ROW}
        rows = [found[symbol] for symbol in symbols]
    else:
        rows = list_coins()
    if sort == "rank":
        rows.sort(key=lambda row: row["rank"] or math.inf)
    end = offset + (limit or len(rows))
    return rows[offset:end], end if end < len(rows) else None


def _by_coin_and_kind(aliases: Iterable[tuple[Any, ...]]) -> dict[tuple[int, str], list[str]]:
    texts = defaultdict(list)
    for pk, kind, text in aliases:
        texts[pk, kind].append(text)
    return texts


def all_ids() -> list[int]:
    """The market and every coin, active or not."""
    return [MARKET_ID, *(pk for (pk,) in sql.rows("SELECT id FROM markets_coin"))]
