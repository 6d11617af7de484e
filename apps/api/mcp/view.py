"""The Model Context Protocol at /mcp. The gate has checked the key; the SDK answers each request afresh."""

from typing import Any

from asgiref.sync import async_to_sync
from django.http import HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from apps.api import problems
from apps.api.allowance import Heavy

MAX_MESSAGE = 500_000


@csrf_exempt
@require_POST
def mcp(request: Any) -> HttpResponse:
    if len(request.body) > MAX_MESSAGE:
        return problems.problem(413, f"A message may have {MAX_MESSAGE:,} bytes.")
    # A tool's cost shows only once the SDK has called it, which is too late to change threads.
    if not request.visit.may_be_heavy:
        raise Heavy
    return async_to_sync(_answer)(request)


async def _answer(request: Any) -> HttpResponse:
    # The SDK takes a second and 30 MB to load, which only its users should pay.
    from mcp.server.transport_security import TransportSecuritySettings

    from apps.api.mcp import tools

    # Django has checked the host, and a page from another origin has no key.
    security = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    application = tools.server.streamable_http_app(json_response=True, stateless_http=True, transport_security=security)
    headers = [(name.lower().encode("latin-1"), value.encode("latin-1")) for name, value in request.headers.items()]
    scope = {"type": "http", "method": "POST", "path": "/mcp", "query_string": b"", "headers": headers}
    unread, response = [{"type": "http.request", "body": request.body}], HttpResponse()

    async def receive() -> Any:
        return unread.pop() if unread else {"type": "http.disconnect"}

    async def send(message: Any) -> None:
        response.status_code = message.get("status", response.status_code)
        for name, value in message.get("headers", ()):
            response[name.decode()] = value
        response.write(message.get("body", b""))

    tools.outer_request.set(request)
    async with application.router.lifespan_context(application):
        await application(scope, receive, send)
    return response
