"""Questions about whole tables, for the audit. Each reads everything."""

from apps.core import clock, sql
from apps.documents.reading import DOCUMENTS
from apps.sentiment.storage import revisions


def series() -> list[int]:
    return [one for (one,) in sql.rows(f"SELECT DISTINCT bucket >> {revisions.SERIES_SHIFT} FROM sentiment_revision")]


def periods(length: int) -> list[int]:
    """The starts of the periods of this length that hold any mention, or any bucket but coverage."""
    start = f"(bucket & {revisions.START_MASK}) * {clock.FIVE_MINUTES}"
    found = sql.rows(
        f"SELECT published_at / {length:d} FROM sentiment_mention"
        f" UNION SELECT {start} / {length:d} FROM sentiment_revision WHERE bucket >= 0 ORDER BY 1"
    )
    return [period * length for (period,) in found]


def unpublished_documents() -> set[int]:
    found = sql.rows(
        f"SELECT id FROM {DOCUMENTS} d WHERE erased_at IS NULL AND withdrawn_at IS NULL"
        " AND NOT EXISTS (SELECT 1 FROM sentiment_mention WHERE document_id = d.id)"
    )
    return {pk for (pk,) in found}
