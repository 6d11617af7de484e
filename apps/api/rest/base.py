"""What every REST operation shares: scope, validation, CSV, and its entry in the OpenAPI schema."""

import io
from collections.abc import Callable
from functools import wraps
from types import NoneType
from typing import Annotated, Any, TypedDict, get_args, get_origin, get_type_hints, is_typeddict

from django.http import HttpResponse, HttpResponseBase
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import OpenApiExample, OpenApiResponse, extend_schema
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from apps.accounts.models import Scope
from apps.api import allowance, costs, problems
from apps.api.costs import Cost
from apps.api.openapi import components
from apps.api.paging import row_count
from apps.api.rest.formats import to_json
from apps.api.rest.inputs import Input, ListField
from apps.core import clock
from apps.core.errors import Invalid
from apps.tables.writing import write_csv


class KeyAuthentication(BaseAuthentication):
    """The gate has checked the key; this hands it on as `request.auth`."""

    def authenticate(self, request: Request) -> tuple[None, Any]:
        return None, request._request.caller  # type: ignore[attr-defined]


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = KeyAuthentication
    name = "key"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


def results(row: Any, **more: Any) -> Any:
    """The type of a reply `{"results": [row, ...]}`, with more members such as `next=str | None`."""
    return TypedDict(components.UNNAMED, {"results": list[row], **more})  # type: ignore[operator]


def operation(
    *,
    reply: Any,
    query: type[Input] = Input,
    body: type[Input] | None = None,
    example: Any = None,
    scope: str = Scope.READ,
    status: int = 200,
    cacheable: bool = False,
    cost: Cost = costs.READ,
) -> Callable[[Callable[..., Any]], Callable[..., HttpResponseBase]]:
    """Decorate a view's method. It gets the valid query and body as keywords, and returns data of type `reply`.

    A string as `reply` is the content type of a response that the method makes itself.
    `example` is a body that works. `cacheable` is for replies that depend on coins, candles and the series alone.
    `cost` is as in GraphQL: that of the call, to which the values returned are added.
    """
    responses: dict[Any, Any] = {status: None}
    if isinstance(reply, str):
        responses = {(status, reply): _described(str if reply.startswith("text/") else bytes, "Success")}
    elif reply is not None:
        responses = {(status, "application/json"): _described(reply, "Success")}
    if "format" in query._declared_fields:
        responses[status, "text/csv"] = _described(str, "Success")
    for code in ("4XX", "503"):
        responses[code, problems.CONTENT_TYPE] = _described(problems.Problem, "What is wrong, and in which field")

    width = _width(reply)

    def decorate(method: Callable[..., Any]) -> Callable[..., HttpResponseBase]:
        @extend_schema(
            parameters=[query] if query._declared_fields else [],
            request=body,
            responses=responses,
            description=f"{method.__doc__ or ''}\n\nNeeds the `{scope}` scope.".strip(),
            examples=[OpenApiExample("Example", example, request_only=True)] if example else None,
        )
        @wraps(method)
        def view(self: Any, request: Any, **path: Any) -> HttpResponseBase:
            request.auth.require(scope)
            arguments = _valid(query, _parameters(request, query)) | (_valid(body, request.data) if body else {})
            as_csv = arguments.pop("format", None) == "csv"
            allowance.charge(request._request, costs.of(cost, arguments) + row_count(arguments) * width)
            request._request.cacheable = cacheable
            data = method(self, request, **path, **arguments)
            if isinstance(data, HttpResponseBase):
                return data
            if data is None:
                return HttpResponse(status=status)
            response = (
                _csv(data["results"], reply) if as_csv else HttpResponse(to_json(data), "application/json", status)
            )
            if data.get("next"):
                response["Link"] = f'<{data["next"]}>; rel="next"'
            return response

        view.scope = scope  # type: ignore[attr-defined]
        return view

    return decorate


def next_link(request: Request, **changes: Any) -> str:
    """This request's address with some parameters changed."""
    query = request.query_params.copy()
    for name, value in changes.items():
        query[name.rstrip("_")] = value
    return request.build_absolute_uri(f"{request.path}?{query.urlencode(safe=',:')}")


def next_buckets(request: Request, starts: range, following: int | None) -> str | None:
    """The link to a series' next page. It fixes both ends, which may have been relative."""
    if following is None:
        return None
    low, high = (f"{clock.from_epoch(at):%Y-%m-%dT%H:%M:%SZ}" for at in (following, starts[-1] + starts.step))
    return next_link(request, from_=low, to=high)


def _described(hint: Any, description: str) -> OpenApiResponse:
    return OpenApiResponse(components.schema_of(hint), description)


def _width(reply: Any) -> int:
    """The number of values in a row of the reply."""
    rows = get_type_hints(reply).get("results") if is_typeddict(reply) else None
    return len(getattr(get_args(rows)[0], "__annotations__", ())) if rows else 1


def _parameters(request: Request, query: type[Input]) -> dict[str, str]:
    found = {}
    for name, values in request.query_params.lists():
        if len(values) > 1 and not isinstance(query._declared_fields.get(name), ListField):
            raise Invalid("Give this parameter once.", field=name[:100])
        found[name] = ",".join(values)
    return found


def _valid(shape: type[Input], data: Any) -> dict[str, Any]:
    if not isinstance(data, dict):
        raise Invalid("The body must be a JSON object.")
    serializer = shape(data=data)
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


def _csv(rows: list[dict[str, Any]], reply: Any) -> HttpResponse:
    rows = [_flat(row) if any(isinstance(value, dict) for value in row.values()) else row for row in rows]
    (row_type,) = get_args(get_type_hints(reply)["results"])
    known = list(_flat(_blank(row_type)))
    found = dict.fromkeys(name for row in rows for name in row) or known
    # An object has its columns even where it is null.
    parts = ([own for own in known if own.startswith(f"{name}.")] or [name] for name in found)
    header = list(dict.fromkeys(name for part in parts for name in part))
    text = io.StringIO()
    write_csv(text, header, (map(row.get, header) for row in rows))
    return HttpResponse(text.getvalue(), "text/csv; charset=utf-8")


def _blank(hint: Any) -> Any:
    """A row without values, so that an empty table has a full one's header. A mapping is annotated with its keys."""
    if NoneType in get_args(hint):
        return _blank(get_args(hint)[0])
    if is_typeddict(hint):
        return {name: _blank(field) for name, field in get_type_hints(hint, include_extras=True).items()}
    return dict.fromkeys(hint.__metadata__) if get_origin(hint) is Annotated else None


def _flat(row: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested objects become columns such as `skill.range`."""
    flat: dict[str, Any] = {}
    for name, value in row.items():
        flat |= _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {f"{prefix}{name}": value}
    return flat
