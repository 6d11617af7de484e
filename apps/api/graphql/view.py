import logging
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods
from graphql import GraphQLError
from strawberry.exceptions import MissingQueryError
from strawberry.schema.exceptions import CannotGetOperationTypeError, InvalidOperationTypeError
from strawberry.types.graphql import OperationType

from apps.accounts.keys import Caller
from apps.api import problems
from apps.api.gate import wants_explorer
from apps.api.graphql.schema import schema
from apps.api.rest.formats import from_json, to_json
from apps.core.errors import Invalid, Refusal, TooFrequent

logger = logging.getLogger(__name__)
MAX_QUERY_LENGTH = 50_000
MAX_LISTED = 20_000


@dataclass
class Context:
    caller: Caller
    request: Any = None
    cacheable: bool = False
    loaded: dict[Any, Any] = field(default_factory=dict)


@csrf_exempt
@require_http_methods(["GET", "POST"])
def graphql(request: Any) -> HttpResponse:
    if wants_explorer(request):
        return render(request, "api/explorer.html", {"schema": schema.as_str()})
    context = Context(request.caller, request)
    allowed = {OperationType.QUERY, OperationType.MUTATION} if request.method == "POST" else {OperationType.QUERY}
    try:
        query, variables, name = _read(request)
        result = schema.execute_sync(query, variables, context, operation_name=name, allowed_operation_types=allowed)
    except Refusal as error:
        return problems.problem(error.status, str(error))
    except (MissingQueryError, CannotGetOperationTypeError, InvalidOperationTypeError):
        return problems.problem(
            400, "Send a query that holds the operation named. Mutations need POST, and subscriptions a WebSocket."
        )
    reply: dict[str, Any] = {"data": result.data}
    if result.errors:
        if any(isinstance(error.original_error, OperationalError | InterfaceError) for error in result.errors):
            return problems.unavailable()
        if isinstance(over := result.errors[0].original_error, TooFrequent) and not request.visit.cost:
            return problems.handle_exception(over)  # type: ignore[return-value]
        reply["errors"] = [_shown(error) for error in result.errors]
    if settings.DEMO:
        reply["extensions"] = {"simulated": True}
    request.cacheable = context.cacheable and not result.errors
    return HttpResponse(to_json(reply, mark=False), "application/json")


def _read(request: Any) -> tuple[str, dict[str, Any] | None, str | None]:
    if request.method == "POST":
        body = from_json(request.body)
    else:
        variables = request.GET.get("variables") or "null"
        body = request.GET.dict() | {"variables": from_json(variables.encode())}
    if not isinstance(body, dict) or not isinstance(body.get("query"), str):
        raise Invalid('Send a JSON object with a "query".')
    if len(body["query"]) > MAX_QUERY_LENGTH:
        raise Invalid(f"A query may have {MAX_QUERY_LENGTH:,} characters. Send long texts as variables.")
    if not isinstance(body.get("variables"), dict | None) or not isinstance(body.get("operationName"), str | None):
        raise Invalid('"variables" must be an object, and "operationName" a string.')
    if _listed(body.get("variables") or {}) > MAX_LISTED:
        raise Invalid(f"The lists in the variables may have {MAX_LISTED:,} items together.")
    return body["query"], body.get("variables"), body.get("operationName") or None


def _listed(variables: dict[str, Any]) -> int:
    """Each item is checked against its type, slowly, before a resolver can see that there are too many."""
    values = (one for value in variables.values() for one in (value.values() if isinstance(value, dict) else [value]))
    return sum(len(value) for value in values if isinstance(value, list))


def _shown(error: GraphQLError) -> dict[str, Any]:
    cause, shown = error.original_error, dict[str, Any](error.formatted)
    if isinstance(cause, Refusal):
        shown["extensions"] = {"status": cause.status, "field": cause.field}
    elif isinstance(cause, RecursionError):
        shown["message"] = "The query is nested past the depth limit."
    elif cause and not isinstance(cause, GraphQLError) and (error.path or not error.nodes):
        logger.error("GraphQL failed", exc_info=cause)
        shown |= {"message": "The request failed.", "extensions": {"status": 500}}
    return shown
