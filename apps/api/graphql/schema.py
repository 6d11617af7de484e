from datetime import date, datetime
from typing import Any

import strawberry
from graphql import GraphQLError, get_named_type, get_nullable_type, is_object_type, is_scalar_type
from strawberry.extensions import MaxTokensLimiter, ParserCache, ValidationCache
from strawberry.schema.config import StrawberryConfig
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext
from strawberry.tools import merge_types

from apps.api.areas import modules
from apps.api.graphql import coin, pricing


class RowExecutor(StrawberryGraphQLCoreExecutionContext):
    """Copies plain values straight out of a list of dicts. Resolving them one by one takes twenty times as long."""

    def complete_list_value(self, return_type: Any, details: Any, info: Any, path: Any, result: Any, *rest: Any) -> Any:
        item = get_nullable_type(return_type.of_type)
        if is_object_type(item) and isinstance(result, list) and result and isinstance(result[0], dict):
            selected = self.collect_subfields(item, details).grouped_field_set
            columns = [(alias, _column(item.fields.get(same[0].node.name.value))) for alias, same in selected.items()]
            if all(name for _, name in columns):
                return [{alias: row.get(name) for alias, name in columns} for row in result]
        return super().complete_list_value(return_type, details, info, path, result, *rest)


def _column(field: Any) -> str | None:
    """The dict key behind a field, if it is a scalar with no resolver."""
    definition = field and field.extensions.get("strawberry-definition")
    plain = definition and not definition.base_resolver and is_scalar_type(get_named_type(field.type))
    return definition.python_name if plain else None


class Schema(strawberry.Schema):
    def process_errors(self, errors: list[GraphQLError], execution_context: Any = None) -> None:
        """The view logs the errors that are ours; a caller's mistakes are not worth a log line."""


def _member(source: Any, name: str) -> Any:
    return source.get(name) if isinstance(source, dict) else getattr(source, name)


def _merged(name: str, *first: type) -> type:
    return merge_types(
        name, (*first, *(getattr(module, name) for module in modules("graphql") if hasattr(module, name)))
    )


# Times stay as they are until the reply is encoded, so that they are spelt as in REST.
_TIMES: Any = {
    kind: strawberry.scalar(
        name=name, description="ISO 8601, in UTC", serialize=lambda value: value, parse_value=kind.fromisoformat
    )
    for kind, name in ((datetime, "DateTime"), (date, "Date"))
}

CONFIG = StrawberryConfig(default_resolver=_member, scalar_map=_TIMES)
schema = Schema(
    _merged("Query", coin.Query),
    _merged("Mutation"),
    _merged("Subscription"),
    config=CONFIG,
    extensions=[
        lambda: MaxTokensLimiter(pricing.MAX_TOKENS),
        pricing.Limits,
        lambda: ParserCache(maxsize=50),
        lambda: ValidationCache(maxsize=50),
    ],
    execution_context_class=RowExecutor,
)
