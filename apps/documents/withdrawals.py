"""Taking back the documents of an import, or of a whole source.

It takes many small transactions, each of which leaves a parcel. The parcels wait until the withdrawal has finished, so
the series shows all of it or none. One that is cut off is carried on by whoever next holds the import lock.

A withdrawn document gives up its key, so the same row can be brought again. It stays for earlier `as_of`s.
"""

from collections import defaultdict

from django.db import transaction
from django.db.models import Exists, QuerySet

from apps.core import clock, jobs, sql
from apps.documents import repeats, rows, search
from apps.documents.models import Document, Import, Parcel, Repeat, Source, Withdrawal
from apps.documents.records import full_text

_STEP = 2_000
_UNIQUE_KEY = "int8send(id)" if sql.is_postgres() else "CAST('#' || id AS BLOB)"  # shorter than any real key


def request(*, undone: Import | None = None, source: Source | None = None) -> Withdrawal:
    """Ask for it. A collector is stopped, and forgets how far it had come."""
    with transaction.atomic():
        if source and source.collector:
            Source.objects.filter(pk=source.pk).update(enabled=False, cursor={})
        jobs.nudge("withdraw")
        return Withdrawal.objects.get_or_create(undone=undone, source=source, finished_at=None)[0]


def carry_out() -> None:
    """Finish every withdrawal that was asked for. The caller holds the import lock, and no import is unfinished."""
    for withdrawal in Withdrawal.objects.filter(finished_at=None).order_by("pk"):
        if run := withdrawal.undone:
            Repeat.objects.filter(brought_by=run.pk).delete()
            source_ids, documents = run.sources, Document.objects.filter(source__in=run.sources, brought_by=run)
        else:
            Repeat.objects.filter(source=withdrawal.source).delete()
            source_ids, documents = [withdrawal.source_id], Document.objects.filter(source=withdrawal.source)
        ids = sorted(documents.values_list("pk", flat=True))
        for at in range(0, len(ids), _STEP):
            _take_back(withdrawal, documents.filter(pk__in=ids[at : at + _STEP]))
        _finish(withdrawal, source_ids)


@transaction.atomic
def _take_back(withdrawal: Withdrawal, documents: QuerySet[Document]) -> None:
    heirs = repeats.pass_on(list(documents.select_for_update().order_by("pk").values_list("pk", flat=True)))
    sql.rows(
        f'UPDATE documents_document SET "key" = {_UNIQUE_KEY}, withdrawn_at = %s WHERE {sql.among("id")}',
        [clock.epoch(clock.now()), sql.integers(one.id for one in heirs.going)],
    )
    repeats.succeed(heirs, withdrawal=withdrawal)
    by_source = defaultdict(list)
    for one in heirs.going:
        by_source[one.row[rows.SOURCE]].append(one.id)
    for source_id, ids in by_source.items():
        Parcel.objects.create(source_id=source_id, kinds=0, withdrawal=withdrawal, withdrawn=ids)
    withdrawal.removed += len(heirs.going) - len(heirs.replacements)
    withdrawal.passed_on += len(heirs.kept) + len(heirs.replacements)
    withdrawal.erased += sum(one.erased for one in heirs.going if one.id not in heirs.replacements)
    holders = {(row[rows.IMPORT], row[rows.SOURCE]) for row in (heirs.kept | heirs.replacements).values()}
    names = {f"import {run}" if run else f"source {Source.objects.get(pk=source)}" for run, source in holders}
    withdrawal.heirs = sorted(names.union(withdrawal.heirs))
    withdrawal.save(update_fields=["removed", "passed_on", "erased", "heirs"])


@transaction.atomic
def _finish(withdrawal: Withdrawal, source_ids: list[int]) -> None:
    # Each source gets a parcel, as its coverage changes even where all of its documents passed to others.
    for source in Source.objects.filter(pk__in=source_ids):
        Parcel.objects.create(source=source, kinds=0, withdrawal=withdrawal)
    withdrawal.finished_at = clock.now()
    withdrawal.save(update_fields=["finished_at"])
    undone = {"pk": withdrawal.undone_id} if withdrawal.undone_id else {"sources": source_ids}
    Import.objects.filter(undone_at=None, **undone).update(undone_at=withdrawal.finished_at)
    jobs.nudge("score")


def unindex() -> None:
    """Take withdrawn documents out of the word index, once no withdrawal is waiting to be published."""
    waiting = Exists(Parcel.objects.filter(withdrawal__isnull=False))
    due = Document.with_withdrawn.filter(~waiting, withdrawn_at__isnull=False, unindexed_at=None)
    while due.exists():
        with transaction.atomic():
            columns = ("pk", "published_at", "title", "text", "erased_at")
            found = list(due.select_for_update().order_by("pk").values_list(*columns)[:_STEP])
            search.remove([(pk, clock.epoch(at), full_text(*parts)) for pk, at, *parts, erased in found if not erased])
            Document.with_withdrawn.filter(pk__in=[row[0] for row in found]).update(unindexed_at=clock.now())
