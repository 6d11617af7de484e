from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.views import APIView

from apps.api import costs
from apps.api.rest.base import next_link, operation, results
from apps.api.rest.inputs import EnumField, Input, ListField, TableQuery, TimeField
from apps.screener import selectors

_BOUNDS: Any = type(
    "Bounds",
    (Input,),
    {f"{end}_{column}": serializers.FloatField(default=None) for column in selectors.NUMBERS for end in ("min", "max")},
)


class ScreenerQuery(_BOUNDS, TableQuery):
    window = EnumField("Window", dict(zip(("HOUR", "DAY", "WEEK"), selectors.WINDOWS, strict=True)), default="24h")
    coins = ListField(help_text="Symbols, such as `BTC,ETH`. By default, all.")
    sort = serializers.ChoiceField(
        selectors.SORTS, default="-volume", help_text="A column; `-` puts the highest first."
    )
    limit = serializers.IntegerField(default=selectors.PAGE_SIZE, min_value=1, max_value=selectors.MAX_PAGE_SIZE)
    offset = serializers.IntegerField(default=0, min_value=0)
    as_of = TimeField(help_text="As it stood at this time, with the window ending then.")


class Screener(APIView):
    @operation(
        query=ScreenerQuery, reply=results(selectors.ScreenerRow, count=int, next=str | None), cost=costs.SCREENER
    )
    def get(self, request: Any, **query: Any) -> Any:
        """Every coin over a trailing window. `min_` and `max_` bound any column, inclusively."""
        rows, count = selectors.screen(**query)
        following = query["offset"] + query["limit"]
        return {
            "results": rows,
            "count": count,
            "next": next_link(request, offset=following) if following < count else None,
        }


urlpatterns = [path("screener", Screener.as_view())]
