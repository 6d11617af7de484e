"""The WebSocket at /graphql. The key is in `Authorization`, as a header or in the payload of `connection_init`."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

import strawberry
from graphql import GraphQLError
from strawberry.asgi import GraphQL
from strawberry.exceptions import ConnectionRejectionError
from strawberry.extensions import MaskErrors, MaxAliasesLimiter, MaxTokensLimiter

from apps.accounts import keys
from apps.accounts.keys import Caller
from apps.api import gate
from apps.api.graphql import pricing
from apps.api.graphql.schema import CONFIG, Schema
from apps.api.graphql.stream import Subscription
from apps.api.rest.formats import to_json
from apps.core.errors import Forbidden, Refusal, TooFrequent

InThread = Callable[[str, Callable[[], Any]], Awaitable[Any]]
"""Runs a function, for some client, on a thread that may use the database."""


@dataclass
class Context:
    in_thread: InThread
    authorization: str
    connection_params: dict[str, Any] = field(default_factory=dict)

    @property
    def loaded(self) -> dict[Any, Any]:
        """Nothing is kept, since a connection outlives its operations."""
        return {}

    async def as_caller(self, function: Callable[[Caller], Any]) -> Any:
        """Check the key, count a request, and call the function."""

        def admitted() -> Any:
            if (caller := keys.authenticate(keys.bearer_token(self.authorization))) is None:
                raise Forbidden("This key is unknown, expired or revoked.")
            used, reset = gate.count_request(caller)
            if caller.rate_limit is not None and used > caller.rate_limit:
                raise TooFrequent(f"This key may make {caller.rate_limit} requests a minute.", wait=reset)
            return function(caller)

        return await self.in_thread(self.authorization, admitted)


@strawberry.type
class Query:
    hint: str = strawberry.field(resolver=lambda: "Send queries and mutations by POST.")


def _is_ours(error: GraphQLError) -> bool:
    return error.original_error is not None and not isinstance(error.original_error, Refusal | GraphQLError)


class Subscriptions(GraphQL[Context, None]):
    def __init__(self, in_thread: InThread) -> None:
        limits: Any = [lambda: MaxTokensLimiter(pricing.MAX_FIELDS), lambda: MaxAliasesLimiter(pricing.MAX_ALIASES)]
        schema = Schema(Query, None, Subscription, config=CONFIG, extensions=[*limits, lambda: MaskErrors(_is_ours)])
        super().__init__(schema, connection_init_wait_timeout=timedelta(seconds=10))
        self._in_thread = in_thread

    async def get_context(self, request: Any, response: Any) -> Context:
        return Context(self._in_thread, request.headers.get("Authorization", ""))

    async def on_ws_connect(self, context: Context) -> Any:
        given = {name.lower(): value for name, value in (context.connection_params or {}).items()}
        context.authorization = str(given.get("authorization", context.authorization))
        try:
            await context.as_caller(lambda _: None)
        except Refusal:
            raise ConnectionRejectionError from None
        return strawberry.UNSET

    def encode_json(self, data: object) -> str:
        return to_json(data, mark=False).decode()
