"""Keeping the served concepts level with sentiment, building new versions, and handing over to them."""

import math
import time
from collections.abc import Sequence
from datetime import datetime

from django.db import transaction

from apps.concepts import building, versions
from apps.concepts import progress as log
from apps.concepts.models import ConceptVersion
from apps.core import clock, jobs, locks
from apps.sentiment.storage import batches, selections

RUN_SECONDS = 20
BUILD_LOCK = "concept-builds"


def keep_up() -> None:
    """The job for versions that are built. It leaves the rest of a long task to its next run."""
    ready = ConceptVersion.objects.filter(replaced_at=None, read_to__isnull=False)
    if ready.exclude(read_to=batches.visible_batch(), served_at__isnull=False).exists():
        with locks.held("concepts") as free:
            if free:
                _keep_up(time.monotonic() + RUN_SECONDS)


def build() -> None:
    """The job for new versions. It has a lock of its own, so that it holds up no live document."""
    if ConceptVersion.objects.filter(replaced_at=None, read_to=None).exists():
        with locks.held(BUILD_LOCK) as free:
            if free:
                _build(time.monotonic() + RUN_SECONDS)


def catch_up(seconds: float = math.inf) -> None:
    """Return once every concept has read all that is published, or after about so long."""
    deadline = time.monotonic() + seconds
    for lock, work in (("concepts", _keep_up), (BUILD_LOCK, _build), ("concepts", _keep_up)):
        with locks.held(lock, wait=True):
            work(deadline)


def _build(deadline: float) -> None:
    while time.monotonic() < deadline:
        in_use = list(versions.in_use())
        newest = {version.concept_id: version for version in in_use}
        _retire([one for one in in_use if one.read_to is None and one != newest[one.concept_id]])
        new = [version for version in newest.values() if version.read_to is None]
        if not new:
            return
        # An erased document takes its score from the served version, which must therefore have read it.
        batch = log.last().batch if any(version.served_at for version in in_use) else batches.visible_batch()
        group = [one for one in new if (one.reading_to, one.next_day) == (new[0].reading_to, new[0].next_day)]
        if (reached := building.run(group, batch, deadline)) is not None:
            building.finish(group, reached)
            jobs.nudge("concepts")


def _keep_up(deadline: float) -> None:
    if log.is_ahead(log.last()):
        moment = clock.now() + batches.COMMIT_TIME
        log.pull_back(moment)
        ConceptVersion.objects.filter(served_at__gt=moment).update(served_at=moment)
    newest = batches.visible_batch()
    while (batch := _advance(newest, deadline)) is not None and batch < newest and time.monotonic() < deadline:
        pass
    waiting = versions.in_use().filter(served_at=None, read_to__lte=batch) if batch is not None else []
    for version in waiting:
        while version.read_to != batch and (reached := building.run([version], batch or 0, deadline)) is not None:
            building.finish([version], reached)
            version.refresh_from_db(fields=["read_to", "reading_to", "next_day"])
    if level := [version for version in waiting if version.read_to == batch]:
        clock.wait_until(_serve(level))
    clock.wait_until(log.last().visible_at)


def _advance(newest: int, deadline: float) -> int | None:
    """Take the served versions some batches on, together. Returns the batch they are at, unless time ran out."""
    served, after = list(versions.in_use().exclude(served_at=None)), log.last().batch
    unread = log.unread(after if served else max(after, newest - 1), newest)
    if not unread:
        return max(after, newest)
    reached = building.run(served, unread[-1][0], deadline) if served else newest
    if reached is not None:
        with transaction.atomic():
            building.finish(served, reached)
            log.record([one for one in unread if one[0] <= reached])
        jobs.nudge("alerts")
    return reached


@transaction.atomic
def _serve(level: Sequence[ConceptVersion]) -> datetime:
    moment = log.next_stamp()
    for version in level:
        if ConceptVersion.objects.filter(pk=version.pk, replaced_at=None).update(served_at=moment):
            _retire(list(versions.in_use().filter(concept=version.concept_id, number__lt=version.number)))
    return moment


def _retire(replaced: Sequence[ConceptVersion]) -> None:
    if replaced:
        ConceptVersion.objects.filter(pk__in=[one.pk for one in replaced]).update(replaced_at=clock.now(), scores=None)


def progress(version: ConceptVersion) -> float:
    """The share of days that a version not yet ready has read."""
    days = selections.days_published()
    return min(len(range(days.start, version.next_day, clock.DAY)) / max(len(days), 1), 1)
