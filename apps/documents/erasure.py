"""Erasing text and author. The row stays as a tombstone, so the document still counts and cannot come back."""

from django.db import connection, transaction
from django.db.models import QuerySet

from apps.core import clock, sql
from apps.documents import repeats, search
from apps.documents.models import Document
from apps.documents.records import full_text

_STEP = 1000


def erase(documents: QuerySet[Document]) -> int:
    """Erase these documents, and return how many still had text."""
    ids = list(documents.filter(erased_at=None).order_by().values_list("pk", flat=True))
    erased = sum(_erase(ids[at : at + _STEP]) for at in range(0, len(ids), _STEP))
    if erased and not sql.is_postgres():
        transaction.on_commit(empty_log)
    return erased


@transaction.atomic
def _erase(ids: list[int]) -> int:
    live = Document.with_withdrawn.filter(pk__in=ids, erased_at=None)
    found = list(
        live.select_for_update().order_by("pk").values_list("pk", "published_at", "title", "text", "unindexed_at")
    )
    search.remove([(pk, clock.epoch(at), full_text(*parts)) for pk, at, *parts, unindexed in found if not unindexed])
    repeats.forget_differences(ids)
    # The id, link and publisher go too: they often spell out the author or the headline.
    live.update(title="", text="", url="", external_id="", publisher=None, author=None, erased_at=clock.now())
    return len(found)


def empty_log() -> bool:
    """SQLite's write-ahead log holds old copies of pages. False if a reader is in the way of emptying it."""
    if connection.in_atomic_block:
        return False
    ((patience,),) = sql.rows("PRAGMA busy_timeout")
    sql.rows("PRAGMA busy_timeout=500")
    try:
        return not sql.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
    finally:
        sql.rows(f"PRAGMA busy_timeout={patience}")
