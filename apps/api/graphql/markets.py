from typing import Any

import strawberry

from apps.api.graphql import kit
from apps.api.rest.markets import PricesQuery
from apps.markets.candles import PriceRow, price_rows


@strawberry.type
class CoinFields:
    @kit.field(list[PriceRow], query=PricesQuery, without=["coins"], size=kit.bucket_count, cacheable=True)
    def prices(self, info: strawberry.Info, **query: Any) -> Any:
        """Candles. A period without one is left out."""
        if query["as_of"]:
            info.context.cacheable = False
        return kit.for_coin(self, info, lambda coins: price_rows(coins=coins, **query))
