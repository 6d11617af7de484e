"""A concept's top documents and highest weeks."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple, TypedDict

import numpy as np

from apps.concepts import series, versions
from apps.concepts.models import ConceptVersion
from apps.concepts.sums import SCORED
from apps.core import clock, sql
from apps.core.errors import Invalid
from apps.markets.coins import MARKET_ID, coin_ids
from apps.sentiment.reading.listing import document_rows
from apps.sentiment.storage import selections
from apps.sentiment.storage.mentions import SCORE_UNIT

DOCUMENTS, MAX_DOCUMENTS = 10, 100
WEEK = 7 * clock.DAY
_MONDAY = 4 * clock.DAY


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
    ids = coin_ids(coins, market=True).values() if coins else [MARKET_ID]
    return strongest(versions.get_served(slug), ids, clock.bucket_starts(start, end, interval="1d"), limit)


def strongest(version: ConceptVersion, coins: Iterable[int], days: range, limit: int) -> list[ConceptDocumentRow]:
    found = sql.rows(
        f"SELECT top FROM concepts_bucket WHERE version_id = %s AND {sql.among('coin')} AND day >= %s AND day < %s",
        [version.pk, sql.integers(coins), days.start, days.stop],
    )
    top = np.frombuffer(b"".join(packed for (packed,) in found), SCORED)
    scores = dict(top[np.lexsort((top["document"], -np.abs(top["score"])))].tolist())
    ranked = iter(scores)
    rows: list[ConceptDocumentRow] = []
    while len(rows) < limit and (some := list(islice(ranked, 2 * limit))):
        rows += [
            ConceptDocumentRow(
                id=row["id"],
                published_at=row["published_at"],
                source=row["source"],
                title=row["title"],
                text=row["text"],
                url=row["url"],
                score=scores[row["id"]] / SCORE_UNIT,
            )
            for row in document_rows(some)
            if not row["erased"]
        ]
    return rows[:limit]


def weeks(version: ConceptVersion, coin_id: int) -> list[Week]:
    """Every week with a mean, from Monday, oldest first."""
    days = selections.days_published()
    if not days:
        return []
    starts = range((days.start - _MONDAY) // WEEK * WEEK + _MONDAY, days.stop, WEEK)
    total = series.totals(version, coin_id, starts)
    filled, mean = np.flatnonzero(total.weight), total.mean
    height = mean * total.volume / (total.volume + max(total.volume.sum() / max(len(filled), 1) / 2, 1))
    return [
        Week(clock.from_epoch(starts[at]), int(total.volume[at]), int(total.matches[at]), mean[at], height[at])
        for at in filled.tolist()
    ]


def highest(every: Sequence[Week], count: int) -> list[Week]:
    return sorted((week for week in every if week.matches), key=lambda week: -abs(week.height))[:count]
