from typing import Any

import strawberry

from apps.api import costs
from apps.api.graphql import kit
from apps.api.rest.indicators import IndicatorsQuery, IndicatorValuesQuery
from apps.core.errors import Invalid
from apps.markets.indicator_rows import IndicatorRow, IndicatorValueRow, indicator_rows, value_rows

_MOST_VALUES = 20_000


@strawberry.type
class Query:
    @kit.field(list[IndicatorRow], query=IndicatorsQuery, size=1000, cost=costs.INDICATORS)
    def indicators(self, **query: Any) -> Any:
        """The stored series other than prices, such as funding rates and transaction counts."""
        return indicator_rows(**query)

    @kit.field(list[IndicatorValueRow], query=IndicatorValuesQuery, size=_MOST_VALUES, cost=costs.INDICATORS)
    def indicator(self, name: str, **query: Any) -> Any:
        """An indicator's values, with the time at which each became usable. By default, all of them."""
        rows, following = value_rows(name, limit=_MOST_VALUES, **query)
        if following is not None:
            raise Invalid(f"That is over {_MOST_VALUES:,} values. Ask for fewer coins or days.", field="from")
        return rows
