"""Reading the events between two positions from the logs. The same span always gives the same events."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.core import clock
from apps.forecasts import selectors as forecasts
from apps.markets.coins import MARKET, MARKET_ID, all_ids
from apps.markets.models import Coin
from apps.sentiment.models import Batch
from apps.sentiment.reading import listing
from apps.sentiment.reading.series import View
from apps.sentiment.storage import batches, changes, revisions, sums
from apps.stories import selectors as stories
from apps.stories.documents import with_stories
from apps.stories.rows import State, story_rows
from apps.stream.positions import FORECASTS, SERIES, STORIES, Place, Position

DOCUMENT, STORY, SENTIMENT, FORECAST = TYPES = ("document", "story", "sentiment", "forecast")
INTERVALS = [name for name, step in clock.INTERVALS.items() if step in revisions.STORED]
_EVENTS_AT_ONCE, _STEPS_AT_ONCE = 1_000, 50


@dataclass
class Event:
    type: str
    topic: str
    """Its type or, for sentiment, its interval."""
    coins: frozenset[str]
    row: Any
    log: int
    after: Place
    """The place in its log of whoever has read it."""
    encoded: bytes = b""
    """Left by the first subscriber to send it, for the others."""


def between(start: Position, end: Position, topics: Collection[str]) -> tuple[list[Event], Position]:
    """Events of these topics, and the position after them. That is short of `end` if there were many."""
    events: list[Event] = []
    reached = []
    for read, first, last in zip((_of_series, _of_stories, _of_forecasts), start, end, strict=True):
        place = max(first, last)
        for steps, (found, after) in enumerate(read(first[0], last[0] - 1, topics) if first < last else (), 1):
            events += [event for event in found if event.after > first]
            if len(events) >= _EVENTS_AT_ONCE or steps == _STEPS_AT_ONCE:
                place = (after + 1, 0)
                break
        reached.append(place)
    return events, Position(*reached)


Steps = Iterator[tuple[list[Event], int]]
"""Events, and the last id in their log that they account for."""


def _of_series(first: int, last: int, topics: Collection[str]) -> Steps:
    steps = {name: clock.INTERVALS[name] for name in INTERVALS if name in topics}
    if not steps and DOCUMENT not in topics:
        return
    made: Any = Batch.objects.filter(pk__range=(first, last), visible_at__isnull=False).order_by("pk")
    for batch, kind, time in made.values_list("pk", "kind", "visible_at")[:_STEPS_AT_ONCE]:
        if kind == Batch.Kind.LIVE:
            parts = list(changes.of_batch(batch))
            documents = np.concatenate([np.zeros(0, changes.DOCUMENT), *(part.documents for part in parts)])
            arrived = np.unique(documents["id"][documents["what"] == changes.ARRIVED]).tolist()
            buckets = np.concatenate([np.zeros(0, np.int64), *(part.buckets for part in parts)])
        else:
            arrived, buckets = [], _newest_changed(batch, time, steps.values())
        events = _documents(arrived, batch, time) if DOCUMENT in topics else []
        for name, step in steps.items():
            events += _sentiment(buckets, name, step, batch, time, len(arrived))
        yield sorted(events, key=lambda event: event.after), batch


def _documents(ids: list[int], batch: int, time: datetime) -> list[Event]:
    numbers = {pk: number for number, pk in enumerate(ids, 1)}
    rows = with_stories(listing.document_rows(ids, batch), State.at(time)) if ids else []
    return [Event(DOCUMENT, DOCUMENT, _named(row), row, SERIES, (batch, numbers[row["id"]])) for row in rows]


def _sentiment(buckets: NDArray, name: str, step: int, batch: int, time: datetime, documents: int) -> list[Event]:
    """The rows of those of these buckets that are of the last day."""
    coin, start = revisions.series_of(buckets), revisions.start_of(buckets)
    is_sentiment = sums.family_and_coin(coin)[0] == sums.SENTIMENT
    oldest = (clock.epoch(time) - clock.DAY) // step * step
    wanted = is_sentiment & (revisions.interval_of(buckets) == step) & (start >= oldest)
    if not (cells := set(zip(coin[wanted].tolist(), start[wanted].tolist(), strict=True))):
        return []
    coins = {pk for pk, _ in cells}
    ids = dict(Coin.objects.filter(pk__in=coins).values_list("symbol", "pk")) | {MARKET: MARKET_ID}
    events = []
    for at in sorted({at for _, at in cells}):
        own = {symbol: pk for symbol, pk in ids.items() if (pk, at) in cells}
        for row in View(range(at, at + step, step), as_of=time, batch=batch).rows(own):
            # Numbered by interval, time and coin, so that a number does not depend on which intervals are asked for.
            number = (
                documents + 1 + sums.series_id(INTERVALS.index(name) * 1000 + (at - oldest) // step, own[row["coin"]])
            )
            events.append(Event(SENTIMENT, name, frozenset([row["coin"]]), row, SERIES, (batch, number)))
    return events


def _newest_changed(batch: int, time: datetime, steps: Collection[int]) -> NDArray:
    """An import, undo or rescoring may change all history. Only the open bucket and the one before it are sent."""
    coins, before = np.array(all_ids()), batches.visible_batch(time - timedelta(milliseconds=1))
    found = [np.zeros(0, np.int64)]
    for step in steps:
        starts = range(clock.epoch(time) // step * step - step, clock.epoch(time) + 1, step)
        old, new = (View(starts, batch=one).totals(coins.tolist()) for one in (before, batch))
        row, place = np.nonzero((old != new).any(axis=2))
        found.append(revisions.bucket_key(coins[row], step, starts.start + place * step))
    return np.concatenate(found)


def _of_stories(first: int, last: int, topics: Collection[str]) -> Steps:
    while STORY in topics and (grown := stories.next_round(first - 1, last)):
        state, reports = grown
        rows = story_rows(reports, state)
        yield (
            [Event(STORY, STORY, _named(row), row, STORIES, (reports[row["id"]] + 1, 0)) for row in rows],
            state.report,
        )
        first = state.report + 1


def _of_forecasts(first: int, last: int, topics: Collection[str]) -> Steps:
    while FORECAST in topics and (issued := [one for one in forecasts.issued_after(first - 1) if one[0] <= last]):
        # A forecast is sent as it was issued, whatever has become known since.
        rows = {pk: row | {"actual": None} for pk, row in issued}
        first = issued[-1][0] + 1
        yield (
            [
                Event(FORECAST, FORECAST, frozenset([row["coin"]]), row, FORECASTS, (pk + 1, 0))
                for pk, row in rows.items()
            ],
            first - 1,
        )


def _named(row: Any) -> frozenset[str]:
    return frozenset([MARKET, *(coin["symbol"] for coin in row["coins"])])
