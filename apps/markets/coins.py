"""Looking up coins."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypedDict

from apps.core import sql
from apps.core.errors import Invalid
from apps.markets.models import Coin
from ml.text.coins import CoinSpec

MARKET = "MARKET"
"""The symbol of the market-wide series, in which every document counts once. Its id is 0."""
MARKET_ID = 0


class CoinRow(TypedDict):
    symbol: str
    name: str
    aliases: list[str]


def coin_ids(symbols: Sequence[str] | None = None, *, market: bool = False, field: str = "coins") -> dict[str, int]:
    """Ids by upper-case symbol, in the order asked; all active coins if none is. `market` also admits MARKET."""
    known: dict[str, int] = dict(sql.rows("SELECT symbol, id FROM markets_coin WHERE active ORDER BY id"))
    if not symbols:
        return known
    if market:
        known[MARKET] = MARKET_ID
    try:
        return {symbol: known[symbol] for symbol in (symbol.strip().upper() for symbol in symbols)}
    except KeyError as error:
        raise Invalid(f"Unknown coin {error.args[0][:40]!r}. Admins can add coins.", field=field) from None


def get_coin(symbol: str, *, field: str = "coin") -> Coin:
    return Coin.objects.get(pk__in=coin_ids([symbol], field=field).values())


def coin_specs() -> dict[int, CoinSpec]:
    """Active coins by id, as text readers take them."""
    aliases = defaultdict(list)
    for coin_id, alias in sql.rows("SELECT coin_id, text FROM markets_alias ORDER BY id"):
        aliases[coin_id].append(alias)
    coins = sql.rows("SELECT id, symbol, name FROM markets_coin WHERE active ORDER BY id")
    return {coin_id: CoinSpec(symbol, name, tuple(aliases[coin_id])) for coin_id, symbol, name in coins}


def list_coins() -> list[CoinRow]:
    return [CoinRow(symbol=spec.symbol, name=spec.name, aliases=list(spec.aliases)) for spec in coin_specs().values()]


def all_ids() -> list[int]:
    """The market and every coin, active or not."""
    return [MARKET_ID, *(pk for (pk,) in sql.rows("SELECT id FROM markets_coin"))]
