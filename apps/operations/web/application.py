"""The ASGI application: the event loop does all the waiting, and Django's synchronous stack runs in a few threads.

Django's own handler would start a thread, and so open a database connection, for every request.
"""

import asyncio
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, partial
from io import BytesIO
from typing import IO, Any, cast

from django.conf import settings
from django.core import signals
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.db import InterfaceError, OperationalError, close_old_connections
from django.http import HttpResponse, HttpResponseBase

from apps.accounts.throttle import client_address
from apps.api import problems
from apps.api.allowance import Abandoned, Heavy, Visit
from apps.api.gate import needs_key
from apps.core.request_checks import TOO_LARGE
from apps.operations.web import transfer
from apps.operations.web.pools import Pool
from apps.operations.web.transfer import Message, Receive, Send
from apps.stream.hub import hub


class Request(ASGIRequest):
    # Django would decode by any codec that a request names. Some fail, and some give half a surrogate pair.
    encoding = property(lambda self: None, lambda self, value: None)
    visit: Visit


class Application(ASGIHandler):
    request_class = Request

    def __init__(self) -> None:
        self.load_middleware(is_async=False)
        heavy, pages = max(1, settings.THREADS // 4), settings.THREADS * 3 // 8
        quick = settings.THREADS - heavy - pages
        self._heavy = Pool("heavy", threads=heavy, each=1)
        self._pages = Pool("pages", threads=pages, each=max(1, pages - 1))
        self._quick = Pool("quick", threads=quick, each=max(1, quick - 1))

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:  # type: ignore[override]
        with suppress(Abandoned, RequestAborted, TimeoutError):
            if scope["type"] == "http":
                await self._serve(scope, receive, transfer.impatient(send))
            elif scope["path"].rstrip("/") == "/graphql":
                await self._subscriptions(scope, receive, transfer.impatient(send))
            else:
                await send({"type": "websocket.close"})

    @cached_property
    def _subscriptions(self) -> Any:
        from apps.api.graphql.websocket import Subscriptions

        return Subscriptions(lambda client, function: self._quick.run(client, _with_database, function))

    async def _serve(self, scope: Message, receive: Receive, send: Send) -> None:
        response: Any
        head, response = self.create_request(scope, BytesIO())
        if head is not None:
            try:
                response = await self._answer(head, receive)
            except TimeoutError:
                response = problems.problem(408, "The request's body came too slowly.")
            except (OperationalError, InterfaceError):
                response = problems.unavailable()
        if response.streaming:
            _end_streams_on_signal()
            await transfer.unless_gone(self.send_response(response, send), receive)
        else:
            await self.send_response(response, send)

    async def _answer(self, head: Any, receive: Receive) -> HttpResponseBase:
        is_api = needs_key(head)
        pool = self._quick if is_api or head.path == "/healthz" else self._pages
        client = head.META.get("HTTP_AUTHORIZATION") if is_api else client_address(head)
        stated = head.META.get("CONTENT_LENGTH", "")
        length = int(stated) if stated.isdecimal() else 0
        if length > transfer.IN_MEMORY and length > await pool.run(client, _with_database, transfer.largest_body, head):
            if not is_api:
                return HttpResponse(TOO_LARGE, "text/plain; charset=utf-8", 413)
            length = 0  # the gate refuses it by its headers
        with await transfer.read_body(receive, length) as body:
            visit = Visit(may_be_heavy=False)
            with suppress(Heavy):
                return await pool.run(client, self._respond, head.scope, body, visit)
            visit.may_be_heavy = True
            watcher = asyncio.create_task(transfer.until_gone(receive))
            watcher.add_done_callback(lambda _: visit.abandoned.set())
            try:
                return await self._heavy.run(client, self._respond, head.scope, body, visit)
            finally:
                watcher.cancel()

    def _respond(self, scope: Message, body: IO[bytes], visit: Visit) -> HttpResponseBase:
        visit.check_wanted()
        signals.request_started.send(sender=type(self), scope=scope)
        body.seek(0)
        request = Request(scope, cast(IO[bytes], _KeptOpen(body)))
        request.visit = visit
        response: Any = self.get_response(request)
        try:
            if response.streaming and not response.is_async:  # a static file
                return HttpResponse(b"".join(response), status=response.status_code, headers=response.headers)
            return response
        finally:
            response.close()


class _KeptOpen:
    """A body that outlasts its request, which closes it even where it will be read again."""

    def __init__(self, body: IO[bytes]) -> None:
        self.read, self.readline, self.close = body.read, body.readline, lambda: None


def _with_database(function: Callable[..., Any], *arguments: Any) -> Any:
    close_old_connections()
    return function(*arguments)


@cache
def _end_streams_on_signal() -> None:
    """The server waits for open replies before it stops, and a stream has no end of its own."""

    def end_streams(stop_server: Any, *arguments: Any) -> None:
        hub.is_closing = True
        stop_server(*arguments)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, partial(end_streams, signal.getsignal(number)))
