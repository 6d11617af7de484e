"""Building GraphQL fields from the selectors' own row types."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import is_dataclass
from functools import cache, reduce
from operator import or_
from types import UnionType
from typing import Annotated, Any, Literal, NotRequired, Union, get_args, get_origin, get_type_hints, is_typeddict

import strawberry
from strawberry.extensions import FieldExtension
from strawberry.scalars import JSON
from strawberry.types.nodes import SelectedField
from strawberry.utils.str_converters import to_snake_case

from apps.accounts.models import Scope
from apps.api import costs
from apps.api.graphql import arguments
from apps.api.rest.inputs import Input
from apps.core import clock
from apps.core.errors import Invalid
from apps.core.request_checks import NO_NUL

Size = Callable[[Mapping[str, Any]], int]


@cache
def row_type(shape: Any) -> Any:
    """The GraphQL type of a TypedDict, named as it is less "Row". Resolvers return the dicts themselves."""
    hints = {name: _annotation(hint) for name, hint in get_type_hints(shape, include_extras=True).items()}
    name = shape.__name__.removesuffix("Row")
    return strawberry.type(type(name, (), {"__annotations__": hints}), description=shape.__doc__)


def _annotation(hint: Any) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if is_typeddict(hint):
        return row_type(hint)
    if origin is Annotated:
        return _annotation(arguments[0])
    if origin is NotRequired:
        return _annotation(arguments[0]) | None
    if origin is Literal:
        return type(arguments[0])
    if origin is list:
        return list[_annotation(arguments[0])]  # type: ignore[misc]
    if origin in (Union, UnionType):
        return reduce(or_, map(_annotation, arguments))
    return JSON if origin is dict or hint in (dict, Any) else hint


def field(
    returns: Any,
    *,
    query: type[Input] | None = None,
    without: Sequence[str] = (),
    size: Size | int | None = None,
    cost: costs.Cost = costs.READ,
    cacheable: bool = False,
    scope: str = Scope.READ,
) -> Callable[[Callable[..., Any]], Any]:
    """Decorate a resolver that returns `returns`, in which TypedDicts stand for their GraphQL types.

    `query` is the REST operation's, whose fields but those `without` become arguments.
    `size` is how many objects it gives at most, for the query's cost: a number, or a function of the arguments by
    their GraphQL names. `cost` is that of one call. `cacheable` is for results that depend on coins,
    candles and the series alone.
    """

    def decorate(resolver: Callable[..., Any]) -> Any:
        return strawberry.field(
            arguments.taking(resolver, query, without) if query else resolver,
            graphql_type=_annotation(returns),
            description=resolver.__doc__,
            metadata={"size": size, "cost": cost, "cacheable": cacheable, "scope": scope},
            extensions=[_RefuseNul()],
        )

    return decorate


class _RefuseNul(FieldExtension):
    """As in REST, only documents and texts to score may hold it."""

    def resolve(self, next_: Callable[..., Any], source: Any, info: strawberry.Info, /, **given: Any) -> Any:  # type: ignore[override]
        for name, value in given.items():
            if name not in ("documents", "texts") and _holds_nul(value):
                raise Invalid(NO_NUL, field=name.rstrip("_"))
        return next_(source, info, **given)


def _holds_nul(value: Any) -> bool:
    if isinstance(value, str):
        return "\0" in value
    inner = vars(value).values() if is_dataclass(value) else value if isinstance(value, list) else ()
    return any(map(_holds_nul, inner))


def bucket_count(given: Mapping[str, Any]) -> int:
    """A `size` for fields with from, to and interval."""
    start, end = (given.get(name) and clock.parse_time(given[name], field=name) for name in ("from", "to"))
    return len(clock.bucket_starts(start, end, interval=arguments.plain(given.get("interval")) or "1d"))


def limit(given: Mapping[str, Any]) -> int:
    """A `size` for fields with a limit."""
    return given["limit"]


def selected(info: strawberry.Info) -> frozenset[str]:
    """The Python names of the fields asked of this field's rows, directly or through fragments."""
    names, waiting = set(), [one for field in info.selected_fields for one in field.selections]
    while waiting:
        if isinstance(selection := waiting.pop(), SelectedField):
            names.add(to_snake_case(selection.name))
        else:
            waiting += selection.selections
    return frozenset(names)


def for_coin(coin: Any, info: strawberry.Info, load: Callable[[Sequence[str]], Sequence[Any]]) -> list[Any]:
    """This coin's rows, out of one `load` for all the coins listed beside it."""
    loaded = info.context.loaded
    # By identity, as hashing a thousand symbols for each of them would cost more than the load.
    key = (arguments.place(info), id(coin.siblings))
    if key not in loaded:
        by_coin: dict[str, list[Any]] = {symbol: [] for symbol in coin.siblings}
        for row in load(coin.siblings):
            by_coin[row["coin"]].append(row)
        loaded[key] = by_coin, coin.siblings  # held, so that its id is not used again
    return loaded[key][0][coin.symbol]
