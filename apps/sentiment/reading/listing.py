"""Published documents with their scores, newest first."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple, TypedDict

from apps.core import clock, sql
from apps.core.errors import Invalid
from apps.documents import reading, search
from apps.documents.models import Source
from apps.documents.queries import Query, parse_query
from apps.documents.reading import DOCUMENTS
from apps.documents.records import METRICS
from apps.markets.coins import MARKET_ID, coin_ids
from apps.markets.models import Coin
from apps.sentiment.reading.series import kind_mask
from apps.sentiment.reading.texts import LABELS, CoinScore, Label
from apps.sentiment.storage import selections
from apps.sentiment.storage.mentions import SCORE_UNIT

PAGE_SIZE, MAX_PAGE_SIZE = 50, 500
_MOST_CHECKED = 5_000
"""A search that has ruled out this many documents ends its page early."""
_CURSOR = re.compile(r"([0-9]{1,11})-([0-9]{1,18})")


class DocumentRow(TypedDict):
    """Title, text and link are null once erased; title and text also where the source may not pass them on."""

    id: int
    source: str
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
    score: float
    label: Label
    coins: list[CoinScore]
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
) -> DocumentPage:
    """Documents that mention any of the coins and match the search `q`."""
    if not 1 <= limit <= MAX_PAGE_SIZE:
        raise Invalid(f"The limit must be from 1 to {MAX_PAGE_SIZE}.", field="limit")
    if start and end and start > end:
        raise Invalid("`from` must not be later than `to`.", field="from")
    low = clock.epoch(start) if start else 0
    before = (clock.epoch(end) + bool(end.microsecond) if end else 2**40, 0)
    if cursor:
        if not (match := _CURSOR.fullmatch(cursor)):
            raise Invalid("This is not a cursor from an earlier page.", field="cursor")
        before = min(before, (int(match[1]), int(match[2])))
    where = _Where(
        list(coin_ids(coins, market=True).values()) if coins else [MARKET_ID],
        kind_mask(kinds),
        _source_id(source),
        low,
        before,
    )
    if q.strip():
        found, last = _search(where, parse_query(q), limit)
    else:
        found = where.newest(limit + 1)
        found, last = found[:limit], found[limit - 1] if len(found) > limit else None
    return DocumentPage(document_rows([pk for _, pk in found]), last and f"{last[0]}-{last[1]}")


class _Where(NamedTuple):
    coins: list[int]
    kinds: int
    source: int | None
    low: int
    before: tuple[int, int]

    def newest(self, limit: int, ids: Sequence[int] | None = None) -> list[tuple[int, int]]:
        """Times and ids, optionally out of `ids` only."""
        bounds = [self.low, self.before[0], *self.before]
        of_kind = "(%s >> m.kind) & 1 = 1"
        if ids is None and self.source is None:
            # One walk down the index for each coin: asked for together, they would be sorted whole.
            query = f"""SELECT published_at, document_id FROM sentiment_mention m WHERE coin = %s AND {of_kind}
                AND published_at BETWEEN %s AND %s AND (published_at, document_id) < (%s, %s)
                ORDER BY published_at DESC, document_id DESC LIMIT %s"""
            found = {row for coin in self.coins for row in sql.rows(query, [coin, self.kinds, *bounds, limit])}
            return heapq.nlargest(limit, found)
        narrow: dict[str, Any] = (
            {} if self.source is None else {f"source_id{' + 0' * (ids is not None)} = %s": self.source}
        )
        if ids is not None:
            narrow[sql.among("d.id")] = sql.integers(ids)
        return sql.rows(
            f"""SELECT published_at, id FROM {DOCUMENTS} d WHERE {" AND ".join(narrow)}
                AND published_at BETWEEN %s AND %s AND (published_at, id) < (%s, %s) AND EXISTS (
                    SELECT 1 FROM sentiment_mention m WHERE document_id = d.id AND {of_kind}
                    AND {sql.among("coin + 0")})
                ORDER BY published_at DESC, id DESC LIMIT %s""",
            [*narrow.values(), *bounds, self.kinds, sql.integers(self.coins), limit],
        )


def _source_id(name: str | None) -> int | None:
    if name is None:
        return None
    if (pk := Source.objects.filter(name=name).values_list("pk", flat=True).first()) is None:
        raise Invalid("There is no such source.", field="source")
    return pk


def _search(where: _Where, query: Query, limit: int) -> tuple[list[tuple[int, int]], tuple[int, int] | None]:
    found = []
    for checked, (place, text) in enumerate(_candidates(where, query), 1):
        if query.matches(text):
            found.append(place)
            if len(found) > limit:
                return found[:limit], found[limit - 1]
        elif checked >= _MOST_CHECKED:
            return found, place
    return found, None


def _candidates(where: _Where, query: Query) -> Iterator[tuple[tuple[int, int], str]]:
    newest = where._replace(source=None, kinds=kind_mask(None)).newest(1)
    oldest = selections.first_time(MARKET_ID) or 0
    for ids in search.newest_first(query.required, max(where.low, oldest), newest[0][0] + 1) if newest else ():
        places = iter(where.newest(len(ids), ids))
        while some := list(islice(places, 100)):
            # Searching a text that may not be shown would give it away word by word.
            texts = dict(reading.texts([pk for _, pk in some], shown=True))
            yield from ((place, texts.get(place[1], "")) for place in some)


def document_rows(ids: Sequence[int]) -> list[DocumentRow]:
    """These documents, in this order, less any that are not in the series yet."""
    said: defaultdict[int, list[CoinScore]] = defaultdict(list)
    symbols = dict(Coin.objects.values_list("pk", "symbol"))
    for pk, coin, score, label in sql.rows(
        f"SELECT document_id, coin, score, label FROM sentiment_mention WHERE {sql.among('document_id')} ORDER BY 1, 2",
        [sql.integers(ids)],
    ):
        if coin != MARKET_ID:
            said[pk].append(CoinScore(symbol=symbols[coin], score=score / SCORE_UNIT, label=LABELS[label]))
    found = sql.rows(
        f"""SELECT d.id, source_name, external_id, d.kind, d.published_at, ingested_at, title, text, url, shown,
                erased_at, score, label, spam, "copy", {", ".join(METRICS)}
            FROM {DOCUMENTS} d
            JOIN sentiment_mention m ON document_id = d.id AND m.coin + 0 = %s WHERE {sql.among("d.id")}""",
        [MARKET_ID, sql.integers(ids)],
    )
    rows = {row[0]: _row(row, said[row[0]]) for row in found}
    return [rows[pk] for pk in ids if pk in rows]


def _row(row: tuple[Any, ...], coins: list[CoinScore]) -> DocumentRow:
    pk, source, external_id, kind, published, ingested, title, text, url, shared, erased, score, label, spam, copy = (
        row[:15]
    )
    likes, reposts, comments, comment_likes, upvote_ratio = row[15:]
    return DocumentRow(
        id=pk,
        source=source,
        external_id=external_id or None,
        kind=kind,
        published_at=clock.from_epoch(published),
        ingested_at=clock.from_epoch(ingested),
        title=title if shared and title else None,
        text=text if shared and text else None,
        url=url or None,
        likes=likes,
        reposts=reposts,
        comments=comments,
        comment_likes=comment_likes,
        upvote_ratio=upvote_ratio,
        score=score / SCORE_UNIT,
        label=LABELS[label],
        coins=coins,
        spam=bool(spam),
        copy=bool(copy),
        erased=erased is not None,
    )
