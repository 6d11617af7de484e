"""Stories as they stood at some time, worked out from their reports. Nothing of their text is stored."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from statistics import fmean
from typing import Any, NamedTuple, TypedDict

from apps.core import clock, sql
from apps.documents import reading
from apps.markets.coins import MARKET_ID
from apps.markets.models import Coin
from apps.sentiment.storage import batches, changes, mentions
from apps.sentiment.storage.mentions import SCORE_UNIT
from ml.text.scorers import EVENTS

LONGEST_TITLE = 200
_NAMED_BY = 0.25
"""A story is about the coins that this share of its reports name."""


class StoryCoin(TypedDict):
    symbol: str
    score: float


class StoryRow(TypedDict):
    """The reports of one happening. `title` is null if none of them may be shown."""

    id: int
    title: str | None
    event: str
    score: float
    coins: list[StoryCoin]
    first_seen: datetime
    last_seen: datetime
    documents: int
    sources: int
    languages: list[str]


class State(NamedTuple):
    """What readers could see at one time: the series' batch, and the last report."""

    batch: int
    report: int

    @classmethod
    def at(cls, as_of: datetime | None = None) -> "State":
        moment = min(as_of, clock.now()) if as_of else clock.now()
        query = "SELECT last_report FROM stories_round WHERE visible_at <= %s ORDER BY visible_at DESC, 1 DESC LIMIT 1"
        found = sql.rows(query, [clock.milliseconds(moment)])
        batch = batches.visible_batch(moment)
        if as_of:
            changes.require_mentions(batch)
        return cls(batch, found[0][0] if found else 0)


class Mention(NamedTuple):
    published_at: int
    document_id: int
    coin: int
    score: int
    event: int
    source: int
    language: str


def story_of(documents: Iterable[int], state: State) -> dict[int, int]:
    query = f"SELECT document, story FROM stories_report WHERE {sql.among('document')} AND id + 0 <= %s"
    return dict(sql.rows(query, [sql.integers(documents), state.report]))


def reports_of(stories: Iterable[int], state: State) -> dict[int, int]:
    """The story of each of these stories' documents."""
    # "+ 0" keeps the planner from walking all reports up to that id.
    query = f"SELECT document, story FROM stories_report WHERE {sql.among('story')} AND id + 0 <= %s"
    return dict(sql.rows(query, [sql.integers(stories), state.report]))


def mentions_by_story(stories: Collection[int], state: State) -> dict[int, list[Mention]]:
    """In time order. A story whose documents were all taken back is left out."""
    story = reports_of(stories, state)
    found: defaultdict[int, list[Mention]] = defaultdict(list)
    for mention in sorted(
        map(Mention._make, mentions.of_documents(list(story), state.batch)[list(Mention._fields)].tolist())
    ):
        found[story[mention.document_id]].append(mention)
    return dict(found)


def story_rows(stories: Collection[int], state: State) -> list[StoryRow]:
    """In the order given."""
    found = mentions_by_story(stories, state) if stories else {}
    return rows_from({pk: found[pk] for pk in stories if pk in found})


def rows_from(by_story: dict[int, list[Mention]]) -> list[StoryRow]:
    if not by_story:
        return []
    named = {mention.coin for own in by_story.values() for mention in own}
    symbols = dict(Coin.objects.filter(pk__in=named).values_list("pk", "symbol"))
    reports = {pk: [one for one in own if one.coin == MARKET_ID] for pk, own in by_story.items()}
    titles = _titles(reports)
    sources = _source_counts(reports)
    return [
        _row(pk, titles.get(pk), reports[pk], sources[pk], coin_scores(own), symbols) for pk, own in by_story.items()
    ]


def coin_scores(own: Sequence[Mention]) -> dict[int, float]:
    """The market's and each of the story's coins', most often named first."""
    scores: defaultdict[int, list[int]] = defaultdict(list)
    for mention in own:
        scores[mention.coin].append(mention.score)
    fewest = _NAMED_BY * len(scores[MARKET_ID])
    by_count = sorted(scores.items(), key=lambda item: (-len(item[1]), item[0]))
    return {coin: round(fmean(values) / SCORE_UNIT, 4) for coin, values in by_count if len(values) >= fewest}


def event_of(own: Sequence[Mention]) -> str:
    """What most of its reports say. Commentary that joins a happening does not make it none."""
    counts = Counter(one.event for one in own if one.coin == MARKET_ID and one.event > 0)
    return EVENTS[counts.most_common(1)[0][0] if counts else 0]


def is_notable(own: Sequence[Mention]) -> bool:
    """A lone opinion or prediction is a story too, but not one to list unasked."""
    return own[0].document_id != own[-1].document_id or own[0].event > 0


def _row(
    pk: int, title: str | None, reports: list[Mention], sources: int, scores: dict[int, float], symbols: dict[int, Any]
) -> StoryRow:
    return StoryRow(
        id=pk,
        title=title,
        event=event_of(reports),
        score=scores.pop(MARKET_ID),
        coins=[StoryCoin(symbol=symbols[coin], score=score) for coin, score in scores.items()],
        first_seen=clock.from_epoch(reports[0].published_at),
        last_seen=clock.from_epoch(reports[-1].published_at),
        documents=len(reports),
        sources=sources,
        languages=sorted({one.language for one in reports if one.language}),
    )


def _source_counts(reports: dict[int, list[Mention]]) -> dict[int, int]:
    """Each story's publishers. The reports of a source whose publisher is not known count as one."""
    query = f"SELECT document, outlet FROM stories_report WHERE {sql.among('story')}"
    outlets = dict(sql.rows(query, [sql.integers(reports)]))
    return {pk: len({outlets.get(one.document_id) or one.source for one in own}) for pk, own in reports.items()}


def _titles(reports: dict[int, list[Mention]]) -> dict[int, str]:
    """Of each story's reports that may be shown, the first in English, or else the first."""
    choices = {pk: iter(sorted(own, key=lambda one: one.language != "en")) for pk, own in reports.items()}
    titles: dict[int, str] = {}
    at_once = 1
    while asked := [
        (pk, one.document_id) for pk, rest in choices.items() for _, one in zip(range(at_once), rest, strict=False)
    ]:
        texts = dict(reading.texts([document for _, document in asked], shown=True, characters=LONGEST_TITLE))
        for pk, document in asked:
            if document in texts and pk not in titles:
                titles[pk] = texts[document].partition("\n")[0]
                del choices[pk]
        at_once *= 10
    return titles
