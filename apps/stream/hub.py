"""One reader of the logs for all of a process's subscribers.

It hangs what is new on a chain, which each subscriber follows at its own pace, so none can hold up another.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.db import Error, close_old_connections

from apps.accounts.models import ApiKey, live
from apps.stream import events, positions
from apps.stream.events import Event
from apps.stream.positions import Position

logger = logging.getLogger(__name__)
Result = TypeVar("Result")

POLL_SECONDS, KEY_SECONDS, HEARTBEAT_SECONDS = 0.05, 1.0, 15.0


@dataclass
class Link:
    """The events of some topics between two positions."""

    start: Position
    end: Position
    topics: frozenset[str]
    events: list[Event]
    dead_keys: set[int]
    made_at: float = field(default_factory=time.monotonic)
    following: "asyncio.Future[Link]" = field(default_factory=asyncio.Future)


class Hub:
    def __init__(self) -> None:
        self.members: dict[object, tuple[int, frozenset[str]]] = {}
        """Each subscriber's key and topics."""
        self.is_closing = False
        self._next: asyncio.Future[Link] | None = None
        self._polling = ThreadPoolExecutor(1, "stream")
        self._resuming = ThreadPoolExecutor(1, "resume")

    def join(self, member: object, key: int, topics: frozenset[str]) -> "asyncio.Future[Link]":
        """Gives the next link. The member is to delete itself from `members` when it leaves."""
        self.members[member] = key, topics
        if self._next is None:
            self._next = asyncio.Future()
            self._task = asyncio.create_task(self._follow())
        return self._next

    async def read(self, start: Position, end: Position, topics: frozenset[str]) -> tuple[list[Event], Position]:
        """For a subscriber that is behind. These take turns on a thread of their own."""
        return await _in_thread(self._resuming, events.between, start, end, topics)

    async def _follow(self) -> None:
        position, sent_at, checked_at = None, 0.0, 0.0
        while self.members and self._next:
            now, topics = time.monotonic(), frozenset().union(*(topics for _, topics in self.members.values()))
            keys = {key for key, _ in self.members.values()} if now - checked_at >= KEY_SECONDS else set()
            checked_at = now if keys else checked_at
            try:
                start, found, position, dead = await _in_thread(self._polling, _poll, position, topics, keys)
            except Exception as error:
                logger.error("The stream could not read its logs: %s", error, exc_info=not isinstance(error, Error))
                await asyncio.sleep(1)
                continue
            if start != position or dead or self.is_closing or now - sent_at >= HEARTBEAT_SECONDS:
                link, waited_on, sent_at = Link(start, position, topics, found, dead), self._next, now
                self._next = link.following
                waited_on.set_result(link)
            await asyncio.sleep(POLL_SECONDS)
        self._next = None


def _poll(
    start: Position | None, topics: frozenset[str], keys: set[int]
) -> tuple[Position, list[Event], Position, set[int]]:
    end = positions.newest()
    dead = keys - set(ApiKey.objects.filter(live(), pk__in=keys).values_list("pk", flat=True)) if keys else set()
    return start or end, *events.between(start or end, end, topics), dead


async def _in_thread(thread: ThreadPoolExecutor, function: Callable[..., Result], *arguments: Any) -> Result:
    def run() -> Result:
        try:
            return function(*arguments)
        except Error:
            close_old_connections()
            raise

    return await asyncio.get_running_loop().run_in_executor(thread, run)


hub = Hub()
