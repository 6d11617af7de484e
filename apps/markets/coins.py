"""Looking up coins."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypedDict

from apps.core import sql
from apps.core.errors import Invalid
from apps.markets.models import Alias, Coin
from apps.markets.unknown import describe_unknown
from ml.text.coins import CoinSpec

MARKET = "MARKET"
"""The symbol of the market-wide series, in which every document counts once. Its id is 0."""
MARKET_ID = 0

_MOST_LOOKED_UP = 200  # For more, reading every coin is as quick.


class CoinRow(TypedDict):
    symbol: str
    name: str
    aliases: list[str]


def coin_ids(symbols: Sequence[str] | None = None, *, market: bool = False, field: str = "coins") -> dict[str, int]:
    """Ids by symbol, in the order asked; all active coins if none is. `market` also admits MARKET.

    A coin may be asked for in any case and by any of its tickers.
    """
    if not symbols:
        return dict(sql.rows("SELECT symbol, id FROM markets_coin WHERE active ORDER BY id"))
    asked = list(dict.fromkeys(symbol.strip().upper() for symbol in symbols))
    known = _by_ticker(asked) | ({MARKET: (MARKET, MARKET_ID)} if market else {})
    if unknown := [ticker for ticker in asked if ticker not in known]:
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


def coin_specs() -> dict[int, CoinSpec]:
    """Active coins by id, as text readers take them."""
    texts: dict[tuple[int, str], tuple[str, ...]] = defaultdict(tuple)
    for pk, kind, text in sql.rows("SELECT coin_id, kind, text FROM markets_alias ORDER BY id"):
        texts[pk, kind] += (text,)
    return {
        pk: CoinSpec(symbol, name, texts[pk, "name"], texts[pk, "ticker"], texts[pk, "not"])
        for pk, symbol, name in sql.rows("SELECT id, symbol, name FROM markets_coin WHERE active ORDER BY id")
    }


def list_coins() -> list[CoinRow]:
    return [CoinRow(symbol=spec.symbol, name=spec.name, aliases=list(spec.aliases)) for spec in coin_specs().values()]


def all_ids() -> list[int]:
    """The market and every coin, active or not."""
    return [MARKET_ID, *(pk for (pk,) in sql.rows("SELECT id FROM markets_coin"))]
