from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.views import APIView

from apps.accounts.models import Scope
from apps.api import costs
from apps.api.rest.base import next_link, operation, results
from apps.api.rest.inputs import EnumField, Input, ListField, TableQuery
from apps.markets import editing
from apps.markets.coins import ORDERS, CoinRow, coin_page


def _texts(help_text: str) -> serializers.ListField:
    child = serializers.CharField(max_length=editing.MAX_NAME_LENGTH)
    return serializers.ListField(child=child, max_length=editing.MAX_ALIASES, required=False, help_text=help_text)


class CoinQuery(TableQuery):
    coins = ListField(help_text="Symbols, such as `BTC,ETH`. By default, all.")
    sort = EnumField("CoinOrder", ORDERS, default="added", help_text="`rank` puts the largest first.")
    limit = serializers.IntegerField(
        default=None, min_value=1, max_value=editing.MAX_COINS, help_text="By default, all."
    )
    offset = serializers.IntegerField(default=0, min_value=0, max_value=editing.MAX_COINS)


class CoinOptions(Input):
    aliases = _texts("Other names, in any language.")
    tickers = _texts("Former or new tickers, by which it can be asked for and is looked up at exchanges.")
    not_phrases = _texts("Phrases that hold one of its names and mean something else.")
    rank = serializers.IntegerField(required=False, allow_null=True, min_value=1, max_value=editing.MAX_RANK)
    active = serializers.BooleanField(required=False, help_text="An inactive coin is not looked for, or served.")


class CoinChange(CoinOptions):
    name = serializers.CharField(required=False, max_length=editing.MAX_NAME_LENGTH)


class NewCoin(CoinOptions):
    symbol = serializers.CharField(max_length=20)
    name = serializers.CharField(max_length=editing.MAX_NAME_LENGTH)


_NEW = {"symbol": "ZRBX", "name": "Zorbex Network", "not_phrases": ["Zorbex Airlines"]}


class Coins(APIView):
    @operation(query=CoinQuery, reply=results(CoinRow, next=str | None), cacheable=True, cost=costs.COIN_LIST)
    def get(self, request: Any, **query: Any) -> Any:
        """The coins that are looked for in texts: all of them, unless a `limit` is given."""
        rows, following = coin_page(**query)
        return {"results": rows, "next": following and next_link(request, offset=following)}

    @operation(body=NewCoin, reply=CoinRow, status=201, scope=Scope.ADMIN, cost=costs.COIN_EDIT, example=_NEW)
    def post(self, request: Any, **body: Any) -> Any:
        """Add a coin. Stored documents are read again for it."""
        return editing.add_coin(**body)


class OneCoin(APIView):
    @operation(body=CoinChange, reply=CoinRow, scope=Scope.ADMIN, cost=costs.COIN_EDIT, example={"tickers": ["ZORB"]})
    def patch(self, request: Any, *, symbol: str, **body: Any) -> Any:
        """Change a coin, or switch it on or off. A list replaces the stored one. Its symbol never changes."""
        return editing.change_coin(symbol, **body)


urlpatterns = [path("coins", Coins.as_view()), path("coins/<str:symbol>", OneCoin.as_view())]
