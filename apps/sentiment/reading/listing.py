"""Published documents with their scores, newest first."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby, islice
from typing import Any, NamedTuple, TypedDict

import numpy as np

from apps.core import clock
from apps.core.errors import Invalid
from apps.documents import reading, search
from apps.documents.models import Source
from apps.documents.queries import Query, parse_query
from apps.markets.coins import MARKET_ID, coin_ids
from apps.markets.models import Coin
from apps.sentiment.reading.series import kind_mask
from apps.sentiment.reading.texts import LABELS, CoinScore, Label
from apps.sentiment.storage import batches, changes, lists, selections
from apps.sentiment.storage.mentions import ENGAGEMENT_UNIT, NO_EVENT, SCORE_UNIT, WEIGHT_UNIT
from ml.text.scorers import EVENTS

PAGE_SIZE, MAX_PAGE_SIZE = 50, 500
_MOST_CHECKED = 5_000
"""A search that has ruled out this many documents ends its page early."""
_CURSOR = re.compile(r"([0-9]{1,11})-([0-9]{1,18})")


class DocumentCoin(CoinScore):
    """`weight` is the document's in the coin's `mean`. In `weighted` it is multiplied by `engagement`."""

    weight: float
    engagement: float


class DocumentRow(TypedDict):
    """Title, text and link are null once erased; title and text also where the source may not pass them on."""

    id: int
    source: str
    publisher: str | None
    external_id: str | None
    kind: str
    published_at: datetime
    ingested_at: datetime
    title: str | None
    text: str | None
    url: str | None
    likes: int | None
    reposts: int | None
    comments: int | None
    comment_likes: int | None
    upvote_ratio: float | None
    language: str | None
    event: str | None
    score: float
    label: Label
    weight: float
    coins: list[DocumentCoin]
    spam: bool
    copy: bool
    erased: bool


class DocumentPage(NamedTuple):
    rows: list[DocumentRow]
    cursor: str | None
    """Where the next page starts, if there may be one."""


def find_documents(
    *,
    coins: Sequence[str] | None = None,
    start: datetime | None = None,
    end: datetime | None = None,
    q: str = "",
    kinds: Sequence[str] | None = None,
    source: str | None = None,
    cursor: str | None = None,
    limit: int = PAGE_SIZE,
    batch: int | None = None,
    only: Iterable[int] | None = None,
    **filters: Any,
) -> DocumentPage:
    """Documents that mention any of the coins and match the search `q`. `filters` hold for the coin's mention."""
    if start and end and start > end:
        raise Invalid("`from` must not be later than `to`.", field="from")
    low = clock.epoch(start) if start else 0
    before = (clock.epoch(end) + bool(end.microsecond) if end else 2**40, 0)
    if cursor:
        if not (match := _CURSOR.fullmatch(cursor)):
            raise Invalid("This is not a cursor from an earlier page.", field="cursor")
        before = min(before, (int(match[1]), int(match[2])))
    is_past = batch is not None and bool(source or q) and batch < batches.visible_batch()
    where = lists.Where(
        batches.visible_batch() if batch is None else batch,
        list(coin_ids(coins, market=True).values()) if coins else [MARKET_ID],
        kind_mask(kinds),
        _source_id(source),
        low,
        before,
        _filters(**filters),
        None if only is None else frozenset(only),
        is_past,
    )
    if q.strip():
        found, last = _search(where, parse_query(q), limit)
    else:
        found = where.newest(limit + 1)
        found, last = found[:limit], found[limit - 1] if len(found) > limit else None
    return DocumentPage(document_rows([pk for _, pk in found], where.batch), last and f"{last[0]}-{last[1]}")


def _filters(
    *,
    label: str | None = None,
    events: Sequence[str] | None = None,
    languages: Sequence[str] | None = None,
    min_score: float | None = None,
    max_score: float | None = None,
    spam: bool | None = None,
    copy: bool | None = None,
) -> lists.Filters:
    if languages and not all(re.fullmatch("[a-zA-Z]{2}", language) for language in languages):
        raise Invalid("Give two-letter codes, such as en or zh.", field="languages")
    return lists.Filters(
        [code for code, name in LABELS.items() if name == label] if label else None,
        [EVENTS.index(event) for event in checked_events(events)] if events else None,
        [language.lower() for language in languages] if languages else None,
        # Rounded first, so that a bound equal to a printed score takes it in.
        None if min_score is None else math.ceil(round(min_score * SCORE_UNIT, 6)),
        None if max_score is None else math.floor(round(max_score * SCORE_UNIT, 6)),
        spam,
        copy,
    )


