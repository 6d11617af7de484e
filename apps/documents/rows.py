"""Documents as rows of their table: inserting them, and queueing them for the series."""

from collections.abc import Iterable, Sequence
from typing import Any

from apps.core import clock, jobs, sql
from apps.documents import search
from apps.documents.models import Parcel, Source
from apps.documents.records import KINDS, METRICS, Span, full_text

COLUMNS = (
    *("key", "source_id", "brought_by_id", "ingested_at", "kind", "published_at", "title", "text", "implied_coin"),
    *("external_id", "url", "publisher", "author", *METRICS, "mature"),
)
KEY, SOURCE, IMPORT, INGESTED_AT, KIND, PUBLISHED_AT, TITLE, TEXT = range(8)
AUTHOR = COLUMNS.index("author")
CONTENT = slice(KIND, None)
"""What a row says of its document, as against who brought it and when."""
SCORED = slice(KIND, COLUMNS.index("implied_coin") + 1)
"""The content that scores and buckets depend on."""

Row = tuple[Any, ...]


def insert(rows: Iterable[Row]) -> dict[int, Row]:
    """Store and index the rows whose keys are free, and return those by id."""
    # One order for all writers, so that two of them cannot deadlock; by time, so that neighbours are stored together.
    by_key = {row[KEY]: row for row in sorted(rows, key=lambda row: (row[PUBLISHED_AT], row[KEY]))}
    if not by_key:
        return {}
    tail = 'ON CONFLICT ("key") DO NOTHING RETURNING id, "key"'
    new = {pk: by_key[key] for pk, key in sorted(sql.insert("documents_document", COLUMNS, by_key.values(), tail))}
    search.add([entry(pk, row) for pk, row in new.items()])
    return new


def entry(pk: int, row: Row) -> search.Entry:
    return pk, row[PUBLISHED_AT], full_text(row[TITLE], row[TEXT])


def queue(source: Source, rows: dict[int, Row], spans: Sequence[Span] | None = None, **fields: Any) -> None:
    """Leave a parcel of these documents. Without `spans`, the source covers their days."""
    kinds = {row[KIND] for row in rows.values()} | ({source.kind} if spans else set())
    days = {row[PUBLISHED_AT] // clock.DAY * clock.DAY for row in rows.values()}
    Parcel.objects.create(
        source=source,
        documents=list(rows),
        kinds=sum(1 << KINDS.index(kind) for kind in kinds),
        days=[] if spans is not None else sorted(days),
        spans=[[clock.epoch(span.start), clock.epoch(span.end), span.covered] for span in spans or ()],
        **fields,
    )
    jobs.nudge("score")
