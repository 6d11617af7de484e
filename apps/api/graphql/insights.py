from typing import Any

import strawberry

from apps.api.graphql import kit
from apps.api.graphql.kit import From, To
from apps.insights import drivers, trending

_COST = 25_000
"""These read thousands of documents, however few values they return."""


@strawberry.type
class CoinFields:
    @kit.field(drivers.Drivers, size=lambda arguments: 2 * arguments["limit"], cost=_COST)
    def drivers(
        self: Any, from_: From = None, to: To = None, kinds: list[str] | None = None, limit: int = drivers.LIMIT
    ) -> Any:
        """The documents and terms that moved a period, by default the last 24 hours: `limit` on each side."""
        start, end = kit.time(from_, "from"), kit.time(to, "to")
        return drivers.drivers(coin=self.symbol, start=start, end=end, kinds=kinds, limit=limit)


@strawberry.type
class Query:
    @kit.field(trending.Trending, size=lambda arguments: arguments["limit"], cost=_COST)
    def trending(
        self, from_: From = None, to: To = None, kinds: list[str] | None = None, limit: int = trending.LIMIT
    ) -> Any:
        """Coins and words that unusually many authors took up in a period, by default the last 24 hours."""
        return trending.trending(start=kit.time(from_, "from"), end=kit.time(to, "to"), kinds=kinds, limit=limit)
