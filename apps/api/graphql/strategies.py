from typing import Any

import strawberry

from apps.api import costs
from apps.api.graphql import kit
from apps.api.rest.strategies import StrategyQuery
from apps.forecasts.models import Strategy
from apps.forecasts.strategies import StrategyRow, strategy_rows


@strawberry.type
class Query:
    @kit.field(
        list[StrategyRow], query=StrategyQuery, size=lambda arguments: Strategy.objects.count(), cost=costs.STRATEGIES
    )
    def strategies(self, **query: Any) -> Any:
        """The strategies that admins have defined, each on paper and in a backtest. Only `strategy` has curves."""
        return strategy_rows(**query)

    @kit.field(StrategyRow | None, cost=costs.STRATEGY)
    def strategy(self, id: int) -> Any:
        """One strategy, with its daily equity and drawdown."""
        return strategy_rows(pk=id, curves=True)[0]
