from typing import Any

import strawberry

from apps.accounts.models import Scope
from apps.api.graphql import kit
from apps.api.rest.imports import ImportQuery
from apps.imports import listing, undoing


@strawberry.type
class Query:
    @kit.field(list[listing.ImportRow], query=ImportQuery, size=kit.limit, scope=Scope.ADMIN)
    def imports(self, **query: Any) -> Any:
        """File imports of documents, prices and indicators, newest first."""
        return listing.list_imports(**query)


@strawberry.type
class Mutation:
    @kit.field(bool, scope=Scope.ADMIN)
    def undo_import(self, id: int) -> Any:
        """Undo an import. A large one is `undoing` for a while; the series follow within seconds of `undone`."""
        undoing.undo(id)
        return True
