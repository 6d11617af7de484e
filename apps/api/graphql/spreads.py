from typing import Any

import strawberry

from apps.api.graphql import kit
from apps.spreads.quotes import SpreadRow, spread_rows

PAIRS, COINS = 6, 40  # for the cost: three exchanges make six ordered pairs


@strawberry.type
class Query:
    @kit.field(list[SpreadRow], size=lambda arguments: PAIRS * (len(arguments.get("coins") or ()) or COINS))
    def spreads(self, coins: list[str] | None = None, min_net: float | None = None) -> Any:
        """Buying on one exchange and selling on another, net of both taker fees, best first."""
        return spread_rows(coins=coins, min_net=min_net)


@strawberry.type
class CoinFields:
    @kit.field(list[SpreadRow], size=PAIRS)
    def spreads(self, info: strawberry.Info, min_net: float | None = None) -> Any:
        """This coin's spreads between exchanges, net of both taker fees, best first."""
        return kit.for_coin(self, info, min_net, lambda coins: spread_rows(coins=coins, min_net=min_net))
