"""Scoring parcels and the parts of a rescoring. Any number of workers can do so at once; none of it is visible yet."""

import math
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import F, Max, Q, QuerySet
from numpy.typing import NDArray

from apps.core import locks, processes
from apps.documents.models import Parcel
from apps.sentiment import editions
from apps.sentiment.models import Batch, Edition, RescoringPart, ScoredParcel
from apps.sentiment.storage import batches, mentions
from apps.sentiment.writing import extraction
from ml.text.reader import Reader

LIVE = Q(brought_by=None, withdrawal=None)
"""The parcels that go into live batches. The others wait until their import or withdrawal is whole."""
FINISHED = Q(withdrawal__finished_at__isnull=False) | Q(withdrawal=None, brought_by__finished_at__isnull=False)
_LOCKS = 64
_SMALL, _MOST_TOGETHER = 100, 300


def live_edition() -> Edition:
    """What arrives is scored like the rest of the series, until a rescoring has brought all of it to a new edition."""
    return editions.published() or (batch.edition if (batch := batches.rewrite()) else editions.wanted())


def score_live(*, wait: bool = False) -> int:
    """Score the live parcels so far that no one else is scoring, and return how many. `wait` also waits for others."""
    waiting = Parcel.objects.filter(LIVE, scored=None)
    if (last := waiting.aggregate(last=Max("pk"))["last"]) is None:
        return 0
    waiting, edition = waiting.filter(pk__lte=last), live_edition()
    # A call of the reader costs as much as a hundred texts, so small parcels go through it together.
    with locks.held("small-parcels", wait=wait) as free:
        if not free:
            return 0  # Whoever has it goes on to the large ones.
        small = [parcel for parcel in waiting.order_by("pk")[:_MOST_TOGETHER] if len(parcel.documents) <= _SMALL]
        done = _score_parcels(small, edition)
    return done + _share(waiting, lambda: _parcel_scorer(edition), "parcel", wait)


def score_bulk(*, wait: bool = False, seconds: float = math.inf) -> int:
    """The same for a rescoring and for imports, starting no more after some seconds."""
    deadline = time.monotonic() + seconds
    return score_parts(wait=wait, seconds=seconds) + _share(
        Parcel.objects.filter(~LIVE, scored=None), lambda: _parcel_scorer(editions.wanted()), "import", wait, deadline
    )


def finished_but_unscored() -> bool:
    """As after a withdrawal, or an import that was cut off once it had stored everything."""
    return Parcel.objects.filter(FINISHED, scored=None).exists()


def score_parts(*, wait: bool, seconds: float = math.inf) -> int:
    waiting = RescoringPart.objects.filter(scored=False, batch__edition__abandoned=False)
    return _share(waiting, lambda: _score_part, "part", wait, time.monotonic() + seconds)


def score_pending(*, wait: bool = False) -> int:
    return score_live(wait=wait) + score_bulk(wait=wait)


@contextmanager
def helpers(wanted: int) -> Iterator[None]:
    """Processes, at most one for each other core, that score whatever imports and rescorings have waiting."""
    with ExitStack() as stack:
        for _ in range(min(wanted, (os.cpu_count() or 1) - 1, settings.THREADS - 1)):
            helper = processes.start_command("score_imports", stdout=subprocess.DEVNULL)
            stack.callback(helper.wait)
            stack.callback(helper.kill)
        yield


def staged(scored: ScoredParcel, edition: Edition) -> NDArray:
    """A parcel's mentions under this edition. If it was scored under another, all but erased texts are read again."""
    found = np.frombuffer(scored.mentions, mentions.MENTION)
    if scored.edition_id != edition.pk:
        fresh = _score_new(np.unique(found["document_id"]), edition)
        found = mentions.join([found[~np.isin(found["document_id"], fresh["document_id"])], fresh])
        ScoredParcel.objects.filter(pk=scored.pk).update(edition=edition, mentions=found.tobytes())
    return found


def _share(
    waiting: QuerySet,
    make_scorer: Callable[[], Callable[[int], bool]],
    name: str,
    wait: bool,
    deadline: float = math.inf,
) -> int:
    """Work through the rows `waiting`, each under a lock, so that workers pass over each other's."""

    def attempt(pk: int, *, wait: bool) -> bool:
        with locks.held(f"{name}-{pk % _LOCKS}", wait=wait) as free:
            return free and score(pk)

    done = 0
    while time.monotonic() < deadline and (
        pending := list(waiting.order_by("pk").values_list("pk", flat=True)[:_LOCKS])
    ):
        score = make_scorer()
        scored = sum(attempt(pk, wait=False) for pk in pending if time.monotonic() < deadline)
        if not scored and not wait:
            break
        done += scored or attempt(pending[0], wait=True)
    return done


def _parcel_scorer(edition: Edition) -> Callable[[int], bool]:
    return lambda pk: _score_parcels(list(Parcel.objects.filter(pk=pk, scored=None)), edition) > 0


def _score_parcels(parcels: list[Parcel], edition: Edition) -> int:
    if not parcels:
        return 0
    found, scored = _score_new([pk for parcel in parcels for pk in parcel.documents], edition), []
    for parcel in parcels:
        own = mentions.take(found, np.isin(found["document_id"], parcel.documents)) if len(parcels) > 1 else found
        times = own["published_at"] if len(own) else np.zeros(1, np.int64)
        scored.append(
            ScoredParcel(
                parcel=parcel, edition=edition, first_time=times.min(), last_time=times.max(), mentions=own.tobytes()
            )
        )
    with transaction.atomic():
        # Meanwhile an abandoned import may have been discarded, or another worker may have scored the same.
        locked = Parcel.objects.select_for_update().filter(pk__in=[parcel.pk for parcel in parcels]).order_by("pk")
        left = set(locked.values_list("pk", flat=True))
        left -= set(ScoredParcel.objects.filter(pk__in=left).values_list("pk", flat=True))
        ScoredParcel.objects.bulk_create([one for one in scored if one.pk in left])
    return len(parcels)


def _score_new(ids: list[int] | NDArray, edition: Edition) -> NDArray:
    if not len(ids):
        return mentions.join([])

    def score(edition: Edition, reader: Reader) -> NDArray:
        return extraction.score_or_set_aside(ids, edition, reader, new=True)

    try:
        return score(edition, editions.reader_for(edition))
    except Exception:
        # The published scorer may be broken, or gone from the settings, while its successor's rescoring is under way.
        if (wanted := editions.wanted()).scorer == edition.scorer and wanted.folder == edition.folder:
            raise
        return score(wanted, editions.reader_for(wanted))


def _score_part(pk: int) -> bool:
    waiting = RescoringPart.objects.filter(pk=pk, scored=False, batch__edition__abandoned=False)
    if (part := waiting.select_related("batch__edition").defer("batch__days", "batch__edition__coins").first()) is None:
        return False
    edition = part.batch.edition
    found = extraction.score_or_set_aside(part.documents, edition, editions.reader_for(edition), new=False)
    with transaction.atomic():
        if RescoringPart.objects.filter(pk=pk, scored=False).update(scored=True, mentions=found.tobytes()):
            Batch.objects.filter(pk=part.batch_id).update(rescored=F("rescored") + len(part.documents))
    return True
