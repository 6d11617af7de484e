from typing import Any

import strawberry

from apps.accounts.models import Scope
from apps.api import costs
from apps.api.graphql import kit
from apps.api.graphql.arguments import given, input_type
from apps.api.rest import coin_list as rest
from apps.markets import editing
from apps.markets.coins import CoinRow

CoinOptions: Any = input_type("CoinOptions", rest.CoinOptions, "What is left out stays as it is; null empties it.")


class CoinDetailsRow(CoinRow):
    """A coin as it now stands."""


def _changes(options: Any) -> dict[str, Any]:
    empty: dict[str, Any] = {"aliases": [], "tickers": [], "not_phrases": [], "rank": None, "active": True}
    return {name: empty[name] if value is None else value for name, value in given(options).items()}


@strawberry.type
class Mutation:
    @kit.field(CoinDetailsRow, scope=Scope.ADMIN, cost=costs.COIN_EDIT)
    def add_coin(self, symbol: str, name: str, options: CoinOptions | None = None) -> Any:
        """Add a coin. Stored documents are read again for it."""
        return editing.add_coin(symbol=symbol, name=name, **_changes(options))

    @kit.field(CoinDetailsRow, scope=Scope.ADMIN, cost=costs.COIN_EDIT)
    def change_coin(self, symbol: str, name: str | None = None, options: CoinOptions | None = None) -> Any:
        """Change a coin, or switch it on or off. Its symbol never changes."""
        return editing.change_coin(symbol, **_changes(options), **({} if name is None else {"name": name}))
