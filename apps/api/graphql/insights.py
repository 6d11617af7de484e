from typing import Any

import strawberry

from apps.api import costs
from apps.api.graphql import kit
from apps.api.rest.insights import DriversQuery, TrendingQuery
from apps.insights import drivers, trending


@strawberry.type
class CoinFields:
    @kit.field(
        drivers.Drivers, query=DriversQuery, size=lambda arguments: 2 * arguments["limit"], cost=costs.DOCUMENT_SAMPLE
    )
    def drivers(self: Any, *, from_: Any, to: Any, **query: Any) -> Any:
        """The documents and terms that moved a period, by default the last 24 hours: `limit` on each side."""
        return drivers.drivers(coin=self.symbol, start=from_, end=to, **query)


@strawberry.type
class Query:
    @kit.field(trending.Trending, query=TrendingQuery, size=kit.limit, cost=costs.DOCUMENT_SAMPLE)
    def trending(self, *, from_: Any, to: Any, **query: Any) -> Any:
        """Coins and words that unusually many authors took up in a period, by default the last 24 hours."""
        return trending.trending(start=from_, end=to, **query)
