"""Finding stories."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from apps.core import clock, sql
from apps.core.errors import Invalid, NotFound
from apps.markets.coins import MARKET_ID, coin_ids
from apps.sentiment.reading.listing import checked_events
from apps.sentiment.reading.series import kind_mask
from apps.sentiment.storage import batches, lists
from apps.stories import rows
from apps.stories.models import Report, Round
from apps.stories.rows import Mention, State, StoryRow
from ml.stories.grouping import LONGEST

PAGE_SIZE, MAX_PAGE_SIZE = 50, 500
NEWEST, WIDEST = SORTS = ("newest", "widest")
_AT_ONCE, _MOST_READ = 300, 6_000
"""A page ends early once this many documents have been ruled out."""
_MOST_RANKED = 50_000
_CURSOR = re.compile(r"([0-9]{1,11})-([0-9]{1,18})")


class StoryPage(NamedTuple):
    rows: list[StoryRow]
    cursor: str | None


class _Wanted(NamedTuple):
    coins: list[int]
    events: set[str]
    start: int
    end: int

    def takes(self, own: Sequence[Mention]) -> bool:
        if not self.start <= own[0].published_at < self.end or rows.coin_scores(own).keys().isdisjoint(self.coins):
            return False
        return rows.event_of(own) in self.events if self.events else rows.is_notable(own)


def find_stories(
    *,
    coins: Sequence[str] | None = None,
    events: Sequence[str] | None = None,
    start: datetime | None = None,
    end: datetime | None = None,
    as_of: datetime | None = None,
    sort: str = NEWEST,
    limit: int = PAGE_SIZE,
    cursor: str | None = None,
) -> StoryPage:
    """Stories first seen in [start, end). The widest have one page, by default of the 24 hours to `end`."""
    if start and end and start > end:
        raise Invalid("`from` must not be later than `to`.", field="from")
    if sort == WIDEST and not start:
        start = (end or min(as_of or clock.now(), clock.now())) - timedelta(days=1)
    state, ids = State.at(as_of), list(coin_ids(coins, market=True).values()) if coins else [MARKET_ID]
    stop = clock.epoch(end) + bool(end.microsecond) if end else 2**40
    wanted = _Wanted(ids, checked_events(events or ()), clock.epoch(start) if start else 0, stop)
    # A story's first report need not name its coins, and one that does may come after the range.
    before = (stop + LONGEST * (MARKET_ID not in ids), 0)
    if cursor:
        if not (match := _CURSOR.fullmatch(cursor)):
            raise Invalid("This is not a cursor from an earlier page.", field="cursor")
        before = min(before, (int(match[1]), int(match[2])))
    where = lists.Where(state.batch, ids, kind_mask(["news"]), None, wanted.start, before)
    if sort == WIDEST:
        return StoryPage(rows.rows_from(_widest(where, wanted, state, limit)), None)
    found: dict[int, list[Mention]] = {}
    for read, (place, story) in enumerate(_walk(where, wanted, state), 1):
        found |= story
        if len(found) == limit or read == _MOST_READ:
            return StoryPage(rows.rows_from(found), f"{place[0]}-{place[1]}")
    return StoryPage(rows.rows_from(found), None)


def in_the_news(coin: str, start: int, end: int, *, events: Sequence[str] = (), limit: int) -> list[StoryRow]:
    """The widest of the stories with a report on the coin in [start, end), whenever they began."""
    state, ids = State.at(), list(coin_ids([coin], market=True).values())
    where = lists.Where(state.batch, ids, kind_mask(["news"]), None, start, (end, 0))
    return rows.rows_from(_widest(where, _Wanted(ids, checked_events(events), 0, end), state, limit))


def _walk(
    where: lists.Where, wanted: _Wanted, state: State
) -> Iterator[tuple[tuple[int, int], dict[int, list[Mention]]]]:
    """Each document, newest first, with the wanted story of which it is the first to name one of the coins."""
    while places := where.newest(_AT_ONCE):
        story_of = rows.story_of([pk for _, pk in places], state)
        by_story = rows.mentions_by_story(set(story_of.values()), state)
        for place in places:
            own = by_story.get(story := story_of.get(place[1], 0), [])
            first = next((one.document_id for one in own if one.coin in wanted.coins), None)
            yield place, {story: own} if first == place[1] and wanted.takes(own) else {}
        where = where._replace(before=places[-1])


def _widest(where: lists.Where, wanted: _Wanted, state: State, limit: int) -> dict[int, list[Mention]]:
    seen = set(rows.story_of([pk for _, pk in where.newest(_MOST_RANKED)], state).values())
    sizes = Counter(rows.reports_of(seen, state).values())
    ranked = sorted(sizes, key=lambda story: (-sizes[story], -story))[:_MOST_READ]
    found: dict[int, list[Mention]] = {}
    for at in range(0, len(ranked), step := max(2 * limit, 50)):
        by_story = rows.mentions_by_story(some := ranked[at : at + step], state)
        found |= {pk: by_story[pk] for pk in some if pk in by_story and wanted.takes(by_story[pk])}
        if len(found) >= limit:
            break
    return dict(list(found.items())[:limit])


def get_story(pk: int, as_of: datetime | None = None) -> StoryRow:
    if not (found := rows.story_rows([pk], State.at(as_of))):
        raise NotFound("There is no such story.")
    return found[0]


def top_stories(coins: Collection[int], start: int, end: int, state: State) -> dict[int, StoryRow]:
    """For each coin that has one, that of its stories with the most reports that name it in [start, end)."""
    counts = Counter(
        (int(coin), story)
        for story, named in sql.rows(
            "SELECT story, coins FROM stories_report"
            " WHERE published_at >= %s AND published_at < %s AND notable AND id + 0 <= %s",
            [start, end, state.report],
        )
        for coin in named.split()
    )
    # In rising order, so that a coin's last is its top. The one before stands in where that is not about the coin,
    # or was taken back.
    best: dict[int, list[int]] = {}
    for (coin, story), _ in sorted(counts.items(), key=lambda item: (item[1], item[0][1])):
        if coin in coins:
            best.setdefault(coin, []).append(story)
    top: dict[int, int] = {}
    read: dict[int, list[Mention]] = {}
    while asked := {coin: stories.pop() for coin, stories in best.items() if stories and coin not in top}:
        read |= rows.mentions_by_story(set(asked.values()) - read.keys(), state)
        for coin, story in asked.items():
            if story in read and _Wanted([coin], set(), 0, end).takes(read[story]):
                top[coin] = story
    by_id = {row["id"]: row for row in rows.rows_from({story: read[story] for story in top.values()})}
    return {coin: by_id[story] for coin, story in top.items()}


def next_round(after: int, last: int) -> tuple[State, dict[int, int]] | None:
    """Of the reports from just after one id up to another, the first round in which live news made or grew a story.

    It gives the state after that round and, in order, each notable story with the id of its last new report.
    """
    grown = Report.objects.filter(pk__gt=after, pk__lte=last, live=True, notable=True).order_by("pk")
    if (first := grown.values_list("pk", flat=True).first()) is None:
        return None
    done = Round.objects.filter(pk__gte=first).earliest("pk")
    reports = dict(grown.filter(pk__lte=done.pk).values_list("story", "pk"))
    state = State(batches.visible_batch(clock.from_milliseconds(done.visible_at)), done.pk)
    return state, dict(sorted(reports.items(), key=lambda item: item[1]))


def first_reports(start: int, end: int, state: State) -> NDArray:
    """The documents in [start, end) that began a story: rows of id and when it appeared, in order.

    The times are epoch milliseconds.
    """
    appeared = "SELECT visible_at FROM stories_round WHERE last_report >= r.id ORDER BY last_report LIMIT 1"
    found = sql.rows(
        f"SELECT document, ({appeared}) FROM stories_report r WHERE published_at >= %s AND published_at < %s"
        " AND story = document AND id + 0 <= %s ORDER BY document + 0",
        [start, end, state.report],
    )
    return np.array(found, np.int64).reshape(-1, 2)


def begun_by(stories: Collection[int]) -> dict[int, int]:
    """The id of the report that began each of these stories."""
    return dict(Report.objects.filter(document__in=stories).values_list("document", "pk"))
