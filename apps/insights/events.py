"""Series of the documents that report each type of event, and of the stories that they begin."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, TypedDict

import numpy as np
from numpy.typing import NDArray

from apps.core import clock
from apps.core.errors import Invalid
from apps.markets.coins import MARKET_ID, coin_ids
from apps.sentiment.models import Edition
from apps.sentiment.reading.series import Series, View, kind_mask, statuses, with_nulls
from apps.sentiment.storage import batches, selections, subsets, sums
from apps.stories.rows import State
from apps.stories.selectors import first_reports
from ml.text.scorers import EVENTS

TYPES = EVENTS[1:]
"""All but `none`."""


class EventRow(TypedDict):
    """One coin and type of event over [start, end). `stories` counts those of the `documents` that began a story."""

    coin: str
    event: str
    start: datetime
    end: datetime
    status: Literal["open", "closed", "gap", "pending"]
    documents: int | None
    stories: int | None
    available_at: datetime | None
    usable_at: datetime | None
    backfilled: bool


def event_types(names: Sequence[str] | None) -> list[str]:
    """In the order given; by default, all."""
    asked = list(dict.fromkeys(name.lower() for name in names or TYPES))
    if not set(asked) <= set(TYPES):
        raise Invalid(f"Choose from: {', '.join(TYPES)}.", field="events")
    return asked


def event_rows(
    *,
    coins: Sequence[str] | None,
    starts: range,
    events: Sequence[str] | None = None,
    kinds: Sequence[str] | None = None,
    as_of: datetime | None = None,
    first: bool = False,
) -> list[EventRow]:
    """Every bucket of every coin and type, in that order and then by time."""
    symbols, types, state = coin_ids(coins, market=True), event_types(events), State.at(as_of)
    ids, view = list(symbols.values()), View(starts, kinds=kinds, as_of=as_of, first=first, batch=state.batch)
    table = _without_untyped(view.table(ids, zscores=False), state.batch, first=first)
    subset = view.subsets(ids)[1]
    documents = np.stack([subset(sums.event_family(name))[..., sums.VOLUME] for name in types], axis=1)
    stories, story_at = np.zeros((2, *documents.shape), np.int64)
    if documents.any():
        where, appeared = _new_stories(table, ids, types, starts, kind_mask(kinds), state, first=first)
        np.add.at(stories, where, 1)
        np.maximum.at(story_at, where, appeared)

    each = Series(*(np.broadcast_to(column[:, None], documents.shape).ravel() for column in table))
    available = np.maximum(each.available_ms, story_at.ravel()) * ~each.gap
    backfilled, ends = each.backfilled & ~each.gap, (each.start + starts.step) * 1000
    columns: dict[str, list[Any]] = {
        "coin": np.repeat(np.array(list(symbols), object), len(types) * len(starts)).tolist(),
        "event": [name for name in types for _ in starts] * len(ids),
        "start": _times(each.start * 1000),
        "end": _times(ends),
        "status": statuses(each),
        "documents": with_nulls(documents.ravel(), each.gap),
        "stories": with_nulls(np.minimum(stories, documents).ravel(), each.gap),
        "available_at": _times(available),
        "usable_at": _times(np.where(backfilled, ends, available)),
        "backfilled": backfilled.tolist(),
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]  # type: ignore[misc]


def _without_untyped(table: Series, batch: int, *, first: bool) -> Series:
    """Release 0.1.0 gave documents no type. Its buckets are pending until rescored, and their first vintages gaps."""
    released = list(Edition.objects.filter(fingerprint="").values_list("pk", flat=True))
    if not released:
        return table
    edition = table.edition if first else batches.times_and_editions(np.array([batch]))[1]
    untyped = np.isin(edition, released) & (table.raw_volume > 0)
    return table._replace(gap=table.gap | untyped, pending=table.pending | (untyped & (not first)))


def _new_stories(
    table: Series, coins: list[int], types: list[str], starts: range, kinds: int, state: State, *, first: bool
) -> tuple[tuple[NDArray, ...], NDArray]:
    """The coin, type and bucket of each story's first report, as places, and when the story appeared."""
    reports = first_reports(starts.start, starts[-1] + starts.step, state)
    found = subsets.event_mentions(reports[:, 0], coins, kinds, state.batch)
    places = {EVENTS.index(name): at for at, name in enumerate(types)}
    found = found[np.isin(found["event"], list(places))]
    row_of = {coin: row for row, coin in enumerate(coins)}
    row = np.array([row_of[coin] for coin in found["coin"].tolist()], np.int64)
    place = np.array([places[event] for event in found["event"].tolist()], np.int64)
    bucket = (found["published_at"] - starts.start) // starts.step
    appeared = reports[np.searchsorted(reports[:, 0], found["document_id"]), 1]

    counts = found["until"] > state.batch
    if first:
        # As for documents: what was there at a live bucket's moment, or backfill as first scored, less what was undone.
        moment = table.available_ms[row, bucket]
        made_at, ended_at = (batches.times_and_editions(one)[0] for one in (found["batch"], found["until"] * ~counts))
        was_there = (appeared <= moment) & (made_at <= moment) & (counts | (ended_at > moment))
        as_first = np.where(table.backfilled[row, bucket], found["as_backfilled"], was_there)
        not_undone = [pk for pk, coin, *_ in selections.scores(found["document_id"], state.batch) if coin == MARKET_ID]
        counts = np.where(table.open[row, bucket], counts, as_first & np.isin(found["document_id"], not_undone))
    return (row[counts], place[counts], bucket[counts]), appeared[counts]


def _times(moments: NDArray) -> list[datetime | None]:
    return [clock.from_milliseconds(at) if at else None for at in moments.tolist()]
