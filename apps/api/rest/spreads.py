from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from apps.api.rest.base import operation, results
from apps.api.rest.inputs import ListField, TableQuery
from apps.spreads.quotes import SpreadRow, spread_rows


class SpreadsQuery(TableQuery):
    coins = ListField(help_text="Symbols, such as `BTC,ETH`. By default, all.")
    min_net = serializers.FloatField(
        default=None, help_text="Only spreads that return at least this fraction after fees."
    )


class Spreads(APIView):
    @operation(query=SpreadsQuery, reply=results(SpreadRow))
    def get(self, request: Request, *, coins: list[str] | None, min_net: float | None) -> Any:
        """Buying on one exchange and selling on another, net of both taker fees, best first, from fresh quotes."""
        return {"results": spread_rows(coins=coins, min_net=min_net)}


urlpatterns = [path("spreads", Spreads.as_view())]
