from typing import Any

import strawberry

from apps.accounts import managing
from apps.accounts.models import Scope
from apps.api.graphql import kit
from apps.api.rest.keys import KeyQuery, NewKey


@strawberry.type
class Query:
    @kit.field(list[managing.KeyRow], query=KeyQuery, size=kit.limit, scope=Scope.ADMIN)
    def keys(self, **query: Any) -> Any:
        """API keys, newest first, revoked and expired ones included."""
        return managing.key_rows(**query)


@strawberry.type
class Mutation:
    @kit.field(managing.KeyRow, query=NewKey, scope=Scope.ADMIN)
    def create_key(self, info: strawberry.Info, **body: Any) -> Any:
        """Make a key. Ask for its `key` now."""
        return managing.create(info.context.caller, **body)

    @kit.field(bool, scope=Scope.ADMIN)
    def revoke_key(self, info: strawberry.Info, id: int) -> Any:
        """Revoke a key. False if it was revoked already."""
        return managing.revoke(id, by=f"key {info.context.caller.name}")
