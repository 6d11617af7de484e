"""Everything that can be called, found in the URL configuration and the two schemas."""

import re
from functools import cache
from typing import NamedTuple

from django.contrib.admindocs.views import extract_views_from_urlpatterns, simplify_regex
from django.urls import get_resolver
from drf_spectacular.generators import SchemaGenerator
from graphql import (
    get_named_type,
    get_nullable_type,
    is_enum_type,
    is_input_object_type,
    is_list_type,
    is_object_type,
    is_required_argument,
    is_required_input_field,
)

from apps.api.graphql.schema import schema

_DOCUMENT = {"published_at": "2024-02-05T01:00:00Z", "text": "Bitcoin soars"}
SAMPLES = {"slug": "security", "symbol": "BTC", "app_label": "auth", "source": "mine", "documents": [_DOCUMENT]}
SAMPLES |= {"term": "zorvane", "valence": 2, "name": "fear_greed"}
"""Values that lead somewhere, by the name of the parameter. Any other is 1."""


def address(route, **values):
    """A route such as /coins/<str:symbol> or /coins/{symbol}, filled in."""
    return re.sub(r"[<{](?:\w+:)?(\w+)[>}]", lambda match: str((SAMPLES | values).get(match[1], 1)), route)


def routes():
    """Each route's view."""
    return {
        simplify_regex(route): view for view, route, *_ in extract_views_from_urlpatterns(get_resolver().url_patterns)
    }


def rest_methods():
    """Each REST route and method, with the scope that it declares."""
    return [
        (route, method.upper(), getattr(view.view_class, method).scope)
        for route, view in routes().items()
        if route.startswith("/api/v1/")
        for method in ("get", "post", "put", "patch", "delete")
        if hasattr(view.view_class, method)
    ]


@cache
def openapi():
    return SchemaGenerator().get_schema(public=True)


class Call(NamedTuple):
    """A query of one GraphQL field, with all that it returns. Each argument is a variable."""

    name: str
    query: str
    variables: dict
    field: object


def graphql_calls():
    types = schema._schema.type_map
    frames = {
        "Query": "query%s { %s }",
        "Mutation": "mutation%s { %s }",
        "Coin": 'query%s { coin(symbol: "BTC") { %s } }',
    }
    for type_name, kind in types.items():
        for name, field in (
            kind.fields.items() if is_object_type(kind) and type_name[0] != "_" and type_name != "Subscription" else ()
        ):
            if field.extensions["strawberry-definition"].base_resolver:
                declared = ", ".join(f"${one}: {_optional(argument)}" for one, argument in field.args.items())
                passed = ", ".join(f"{one}: ${one}" for one in field.args)
                call = f"{name}{_bracketed(passed)} {_selection(field.type)}"
                needed = {one: sample(one, arg.type) for one, arg in field.args.items() if is_required_argument(arg)}
                yield Call(f"{type_name}.{name}", frames[type_name] % (_bracketed(declared), call), needed, field)


def sample(name, kind):
    kind = get_nullable_type(kind)
    if name in SAMPLES:
        return SAMPLES[name]
    if is_list_type(kind):
        return [sample("", kind.of_type)]
    if is_enum_type(kind):
        return next(iter(kind.values))
    if is_input_object_type(kind):
        fields = kind.fields.items()
        return {
            one: sample(one, field.type) for one, field in fields if is_required_input_field(field) or one in SAMPLES
        }
    return {"Int": 1, "Float": 1, "Boolean": True, "JSON": {}}.get(kind.name, "1")


def _optional(argument):
    return argument.type if is_required_argument(argument) else get_nullable_type(argument.type)


def _bracketed(text):
    return text and f"({text})"


def _selection(kind):
    if not is_object_type(kind := get_named_type(kind)):
        return ""
    plain = {
        name: one for name, one in kind.fields.items() if not one.extensions["strawberry-definition"].base_resolver
    }
    return "{ " + " ".join(f"{name} {_selection(field.type)}" for name, field in plain.items()) + " }"
