"""A file import: stored in many small transactions, yet counted whole or not at all."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import transaction

from apps.core import clock, locks, sql
from apps.documents import repeats, rows, search, withdrawals
from apps.documents.models import Document, Import, Parcel, Repeat, Withdrawal


@contextmanager
def turn(on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Imports and withdrawals take turns, so any unfinished import is dead once this begins."""
    with locks.held("import") as free:
        if not free:
            on_wait()
    with locks.held("import", wait=True):
        _settle()
        yield


@contextmanager
def importing(
    *, files: Sequence[str] = (), options: Mapping[str, Any] = {}, on_wait: Callable[[], None] = lambda: None
) -> Iterator[Import]:
    """Open an import of documents, and finish it on a clean exit. The caller keeps its counts."""
    with turn(on_wait):
        run = Import.objects.create(files=list(files), options=given(options))
        yield run
        run.finished_at = clock.now()
        run.save()


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, "", {}) and value is not False}


def discard_abandoned() -> None:
    with locks.held("import") as free:
        if free:
            _settle()


def withdraw_pending() -> None:
    """Carry out the withdrawals that were asked for or cut off, unless an import is running."""
    if Withdrawal.objects.filter(finished_at=None).exists():
        discard_abandoned()
    withdrawals.unindex()


def _settle() -> None:
    for run in Import.objects.filter(finished_at=None):
        Repeat.objects.filter(brought_by=run.pk).delete()
        for parcel_id in Parcel.objects.filter(brought_by=run).values_list("pk", flat=True):
            _discard(run, parcel_id)
        run.delete()
    withdrawals.carry_out()


@transaction.atomic
def _discard(run: Import, parcel_id: int) -> None:
    parcel = Parcel.objects.select_for_update().get(pk=parcel_id)
    own = Document.objects.filter(pk__in=parcel.documents, brought_by=run, erased_at=None)
    heirs = repeats.pass_on(list(own.values_list("pk", flat=True)))
    sql.rows(f"DELETE FROM documents_document WHERE {sql.among('id')}", [sql.integers(one.id for one in heirs.going)])
    search.remove([rows.entry(one.id, one.row) for one in heirs.going])
    repeats.succeed(heirs)
    parcel.delete()
