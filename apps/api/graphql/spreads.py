from typing import Any

import strawberry

from apps.api.graphql import kit
from apps.api.rest.spreads import SpreadsQuery
from apps.spreads.quotes import SpreadRow, spread_rows

PAIRS, COINS = 6, 40  # for the cost: three exchanges make six ordered pairs


@strawberry.type
class Query:
    @kit.field(
        list[SpreadRow], query=SpreadsQuery, size=lambda arguments: PAIRS * (len(arguments.get("coins") or ()) or COINS)
    )
    def spreads(self, **query: Any) -> Any:
        """Buying on one exchange and selling on another, net of both taker fees, best first."""
        return spread_rows(**query)


@strawberry.type
class CoinFields:
    @kit.field(list[SpreadRow], query=SpreadsQuery, without=["coins"], size=PAIRS)
    def spreads(self, info: strawberry.Info, **query: Any) -> Any:
        """This coin's spreads between exchanges, net of both taker fees, best first."""
        return kit.for_coin(self, info, lambda coins: spread_rows(coins=coins, **query))
