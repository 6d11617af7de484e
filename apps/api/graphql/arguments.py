"""GraphQL arguments made from REST's input classes, so that names, defaults, limits and checks are stated once."""

from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from functools import cache
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import strawberry
from rest_framework import serializers
from strawberry.utils.str_converters import to_camel_case

from apps.api.problems import field_problems
from apps.api.rest.inputs import EnumField, Input, ListField
from apps.core.errors import Invalid

_SCALARS = {serializers.IntegerField: int, serializers.FloatField: float, serializers.BooleanField: bool}


def taking(resolver: Callable[..., Any], query: type[Input], without: Sequence[str]) -> Callable[..., Any]:
    """The resolver with the query's fields as arguments. It gets them checked, as a REST view does."""
    declared = {name: field for name, field in query._declared_fields.items() if name not in ("format", *without)}
    # Its own arguments, such as an id, are those before any `*`.
    own = {name: one for name, one in signature(resolver).parameters.items() if one.kind is one.POSITIONAL_OR_KEYWORD}
    passed = [name for name in own if name not in ("self", "info")]

    def resolve(self: Any, info: strawberry.Info, **sent: Any) -> Any:
        first = [self, *[info] * ("info" in own), *(sent.pop(name) for name in passed)]
        # Under a list of coins a field is resolved once for each, but checked once.
        loaded, key = info.context.loaded, ("arguments", place(info))
        if key not in loaded:
            valid = _checked(query, sent)
            loaded[key] = {name: valid[name] for name in valid.keys() - {"format", *without}}
        return resolver(*first, **loaded[key])

    parameters = [*signature(resolve).parameters.values()][:2] + [own[name] for name in passed]
    resolve.__signature__ = Signature([*parameters, *map(_parameter, declared, declared.values())])  # type: ignore[attr-defined]
    resolve.__doc__ = resolver.__doc__
    return resolve


def place(info: strawberry.Info) -> tuple[int, ...]:
    """Where the field being resolved is written in the query, which fixes its arguments and selection."""
    return tuple(map(id, info._raw_info.field_nodes))


def input_type(name: str, shape: type[Input], description: str) -> Any:
    """An input object whose fields may all be left out. `given` reads one."""
    fields: dict[str, Any] = shape._declared_fields
    members = {
        key: strawberry.field(default=strawberry.UNSET, description=one.help_text) for key, one in fields.items()
    }
    members["__annotations__"] = {key: _type(one) | None for key, one in fields.items()}
    return strawberry.input(type(name, (), members), description=description)


def given(options: Any) -> dict[str, Any]:
    return {
        name: plain(value)
        for name, value in (vars(options) if options else {}).items()
        if value is not strawberry.UNSET
    }


def plain(value: Any) -> Any:
    return value.value if isinstance(value, Enum) else value


def _checked(query: type[Input], arguments: Mapping[str, Any]) -> dict[str, Any]:
    serializer = query(data={name.rstrip("_"): plain(value) for name, value in arguments.items() if value is not None})
    if not serializer.is_valid():
        problem = next(field_problems(serializer.errors))
        raise Invalid(problem["message"], field=to_camel_case(problem["field"]))
    return dict(serializer.validated_data)


def _parameter(name: str, field: Any) -> Parameter:
    kind, default = _type(field), field.default
    if default is serializers.empty:
        default = Parameter.empty
    elif default is None:
        kind |= None
    elif isinstance(field, EnumField):
        default = kind(default)
    argument = strawberry.argument(name=to_camel_case(name.rstrip("_")), description=field.help_text)
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, argument])


def _type(field: Any) -> Any:
    if isinstance(field, ListField):
        return list[str]
    if isinstance(field, serializers.ListField):
        return list[_type(field.child)]  # type: ignore[misc]
    if isinstance(field, EnumField):
        return _enum(field.enum_name, tuple(field.members.items()))
    return next((scalar for kind, scalar in _SCALARS.items() if isinstance(field, kind)), str)


@cache
def _enum(name: str, members: tuple[tuple[str, str], ...]) -> Any:
    return strawberry.enum(Enum(name, members))  # type: ignore[call-overload]
