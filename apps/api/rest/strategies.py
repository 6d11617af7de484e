from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.views import APIView

from apps.api import costs
from apps.api.rest.base import operation, results
from apps.api.rest.inputs import ListField, TableQuery
from apps.forecasts.strategies import StrategyRow, strategy_rows


class StrategyQuery(TableQuery):
    coins = ListField(help_text="Symbols, such as `BTC,ETH`. By default, all.")


class Strategies(APIView):
    @extend_schema(operation_id="strategies_list")
    @operation(query=StrategyQuery, cost=costs.STRATEGIES, reply=results(StrategyRow))
    def get(self, request: Request, *, coins: list[str] | None) -> Any:
        """The strategies that admins have defined, each on paper and in a backtest, beside buy-and-hold."""
        return {"results": strategy_rows(coins=coins)}


class OneStrategy(APIView):
    @operation(cost=costs.STRATEGY, reply=StrategyRow)
    def get(self, request: Request, *, id: int) -> Any:
        """One strategy, with its daily equity and drawdown."""
        return strategy_rows(pk=id, curves=True)[0]


urlpatterns = [path("strategies", Strategies.as_view()), path("strategies/<int:id>", OneStrategy.as_view())]
