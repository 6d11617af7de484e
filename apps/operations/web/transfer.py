"""Reading a request's body and sending its reply. Neither holds a thread, so a slow client costs only its socket."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from importlib import import_module
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.conf import settings
from django.contrib.auth import get_user
from django.core.exceptions import RequestAborted

from apps.accounts import keys
from apps.api.gate import needs_key
from apps.core.request_checks import MAX_FORM
from apps.uploads.size_limit import MAX_UPLOAD

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Any], Awaitable[None]]

IN_MEMORY = 2**16
PATIENCE_SECONDS = 30
SLOWEST_BYTES_A_SECOND = 10_000


def largest_body(request: Any) -> int:
    """What this sender may send. It reads the database, and is asked before any of a large body is stored."""
    if needs_key(request):
        return (
            settings.DATA_UPLOAD_MAX_MEMORY_SIZE
            if keys.authenticate(keys.bearer_token(request.META.get("HTTP_AUTHORIZATION", "")))
            else 0
        )
    session_key = request.COOKIES.get(settings.SESSION_COOKIE_NAME, "").replace("\0", "")
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(session_key)
    return MAX_UPLOAD + IN_MEMORY if get_user(request).is_staff else MAX_FORM


async def read_body(receive: Receive, length: int) -> IO[bytes]:
    """Raises TimeoutError for a sender that stalls or drips."""
    body = SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115  (the caller closes it)
    try:
        async with asyncio.timeout(PATIENCE_SECONDS + length / SLOWEST_BYTES_A_SECOND):
            while body.tell() < length:
                message = await asyncio.wait_for(receive(), PATIENCE_SECONDS)
                body.write(message.get("body", b""))
                if body.tell() < length and not message.get("more_body"):
                    raise RequestAborted
    except BaseException:
        body.close()
        raise
    return body


async def until_gone(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def unless_gone(work: Coroutine[Any, Any, None], receive: Receive) -> None:
    """Do the work, and cancel it if the client leaves."""
    tasks = [asyncio.create_task(work), asyncio.create_task(until_gone(receive))]
    try:
        for done in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
            done.result()
    finally:
        for task in tasks:
            task.cancel()


def impatient(send: Send) -> Send:
    """A `send` that raises TimeoutError for a client that has stopped reading."""

    async def send_in_time(message: Message) -> None:
        async with asyncio.timeout(PATIENCE_SECONDS):
            await send(message)

    return send_in_time
