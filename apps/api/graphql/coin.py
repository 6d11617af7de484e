"""The Coin type, to which each area adds its own fields.

Such a field loads its rows with `kit.for_coin` and is priced once for a whole list of coins, unless it states a `cost`.
"""

from collections.abc import Mapping
from typing import Any

import strawberry

from apps.api.areas import modules
from apps.api.graphql import kit
from apps.api.rest.coin_list import CoinQuery
from apps.markets.coins import CoinRow, coin_ids, coin_page
from apps.markets.editing import MAX_COINS

_PARTS: Any = [module.CoinFields for module in modules("graphql") if hasattr(module, "CoinFields")]


@strawberry.type
class Coin(*_PARTS):  # type: ignore[misc]
    symbol: str
    name: str
    aliases: list[str]
    tickers: list[str]
    not_phrases: list[str]
    rank: int | None
    market_cap: float | None
    active: bool
    siblings: strawberry.Private[tuple[str, ...]]


def _coins(rows: list[CoinRow]) -> list[Coin]:
    siblings = tuple(row["symbol"] for row in rows)
    return [Coin(**row, siblings=siblings) for row in rows]


def _count(given: Mapping[str, Any]) -> int:
    return min(len(given.get("symbols") or coin_ids()), given.get("limit") or MAX_COINS)


@strawberry.type
class Query:
    @kit.field(Coin | None, cacheable=True)
    def coin(self, symbol: str) -> Any:
        """One coin. MARKET has the market-wide sentiment."""
        return _coins(coin_page(coins=[symbol], field="symbol")[0])[0]

    @kit.field(list[Coin], query=CoinQuery, without=["coins"], size=_count, cacheable=True)
    def coins(self, symbols: list[str] | None = None, **query: Any) -> Any:
        """These coins, or all."""
        return _coins(coin_page(coins=symbols, field="symbols", **query)[0])
