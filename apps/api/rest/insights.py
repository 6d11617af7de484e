from datetime import datetime
from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.views import APIView

from apps.api import costs
from apps.api.rest.base import operation
from apps.api.rest.inputs import Input, ListField, TimeField
from apps.documents.records import KINDS
from apps.insights import drivers, trending


class PeriodQuery(Input):
    from_ = TimeField(help_text="Inclusive, and widened to a whole hour. By default, 24 hours before `to`.")
    to = TimeField(help_text="Exclusive, and widened to a whole hour. By default, now.")
    kinds = ListField(help_text=f"Source kinds, out of {', '.join(KINDS)}. By default, all.")


class DriversQuery(PeriodQuery):
    limit = serializers.IntegerField(
        default=drivers.LIMIT, min_value=1, max_value=drivers.MAX_LIMIT, help_text="Documents and terms on each side."
    )


class Drivers(APIView):
    @operation(query=DriversQuery, cost=costs.DOCUMENT_SAMPLE, reply=drivers.Drivers)
    def get(self, request: Any, *, symbol: str, from_: datetime | None, to: datetime | None, **options: Any) -> Any:
        """The documents and terms that moved a period. Each list and its remainder add up to the period's mean."""
        return drivers.drivers(coin=symbol, start=from_, end=to, **options)


class TrendingQuery(PeriodQuery):
    limit = serializers.IntegerField(default=trending.LIMIT, min_value=1, max_value=trending.MAX_LIMIT)


class Trending(APIView):
    @operation(query=TrendingQuery, cost=costs.DOCUMENT_SAMPLE, reply=trending.Trending)
    def get(self, request: Any, *, from_: datetime | None, to: datetime | None, **options: Any) -> Any:
        """Coins and words that unusually many authors took up, against the four weeks before."""
        return trending.trending(start=from_, end=to, **options)


urlpatterns = [path("coins/<str:symbol>/drivers", Drivers.as_view()), path("trending", Trending.as_view())]
