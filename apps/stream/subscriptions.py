"""One client's view of the stream."""

import asyncio
import threading
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence
from weakref import WeakSet

from apps.accounts.keys import Caller
from apps.core.errors import Invalid, Refusal, TooFrequent
from apps.markets.coins import coin_ids
from apps.stream import events, positions
from apps.stream.events import Event
from apps.stream.hub import hub
from apps.stream.positions import Position

MOST_OF_A_KEY, MOST_OF_AN_UNLIMITED_KEY = 20, 2_000
LONGEST_LAG_SECONDS = 30

Delivery = list[tuple[str, Event]]
"""Events, each with the id from which to resume after it."""

_open: defaultdict[int, WeakSet["Subscription"]] = defaultdict(WeakSet)
_lock = threading.Lock()


class Ended(Refusal):
    """The server ends a stream that has begun."""


class Subscription:
    def __init__(
        self,
        caller: Caller,
        *,
        coins: Sequence[str] | None,
        types: Sequence[str] | None,
        interval: str,
        after: str | None,
    ) -> None:
        """It reads the database, so it is made in a thread."""
        asked = {name.lower() for name in types or events.TYPES}
        if not asked <= set(events.TYPES):
            raise Invalid(f"Choose from: {', '.join(events.TYPES)}.", field="types")
        self._key = caller.id
        self._topics = frozenset(interval if name == events.SENTIMENT else name for name in asked)
        self._coins = frozenset(coin_ids(coins, market=True)) if coins else None
        self._opened_at = positions.newest()
        self.position = positions.resuming(after, "after") if after else self._opened_at
        most = MOST_OF_AN_UNLIMITED_KEY if caller.rate_limit is None else MOST_OF_A_KEY
        with _lock:
            if len(_open[caller.id]) >= most:
                raise TooFrequent(f"This key may have {most:,} streams open.", wait=5)
            _open[caller.id].add(self)

    def missed(self) -> Delivery:
        """What is waiting, or the first thousand or so of it, for a client that polls."""
        self._close()
        delivery: Delivery = []
        while not delivery and not self.position.reaches(self._opened_at):
            delivery = list(self._take(*events.between(self.position, self._opened_at, self._topics)))
        return delivery

    async def follow(self) -> AsyncGenerator[Delivery, None]:
        """An empty delivery says that `position` has moved, or that nothing has happened for a while."""
        try:
            async for delivery in self._catch_up(self._opened_at):
                yield delivery
            upcoming = hub.join(self, self._key, self._topics)
            while True:
                # All subscribers wait on the one future, so one that leaves must not cancel it.
                link = await asyncio.shield(upcoming)
                if self._key in link.dead_keys:
                    raise Ended("This key was revoked or has expired.")
                if hub.is_closing:
                    raise Ended("The server is stopping. Resume from the last id.")
                if time.monotonic() - link.made_at > LONGEST_LAG_SECONDS:
                    raise Ended("This subscriber fell behind. Resume from the last id.")
                has_all = self._topics <= link.topics
                async for delivery in self._catch_up(link.start if has_all else link.end):
                    yield delivery
                yield list(self._take(link.events, link.end))
                upcoming = link.following
        finally:
            hub.members.pop(self, None)
            self._close()

    async def _catch_up(self, end: Position) -> AsyncIterator[Delivery]:
        while not self.position.reaches(end):
            yield list(self._take(*await hub.read(self.position, end, self._topics)))

    def _take(self, found: list[Event], end: Position) -> Iterator[tuple[str, Event]]:
        places = list(self.position)
        for event in found:
            is_new = event.after > places[event.log]
            if is_new and event.topic in self._topics and not (self._coins and self._coins.isdisjoint(event.coins)):
                places[event.log] = event.after
                yield str(Position(*places)), event
        self.position = Position(*map(max, places, end))

    def _close(self) -> None:
        with _lock:
            _open[self._key].discard(self)
