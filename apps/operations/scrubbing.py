"""Removing what erased texts leave in the database's files: old row versions, index entries, statistics and the log."""

import time
from datetime import timedelta

from apps.concepts.models import Embedding
from apps.core import clock, sql
from apps.core.models import FilePart
from apps.documents import erasure, search
from apps.documents.models import Document, Repeat
from apps.operations.models import Scrub

DELAY = timedelta(hours=20)
"""Erasures are gathered this long, since a scrub rewrites whole tables. The rest of the day is for trying again."""
PATIENCE_SECONDS = 30


class InTheWay(Exception):
    pass


def scrub() -> None:
    """The scheduled job."""
    started, last = clock.now(), Scrub.objects.first()
    due = Document.with_withdrawn.filter(erased_at__lte=started - DELAY)
    if (due.filter(erased_at__gte=last.covers_until) if last else due).exists():
        _rewrite_tables() if sql.is_postgres() else _merge_index()
        Scrub.objects.update_or_create(pk=1, defaults={"covers_until": started})


def _merge_index() -> None:
    """SQLite overwrites deleted rows by itself, but keeps a document's word codes until the index is merged."""
    search.merge()
    if not erasure.empty_log():
        raise InTheWay("A long read, such as a backup, keeps the write-ahead log from being emptied.")


def _rewrite_tables() -> None:
    """A plain VACUUM frees an old row's space and leaves its bytes there."""
    tables = [search.TABLE, *(model._meta.db_table for model in (Document, Repeat, Embedding, FilePart))]
    sql.rows(f"ANALYZE {', '.join(tables)}")
    _outwait_transactions()
    # While it waits for a table, everyone else waits behind it.
    sql.rows("SET lock_timeout = '2s'")
    try:
        for table in (*tables, "pg_statistic"):
            sql.rows(f"VACUUM FULL {table}")
    finally:
        sql.rows("RESET lock_timeout")


def _outwait_transactions() -> None:
    """Rows that an open transaction could still see would be copied along."""
    deadline = time.monotonic() + PATIENCE_SECONDS

    def wait_while(query: str, value: object) -> None:
        while sql.rows(query, [value]):
            if time.monotonic() > deadline:
                raise InTheWay("A long transaction, such as a backup, still sees erased rows.")
            time.sleep(0.2)

    # A writer in any database of the server holds back every snapshot taken while it is open, so those go first.
    ((next_writer,),) = sql.rows("SELECT pg_snapshot_xmax(pg_current_snapshot())::text")
    wait_while("SELECT 1 WHERE pg_snapshot_xmin(pg_current_snapshot()) < %s::xid8", next_writer)
    ((now,),) = sql.rows("SELECT now()")
    wait_while(
        "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND xact_start < %s"
        " AND backend_type = 'client backend'",
        now,
    )
