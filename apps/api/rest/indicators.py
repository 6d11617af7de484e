from datetime import datetime
from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.views import APIView

from apps.api import costs
from apps.api.paging import MAX_ROWS
from apps.api.rest.base import next_link, operation, results
from apps.api.rest.inputs import EnumField, ListField, RangeQuery, TableQuery, TimeField
from apps.core import clock
from apps.core.errors import Invalid
from apps.markets.indicator_rows import IndicatorRow, IndicatorValueRow, indicator_rows, value_rows

_COINS = "Symbols, such as `BTC,ETH`; `MARKET` is for series about the whole market. By default, all."


class IndicatorsQuery(TableQuery):
    coins = ListField(help_text=_COINS)


class Indicators(APIView):
    @operation(query=IndicatorsQuery, cost=costs.INDICATORS, reply=results(IndicatorRow))
    def get(self, request: Request, *, coins: list[str] | None) -> Any:
        """The stored series other than prices, such as funding rates and transaction counts."""
        return {"results": indicator_rows(coins=coins)}


class IndicatorValuesQuery(RangeQuery):
    coins = ListField(help_text=_COINS)
    as_of = TimeField(help_text="The values as they stood at this time.")
    vintage = EnumField(
        "IndicatorVintage", ["latest", "first"], default="latest", help_text="`first` leaves out corrections."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        start, end, vintage = attrs.pop("from_"), attrs.pop("to"), attrs.pop("vintage")
        if start and end and start > end:
            raise Invalid("`from` must not be later than `to`.", field="from")
        return attrs | {"start": start, "end": end, "first": vintage == "first"}


class IndicatorValues(APIView):
    @extend_schema(operation_id="indicator_retrieve")
    @operation(query=IndicatorValuesQuery, cost=costs.INDICATORS, reply=results(IndicatorValueRow, next=str | None))
    def get(self, request: Request, *, name: str, end: datetime | None, **query: Any) -> Any:
        """An indicator's values, with the time at which each became usable. By default, all of them."""
        rows, following = value_rows(name, end=end, limit=MAX_ROWS, **query)
        fixed = {"to": end.isoformat()} if end else {}
        link = None if following is None else next_link(request, from_=clock.from_epoch(following).isoformat(), **fixed)
        return {"results": rows, "next": link}


urlpatterns = [path("indicators", Indicators.as_view()), path("indicators/<str:name>", IndicatorValues.as_view())]
