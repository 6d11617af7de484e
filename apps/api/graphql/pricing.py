"""Measuring a query before it is validated or run: depth, aliases, cost and the scopes it needs."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from graphql import (
    DocumentNode,
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    GraphQLError,
    GraphQLField,
    GraphQLSchema,
    OperationDefinitionNode,
    get_argument_values,
    get_named_type,
    get_nullable_type,
    get_operation_ast,
    get_variable_values,
    is_list_type,
)
from strawberry.extensions import SchemaExtension

from apps.api import allowance, costs
from apps.core.errors import Invalid, Refusal

MAX_TOKENS = 5_000
MAX_FIELDS = 400
MAX_DEPTH = 8
MAX_ALIASES = 50
MAX_COST = 1_000_000
UNSIZED_LIST = 10
_INTROSPECTION_DEPTH = 20


class Price(NamedTuple):
    cost: int = 0
    depth: int = 0
    aliases: int = 0
    fields: int = 0
    shared: int = 0  # More cost, which a list pays once and not for each item.

    def beside(self, other: "Price") -> "Price":
        return Price(
            self.cost + other.cost,
            max(self.depth, other.depth),
            self.aliases + other.aliases,
            self.fields + other.fields,
            self.shared + other.shared,
        )


class Pricer:
    """Tolerates a query that is not valid: validation comes after, since its own cost grows with the query's size."""

    def __init__(self, schema: GraphQLSchema, document: DocumentNode) -> None:
        self._schema = schema
        self._fragments = {d.name.value: d for d in document.definitions if isinstance(d, FragmentDefinitionNode)}
        self._priced: dict[str, Price] = {}
        self._variables: Any = None
        self.scopes: set[str] = set()
        self.cacheable = True

    def operation(self, operation: OperationDefinitionNode, variables: dict[str, Any]) -> Price:
        coerced = get_variable_values(self._schema, operation.variable_definitions or (), variables, max_errors=1)
        self._variables = None if isinstance(coerced, list) else coerced
        return self._selections(operation, self._schema.get_root_type(operation.operation))

    def _selections(self, node: Any, parent: Any, *, counted: bool = False) -> Price:
        price = Price()
        for selection in node.selection_set.selections if node.selection_set else ():
            if isinstance(selection, FieldNode):
                price = price.beside(self._field(selection, parent, counted))
            elif isinstance(selection, FragmentSpreadNode):
                price = price.beside(self._fragment(selection.name.value, parent, counted))
            else:
                price = price.beside(self._selections(selection, parent, counted=counted))
        return price

    def _fragment(self, name: str, parent: Any, counted: bool) -> Price:
        key = f"{name} on {parent} {counted}"
        if key not in self._priced and name in self._fragments:
            self._priced[key] = Price()
            self._priced[key] = self._selections(self._fragments[name], parent, counted=counted)
        return self._priced.get(key, Price())

    def _field(self, node: FieldNode, parent: Any, counted: bool) -> Price:
        """`counted` says that the parent's size already stands for the list inside it, as with a page."""
        field = self._schema.get_field(parent, node.name.value) if hasattr(parent, "fields") else None
        facts = getattr(field and field.extensions.get("strawberry-definition"), "metadata", None) or {}
        is_list = field is not None and is_list_type(get_nullable_type(field.type))
        size = UNSIZED_LIST if is_list and node.selection_set and not counted else 1
        own_cost = 0
        if field and facts:
            own_cost = self._size(facts["cost"], field, node) or 0
            self.scopes.add(facts["scope"])
            self.cacheable &= facts["cacheable"]
            size = self._size(facts["size"], field, node) or size
        wraps_list = bool(facts.get("size")) and not is_list
        inner = self._selections(node, field and get_named_type(field.type), counted=wraps_list)
        depth = inner.depth + 1
        if node.name.value in ("__schema", "__type"):
            depth -= _INTROSPECTION_DEPTH - MAX_DEPTH
        shared = 0
        if getattr(parent, "name", None) == "Coin" and facts.get("cost") == costs.READ:
            own_cost, shared = costs.BATCHED, own_cost
        cost = own_cost + inner.shared + size * max(inner.cost, 1)
        return Price(cost, depth, inner.aliases + bool(node.alias), inner.fields + 1, shared)

    def _size(self, size: Any, field: GraphQLField, node: FieldNode) -> int | None:
        if not callable(size):
            return size
        # Bad arguments are reported by validation or by the resolver, which then returns nothing.
        with suppress(GraphQLError, Refusal):
            return max(1, size(get_argument_values(field, node, self._variables)))
        return 1


def _written_fields(node: Any) -> int:
    selections = node.selection_set.selections if getattr(node, "selection_set", None) else ()
    return sum(1 + _written_fields(selection) for selection in selections)


class Limits(SchemaExtension):
    def on_validate(self) -> Iterator[None]:
        run: Any = self.execution_context
        document = run.graphql_document
        _check("number of fields", sum(map(_written_fields, document.definitions)), MAX_FIELDS)
        if operation := get_operation_ast(document, run.operation_name):
            pricer = Pricer(run.schema._schema, document)
            price = pricer.operation(operation, run.variables or {})
            _check("depth", price.depth, MAX_DEPTH)
            _check("number of aliases", price.aliases, MAX_ALIASES)
            _check("number of fields", price.fields, MAX_FIELDS)
            _check("cost", price.cost, MAX_COST)
            for scope in pricer.scopes:
                run.context.caller.require(scope)
            allowance.charge(run.context.request, price.cost)
            run.context.cacheable = pricer.cacheable
        yield


def _check(what: str, amount: int, limit: int) -> None:
    if amount > limit:
        raise Invalid(f"The query's {what} is {amount:,}; the limit is {limit:,}.")
