from collections.abc import Mapping
from typing import Any

import strawberry

from apps.api.graphql import kit
from apps.api.rest.events import EventSeriesQuery
from apps.insights.events import TYPES, EventRow, event_rows


def _row_count(given: Mapping[str, Any]) -> int:
    return kit.bucket_count(given) * len(given.get("events") or TYPES)


@strawberry.type
class CoinFields:
    @kit.field(list[EventRow], query=EventSeriesQuery, without=["coins"], size=_row_count)
    def events(self, info: strawberry.Info, *, vintage: str, **query: Any) -> Any:
        """Documents and new stories of each type of event: every bucket in the range."""
        return kit.for_coin(self, info, lambda coins: event_rows(coins=coins, first=vintage == "first", **query))
