"""Subscriptions, over a WebSocket at /graphql. The handler runs on the event loop, so it takes no queries."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, TypedDict

import strawberry

from apps.api.graphql import arguments, kit
from apps.api.rest.stream import SubscriptionQuery
from apps.forecasts.selectors import ForecastRow
from apps.sentiment.reading.series import SentimentRow
from apps.stories.documents import DocumentRow
from apps.stories.rows import StoryRow
from apps.stream.subscriptions import Subscription as Subscriber


class StreamEvent(TypedDict):
    """The field that `type` names is set. The first event's type is `open`: it has only an `id` to resume from."""

    id: str
    type: str
    document: DocumentRow | None
    story: StoryRow | None
    sentiment: SentimentRow | None
    forecast: ForecastRow | None


async def _stream(self: Any, info: strawberry.Info, **query: Any) -> AsyncGenerator[Any, None]:
    """New documents, stories, sentiment and forecasts. Pass an event's `id` as `after` to resume."""
    subscriber = await info.context.as_caller(lambda caller: Subscriber(caller, **query))
    yield {"id": str(subscriber.position), "type": "open"}
    async with aclosing(subscriber.follow()) as deliveries:
        async for delivery in deliveries:
            for position, event in delivery:
                yield {"id": position, "type": event.type, event.type: event.row}


@strawberry.type
class Subscription:
    stream = strawberry.subscription(
        arguments.taking(_stream, SubscriptionQuery, ()),
        graphql_type=kit.row_type(StreamEvent),
        description=_stream.__doc__,
    )
