from datetime import datetime
from typing import Any

from django.urls import path
from rest_framework.request import Request
from rest_framework.views import APIView

from apps.api.paging import first_page
from apps.api.rest.base import next_buckets, operation, results
from apps.api.rest.inputs import SeriesQuery, TableQuery, TimeField
from apps.markets.candles import PriceRow, price_rows
from apps.markets.coins import CoinRow, list_coins


class Coins(APIView):
    @operation(query=TableQuery, reply=results(CoinRow), cacheable=True)
    def get(self, request: Request) -> Any:
        """The coins that are looked for in texts."""
        return {"results": list_coins()}


class PricesQuery(SeriesQuery):
    as_of = TimeField(help_text="The candles as they stood at this time.")


class Prices(APIView):
    @operation(query=PricesQuery, reply=results(PriceRow, next=str | None))
    def get(self, request: Any, *, coins: list[str] | None, starts: range, as_of: datetime | None) -> Any:
        """Candles. A period without one is left out."""
        page, following = first_page(starts, coins)
        request._request.cacheable = as_of is None
        return {
            "results": price_rows(coins=coins, starts=page, as_of=as_of),
            "next": next_buckets(request, starts, following),
        }


urlpatterns = [path("coins", Coins.as_view()), path("prices", Prices.as_view())]