def checked_events(events: Sequence[str]) -> set[str]:
    if not (found := {event.lower() for event in events}) <= set(EVENTS):
        raise Invalid(f"Choose from: {', '.join(EVENTS)}.", field="events")
    return found


def _source_id(name: str | None) -> int | None:
    if name is None:
        return None
    if (pk := Source.objects.filter(name=name).values_list("pk", flat=True).first()) is None:
        raise Invalid("There is no such source.", field="source")
    return pk


def _search(where: lists.Where, query: Query, limit: int) -> tuple[list[tuple[int, int]], tuple[int, int] | None]:
    found = []
    for checked, (place, text) in enumerate(_candidates(where, query), 1):
        if query.matches(text):
            found.append(place)
            if len(found) > limit:
                return found[:limit], found[limit - 1]
        elif checked >= _MOST_CHECKED:
            return found, place
    return found, None


def _candidates(where: lists.Where, query: Query) -> Iterator[tuple[tuple[int, int], str]]:
    newest = where._replace(source=None, kinds=kind_mask(None), filters=lists.Filters()).newest(1)
    if not (newest and query.required):
        return
    oldest = selections.first_time(MARKET_ID) or 0
    indexed = search.newest_first(query.required, max(where.low, oldest), newest[0][0] + 1)
    both = (_places(where, groups) for groups in (indexed, _withdrawn_since(where)))
    places = (place for place, _ in groupby(heapq.merge(*both, reverse=True)))
    while some := list(islice(places, 100)):
        # Searching a text that may not be shown would give it away word by word.
        texts = dict(reading.texts([pk for _, pk in some], shown=True))
        yield from ((place, texts.get(place[1], "")) for place in some)


def _places(where: lists.Where, groups: Iterable[list[int]]) -> Iterator[tuple[int, int]]:
    return (place for ids in groups for place in where.newest(len(ids), ids))


def _withdrawn_since(where: lists.Where) -> Iterator[list[int]]:
    """Groups of ids, newest first, among which are the batch's documents that have since left the word index."""
    later = [pk for pk in batches.withdrawals() if pk > where.batch] if where.is_past else []
    logged = [changed.documents for pk in later for changed in changes.of_batch(pk)]
    found = np.concatenate([np.zeros(0, changes.DOCUMENT), *logged])
    found = found[(found["published_at"] >= where.low) & (found["published_at"] <= where.before[0])]
    ids = found["id"][np.lexsort((found["id"], found["published_at"]))[::-1]]
    for at in range(0, len(ids), _MOST_CHECKED):
        yield ids[at : at + _MOST_CHECKED].tolist()


def document_rows(ids: Sequence[int], batch: int | None = None) -> list[DocumentRow]:
    """These documents, in this order, less any that are not in the series in that batch, or now."""
    batch = batches.visible_batch() if batch is None else batch
    scores = lists.coin_scores(ids, batch)
    symbols = dict(Coin.objects.filter(pk__in={row[1] for row in scores}).values_list("pk", "symbol"))
    said: defaultdict[int, list[DocumentCoin]] = defaultdict(list)
    for pk, coin, score, label, weight, engagement in scores:
        said[pk].append(
            DocumentCoin(
                symbol=symbols[coin],
                score=score / SCORE_UNIT,
                label=LABELS[label],
                weight=weight / WEIGHT_UNIT,
                engagement=engagement / ENGAGEMENT_UNIT,
            )
        )
    rows = {row[0]: _row(row, said[row[0]]) for row in lists.documents(ids, batch)}
    return [rows[pk] for pk in ids if pk in rows]


def _row(row: tuple[Any, ...], coins: list[DocumentCoin]) -> DocumentRow:
    pk, source, publisher, external_id, kind, published, ingested, title, text, url, shown, erased = row[:12]
    score, label, spam, copy, weight, language, event, likes, reposts, comments, comment_likes, upvote_ratio = row[12:]
    return DocumentRow(
        id=pk,
        source=source,
        publisher=publisher,
        external_id=external_id or None,
        kind=kind,
        published_at=clock.from_epoch(published),
        ingested_at=clock.from_epoch(ingested),
        title=title if shown and title else None,
        text=text if shown and text else None,
        url=url or None,
        likes=likes,
        reposts=reposts,
        comments=comments,
        comment_likes=comment_likes,
        upvote_ratio=upvote_ratio,
        language=language or None,
        event=None if event == NO_EVENT else EVENTS[event],
        score=score / SCORE_UNIT,
        label=LABELS[label],
        weight=weight / WEIGHT_UNIT,
        coins=coins,
        spam=bool(spam),
        copy=bool(copy),
        erased=erased is not None,
    )
