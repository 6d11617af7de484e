"""The one way into REST, GraphQL and MCP: key, rate limit, size limit and reply cache."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse

from apps.accounts import keys, usage
from apps.api import problems, replies
from apps.api.allowance import WINDOW_SECONDS, Visit
from apps.core import counters

_CACHED_PATHS = {"/api/v1/sentiment", "/api/v1/prices", "/api/v1/coins", "/graphql"}


def wants_explorer(request: HttpRequest) -> bool:
    """A browser opening /graphql gets a page that holds no data."""
    return (
        request.method == "GET"
        and "query" not in request.META.get("QUERY_STRING", "")
        and "text/html" in request.headers.get("Accept", "")
    )


def needs_key(request: HttpRequest) -> bool:
    path = request.path_info.rstrip("/")
    return path.startswith("/api/v1/") or path == "/mcp" or (path == "/graphql" and not wants_explorer(request))


def count_request(caller: keys.Caller, *, is_new: bool = True) -> tuple[int, int]:
    """The requests that a limited key has made in this minute, and the seconds left of it."""
    used = reset = 0
    if caller.rate_limit is not None:
        used, reset = counters.count(f"key:{caller.id}", window=WINDOW_SECONDS, amount=int(is_new))
    if is_new:
        usage.record(caller.id, refused=used > (caller.rate_limit or 0))
    return used, reset


class Gate:
    """Middleware. A view finds `request.caller`, and may set `request.cacheable` on a reply that all keys may see."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self._next = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        path = request.path_info.rstrip("/")
        if path in ("/graphql", "/mcp") or path.startswith("/api/"):
            request.path_info = path
        if needs_key(request):
            try:
                response = self._admit(request)
            except (OperationalError, InterfaceError):
                response = problems.unavailable()
        else:
            response = self._next(request)
        if settings.DEMO:
            response["Cryptosent-Simulated"] = "true"
        return response

    def _admit(self, request: Any) -> HttpResponse:
        key = keys.bearer_token(request.META.get("HTTP_AUTHORIZATION", ""))
        caller = request.caller = keys.authenticate(key)
        if caller is None:
            detail = (
                "This key is unknown, expired or revoked." if key else "Send an API key as `Authorization: Bearer KEY`."
            )
            response = problems.problem(401, detail)
            response["WWW-Authenticate"] = "Bearer"
            return response
        visit = request.visit = getattr(request, "visit", None) or Visit()
        is_new, visit.counted = not visit.counted, True
        used, reset = count_request(caller, is_new=is_new)
        if caller.rate_limit is None:
            return self._answer(request)
        if is_new and used > caller.rate_limit:
            response = problems.problem(429, f"This key may make {caller.rate_limit} requests a minute.")
            response["Retry-After"] = reset
        else:
            response = self._answer(request)
        response["RateLimit-Limit"] = caller.rate_limit
        response["RateLimit-Remaining"] = max(caller.rate_limit - used, 0)
        response["RateLimit-Reset"] = reset
        if visit.left is not None:
            response["Work-Cost"], response["Work-Remaining"] = visit.cost, visit.left
        return response

    def _answer(self, request: Any) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH") or "0"
        if not length.isdecimal() or int(length) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            return problems.problem(413, f"A request may have {settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes.")
        if length == "0" and "HTTP_TRANSFER_ENCODING" in request.META:
            return problems.problem(411, "Send the body with a Content-Length.")
        key = replies.cache_key(request) if request.path_info in _CACHED_PATHS else None
        if key and (reply := replies.cached(key)):
            return reply.answer(request)

        request.cacheable = False
        response = self._next(request)
        if response.status_code >= 400 and "json" not in response.get("Content-Type", ""):
            details = {
                400: "The request, its path or its Host header is malformed.",
                404: "There is no such route. See /api/docs.",
            }
            return problems.problem(response.status_code, details.get(response.status_code, "The request failed."))
        if response.status_code != 200 or "no-store" in response.get("Cache-Control", ""):
            return response
        reply = replies.Reply(response)
        if key and request.cacheable:
            replies.keep(key, reply)
        return reply.answer(request)
