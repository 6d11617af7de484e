"""The one writer of the series: it gathers pending work into a batch, and stamps the batch to make it visible."""

import math
from collections.abc import Callable

from django.db import transaction
from django.db.models import Q, QuerySet

from apps.core import clock, locks
from apps.documents.models import Import, Parcel
from apps.markets.coins import all_ids
from apps.sentiment import editions
from apps.sentiment.models import Batch, ScoredParcel
from apps.sentiment.storage import revisions
from apps.sentiment.writing import admission, rescoring, scoring

COMMIT_SECONDS = 0.25


def publish(*, wait: bool = False) -> None:
    """Publish what is scored, under the edition now wanted. Returns at once if another process is at it, or waits."""
    with locks.held("series", wait=wait) as free:
        if free:
            if unfinished := Batch.objects.filter(visible_at=None).first():
                _finish(unfinished)
            if batch := _open():
                _finish(batch)


def catch_up(report: Callable[[str], None] = lambda _: None) -> None:
    """Return once everything stored so far is scored and in the series."""
    report("Scoring")
    scoring.score_pending(wait=True)
    report("Publishing")
    publish(wait=True)


def _ready() -> QuerySet[ScoredParcel]:
    """Scored parcels, less those of imports that are not yet finished and scored to the end."""
    unscored = Parcel.objects.filter(scored=None, brought_by__isnull=False).values("brought_by")
    whole = Import.objects.exclude(finished_at=None).exclude(pk__in=unscored)
    return ScoredParcel.objects.filter(Q(parcel__brought_by=None) | Q(parcel__brought_by__in=whole))


def _open() -> Batch | None:
    edition, previous = editions.wanted(), editions.published()
    if previous in (edition, None) and not _ready().exists():
        return None
    if previous != edition:
        # A scorer that cannot load must fail here, before a batch is bound to it.
        editions.reader_for(edition)
    with transaction.atomic():
        batch = Batch.objects.create(edition=edition)
        _ready().update(batch=batch)
    return batch


def _finish(batch: Batch) -> None:
    previous = editions.published()
    if previous and previous != batch.edition:
        rescoring.rescore(batch, previous)
    admission.admit(batch)
    with transaction.atomic():
        parcels = list(ScoredParcel.objects.filter(batch=batch).values_list("pk", flat=True))
        ScoredParcel.objects.filter(batch=batch).delete()
        Parcel.objects.filter(pk__in=parcels).only("pk").delete()
    # Alone in its transaction, which therefore commits well within COMMIT_SECONDS however large the batch.
    with transaction.atomic():
        # The stamp is a whole second just ahead, which readers wait for. So no reader has seen a time at or after
        # it without this batch, and the time printed in replies is exact.
        ahead = clock.from_epoch(math.ceil(clock.now().timestamp() + COMMIT_SECONDS))
        newest = Batch.objects.exclude(visible_at=None).values_list("visible_at", flat=True).last()
        batch.visible_at = max(ahead, newest or ahead)
        batch.save(update_fields=["visible_at"])
    clock.wait_until(ahead)
    with transaction.atomic():
        revisions.thin_open(all_ids())
