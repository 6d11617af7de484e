from typing import Any

import strawberry

from apps.api import costs
from apps.api.graphql import kit
from apps.api.rest.screener import ScreenerQuery
from apps.screener import selectors


@strawberry.type
class Query:
    @kit.field(list[selectors.ScreenerRow], query=ScreenerQuery, size=kit.limit, cost=costs.SCREENER)
    def screener(self, **query: Any) -> Any:
        """Every coin over a trailing window. `min` and `max` arguments bound any column, inclusively."""
        return selectors.screen(**query)[0]
