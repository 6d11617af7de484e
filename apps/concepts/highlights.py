"""A concept's top documents and highest weeks."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple, TypedDict

import numpy as np

from apps.concepts import series, versions
from apps.concepts.matching import LEAST_MATCH
from apps.concepts.models import UNREAD, ConceptVersion
from apps.core import clock, sql
from apps.core.errors import Invalid
from apps.markets.coins import MARKET_ID, coin_ids
from apps.sentiment.reading.listing import document_rows
from apps.sentiment.storage import mentions, selections
from apps.sentiment.storage.mentions import SCORE_UNIT

DOCUMENTS, MAX_DOCUMENTS = 10, 100
WEEK = clock.WEEK
_CHECKED_AT_ONCE = 2_000


class ConceptDocumentRow(TypedDict):
    """A document and its score for the concept. Title and text are null where the source may not pass them on."""

    id: int
    published_at: datetime
    source: str
    title: str | None
    text: str | None
    url: str | None
    score: float


class Week(NamedTuple):
    start: datetime
    volume: int
    matches: int
    mean: float
    height: float
    """The mean, pulled towards zero in a thin week: one hack story out of two documents is no peak."""


def top_documents(
    slug: str, *, coins: Sequence[str] | None, start: datetime | None, end: datetime | None, limit: int = DOCUMENTS
) -> list[ConceptDocumentRow]:
    """The documents most about the concept on the days that overlap the range, strongest first, whatever the sign."""
    if not 1 <= limit <= MAX_DOCUMENTS:
        raise Invalid(f"The limit must be from 1 to {MAX_DOCUMENTS}.", field="limit")
    ids = list(coin_ids(coins, market=True).values()) if coins else [MARKET_ID]
    return strongest(versions.get_served(slug), ids, clock.bucket_starts(start, end, interval="1d"), limit)


def strongest(version: ConceptVersion, coins: Sequence[int], days: range, limit: int) -> list[ConceptDocumentRow]:
    rows: list[ConceptDocumentRow] = []
    for ranked in _ranked(version, days, limit):
        found = mentions.of_documents(list(ranked), version.read_to or 0)
        counted = set(found["document_id"][np.isin(found["coin"], coins) & (found["weight"] > 0)].tolist())
        rows += [
            ConceptDocumentRow(
                id=row["id"],
                published_at=row["published_at"],
                source=row["source"],
                title=row["title"],
                text=row["text"],
                url=row["url"],
                score=ranked[row["id"]] / SCORE_UNIT,
            )
            for row in document_rows([pk for pk in ranked if pk in counted])
            if not row["erased"]
        ]
        if len(rows) >= limit:
            break
    return rows[:limit]


def _ranked(version: ConceptVersion, days: range, first: int) -> Iterator[dict[int, int]]:
    """The matches' scores by id, strongest first, in growing parts."""
    query = (
        "SELECT document, score FROM concepts_match WHERE version_id = %s AND published_at >= %s AND published_at < %s"
        f" AND score > {UNREAD} AND (score >= {LEAST_MATCH} OR score <= -{LEAST_MATCH})"
        " ORDER BY abs(score) DESC, document LIMIT %s OFFSET %s"
    )
    done, size = 0, 2 * first
    while found := sql.rows(query, [version.pk, days.start, days.start + len(days) * days.step, size, done]):
        yield from (dict(found[at : at + _CHECKED_AT_ONCE]) for at in range(0, len(found), _CHECKED_AT_ONCE))
        done, size = done + size, size * 8


def weeks(version: ConceptVersion, coin_id: int) -> list[Week]:
    """Every week with a mean, from Monday, oldest first."""
    days = selections.days_published()
    if not days:
        return []
    starts = range(clock.bucket_start(days.start, WEEK), days.stop, WEEK)
    total = series.totals(version, coin_id, starts)
    filled, mean = np.flatnonzero(total.weight), total.mean
    height = mean * total.volume / (total.volume + max(total.volume.sum() / max(len(filled), 1) / 2, 1))
    # Versions from release 0.1.0 also scored documents that do not match.
    height *= total.matches > 0
    return [
        Week(clock.from_epoch(starts[at]), int(total.volume[at]), int(total.matches[at]), mean[at], height[at])
        for at in filled.tolist()
    ]


def highest(every: Sequence[Week], count: int) -> list[Week]:
    return sorted((week for week in every if week.matches), key=lambda week: -abs(week.height))[:count]
