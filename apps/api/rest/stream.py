import time
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from django.core.handlers.asgi import ASGIRequest
from django.http import HttpResponse, StreamingHttpResponse
from django.urls import path
from rest_framework import serializers
from rest_framework.views import APIView

from apps.api.rest.base import operation
from apps.api.rest.formats import to_json
from apps.api.rest.inputs import Input, ListField
from apps.stream import events
from apps.stream.subscriptions import Delivery, Ended, Subscription

EVENT_STREAM = "text/event-stream"
_QUIET_SECONDS = 10
# Without the charset, `requests` reads text as Latin-1.
_HEADERS = {"Content-Type": f"{EVENT_STREAM}; charset=utf-8", "Cache-Control": "no-store", "X-Accel-Buffering": "no"}


class SubscriptionQuery(Input):
    coins = ListField(help_text="Symbols, such as `BTC,ETH`; `MARKET` has every document and story. By default, all.")
    types = ListField(help_text=f"Out of {', '.join(events.TYPES)}. By default, all.")
    interval = serializers.ChoiceField(events.INTERVALS, default="1h", help_text="Of `sentiment` rows.")
    after = serializers.CharField(
        default=None, help_text="The id of the last event read. `Last-Event-ID` wins over it."
    )


class StreamQuery(SubscriptionQuery):
    follow = serializers.BooleanField(default=True, help_text="With `false`, the reply ends after what is waiting.")


class Stream(APIView):
    @operation(query=StreamQuery, reply=EVENT_STREAM)
    def get(self, request: Any, *, follow: bool, after: str | None, **query: Any) -> Any:
        """Server-sent events: `event` is the type, `data` the same row as elsewhere, and `id` resumes after it."""
        subscription = Subscription(request.auth, after=request.headers.get("Last-Event-ID") or after, **query)
        if follow and isinstance(request._request, ASGIRequest):
            return StreamingHttpResponse(_follow(subscription), headers=_HEADERS)
        return HttpResponse(_frames(subscription.missed()) + _bookmark(subscription), headers=_HEADERS)


async def _follow(subscription: Subscription) -> AsyncIterator[bytes]:
    yield b"retry: 1000\n" + _bookmark(subscription)
    sent_at = time.monotonic()
    try:
        async with aclosing(subscription.follow()) as deliveries:
            async for delivery in deliveries:
                if delivery or time.monotonic() - sent_at > _QUIET_SECONDS:
                    yield _frames(delivery) or _bookmark(subscription)
                    sent_at = time.monotonic()
    except Ended as reason:
        yield b"event: end\ndata: %b\n\n" % to_json({"detail": str(reason)})


def _frames(delivery: Delivery) -> bytes:
    for _, event in delivery:
        event.encoded = event.encoded or b"event: %b\ndata: %b\n\n" % (event.type.encode(), to_json(event.row))
    return b"".join([b"id: %b\n%b" % (position.encode(), event.encoded) for position, event in delivery])


def _bookmark(subscription: Subscription) -> bytes:
    """An id with no data is no event. It lets a client resume though nothing has come, and keeps proxies awake."""
    return f"id: {subscription.position}\n\n".encode()


urlpatterns = [path("stream", Stream.as_view())]
