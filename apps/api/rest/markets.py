from datetime import datetime
from typing import Any

from django.urls import path
from rest_framework.views import APIView

from apps.api.paging import first_page
from apps.api.rest.base import next_buckets, operation, results
from apps.api.rest.inputs import SeriesQuery, TimeField
from apps.markets.candles import PriceRow, price_rows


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


urlpatterns = [path("prices", Prices.as_view())]
