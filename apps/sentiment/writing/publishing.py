"""Live batches, and the jobs and calls that bring the series up to date."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

import numpy as np
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Length

from apps.core import clock, jobs, locks
from apps.documents.models import Parcel
from apps.sentiment.models import Batch, ScoredParcel
from apps.sentiment.storage import batches, changes, coverage, mentions
from apps.sentiment.writing import arrivals, extraction, recovery, rewriting, scoring, settling
from apps.sentiment.writing.locking import series_lock

logger = logging.getLogger(__name__)

_MOST_BYTES = 5_000 * mentions.MENTION.itemsize
"""Of mentions in a live batch, unless one parcel has more."""
_MOST_PARCELS = 500
_RETRY_AFTER = timedelta(minutes=1)


def catch_up(report: Callable[[str], None] = lambda _: None) -> None:
    """Return once everything stored so far is scored and in the series, under the edition now wanted."""
    with locks.held("catching-up"):
        report("Scoring")
        scoring.score_pending(wait=True)
        publish(wait=True, report=report)


def someone_is_catching_up() -> bool:
    with locks.held("catching-up") as free:
        return not free


def publish(*, wait: bool = False, report: Callable[[str], None] = lambda _: None) -> None:
    """Publish what is scored, and rescore if that is due. Without `wait`, what another process is at is left to it."""
    rewriting.rewrite(wait=wait, report=report)
    if publish_live(wait=wait):
        # A withdrawal waits for earlier live parcels, and the very first batch may have been of an older edition.
        rewriting.rewrite(wait=wait, report=report)
    batches.wait_until_visible()


def score_and_publish() -> None:
    """The job that a new parcel starts."""
    if scoring.score_live():
        if publish_live():
            jobs.nudge("stories")
        # A worker that a later parcel woke may have found this one at work, and left it.
        jobs.nudge("score")


def keep_publishing() -> None:
    """The job that finds what others left undone. It runs beside the readers, so it takes its clock to be theirs."""
    if newest := batches.newest():
        if batches.is_stamped_ahead(newest):
            with series_lock():
                batches.pull_back_stamps()
        elif newest.visible_at is None:
            recovery.newest_batch()
    publish_live()


def publish_live(*, wait: bool = False) -> bool:
    """Publish the scored parcels of collectors and the API, and say whether there were any."""
    if not wait and not _ready().exists():
        return False
    published = False
    with locks.held("publish", wait=wait) as free:
        ready = _ready().order_by("pk")
        if wait:
            recovery.newest_batch()
            # A command must return, however fast more arrive.
            ready = ready.filter(pk__lte=ready.values_list("pk", flat=True).last() or 0)
        while free and (sizes := list(ready.values_list("pk", Length("mentions"))[:_MOST_PARCELS])):
            so_far = np.cumsum([size for _, size in sizes])
            _publish([pk for pk, _ in sizes[: max(1, int(np.searchsorted(so_far, _MOST_BYTES)))]])
            published = True
    return published


def _publish(parcel_ids: list[int]) -> None:
    """A parcel that cannot be published is found by halving, and set aside for a while."""
    try:
        with _live_batch() as batch:
            _admit(batch, parcel_ids)
    except (OperationalError, InterfaceError, OSError):
        raise  # The database or the disk, which is no parcel's fault.
    except Exception as error:
        if len(parcel_ids) > 1:
            _publish(parcel_ids[: len(parcel_ids) // 2])
            _publish(parcel_ids[len(parcel_ids) // 2 :])
        else:
            logger.exception("Parcel %s could not be published", parcel_ids[0])
            ScoredParcel.objects.filter(pk=parcel_ids[0]).update(
                failed_at=clock.now(), error=extraction.describe(error)
            )


@contextmanager
def _live_batch() -> Iterator[Batch]:
    """A live batch, which is one transaction and holds up all others. It is visible shortly after the block ends."""
    with series_lock():
        last = recovery.newest_batch()
        with transaction.atomic():
            batch = batches.begin(Batch.Kind.LIVE, scoring.live_edition(), last)
            yield batch
        batches.stamp(batch, last.visible_at if last else None)


def _ready() -> QuerySet[ScoredParcel]:
    live = ScoredParcel.objects.filter(parcel__brought_by=None, parcel__withdrawal=None)
    return live.filter(Q(failed_at=None) | Q(failed_at__lt=clock.now() - _RETRY_AFTER))


def _admit(batch: Batch, parcel_ids: list[int]) -> None:
    scored = list(ScoredParcel.objects.filter(pk__in=parcel_ids).select_related("parcel").order_by("pk"))
    fresh = mentions.join([scoring.staged(one, batch.edition) for one in scored])
    recounted = np.array([pk for one in scored for pk in one.parcel.recounted], np.int64)
    if len(ids := np.union1d(fresh["document_id"], recounted)):
        old = mentions.latest(ids, batch.before)
        new = arrivals.admitted(batch, old, fresh)
        arrivals.recount(batch, new, recounted)
        settling.settle(batch, old, new, arriving=True)
    changes.log_buckets(batch, coverage.record(batch, [one.parcel for one in scored]))
    Parcel.objects.filter(pk__in=parcel_ids).only("pk").delete()
