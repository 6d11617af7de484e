"""Keeping concept series level with the sentiment series, a few days at a time."""

import math
import time
from collections.abc import Iterator, Sequence
from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from apps.concepts import versions
from apps.concepts.building import Builder
from apps.concepts.models import Bucket, ConceptVersion, DayScores
from apps.core import clock, locks, sql
from apps.documents.models import Parcel
from apps.markets.coins import MARKET_ID, all_ids
from apps.sentiment.models import Batch
from apps.sentiment.storage import revisions, selections
from apps.sentiment.writing import publishing

RUN_SECONDS = 20
DOCUMENTS_AT_ONCE = 10_000
_DAYS_AT_ONCE = 400
_READERS_DONE = timedelta(minutes=1)


def keep_up() -> None:
    """The scheduled job. It gives way to imports and rescoring, and leaves the rest of a long task to its next run."""
    with locks.held("concepts") as free:
        if free and not _others_are_busy():
            _work(time.monotonic() + RUN_SECONDS)


def catch_up() -> None:
    """Return once every concept has read all that is published."""
    with locks.held("concepts", wait=True):
        while not _work(math.inf):
            publishing.publish(wait=True)


def _others_are_busy() -> bool:
    importing = Parcel.objects.filter(brought_by__isnull=False, created_at__gt=clock.now() - timedelta(minutes=5))
    return importing.exists() or Batch.objects.filter(visible_at=None, to_rescore__gt=0).exists()


def _work(deadline: float) -> bool:
    """Whether it got to the end."""
    batch = revisions.visible_batch()
    in_use = _retire(list(versions.in_use()))
    behind = [version for version in in_use if version.read_to is None or version.read_to < batch]
    changed = {read_to: _changed_days(read_to or 0, batch) for read_to in {version.read_to for version in behind}}
    wanted = {
        version.pk: _unbuilt(version, changed[version.read_to]) if version in behind else set() for version in in_use
    }
    builder = Builder(in_use)
    for days in _groups(set().union(*wanted.values())):
        if not builder.build(days, wanted) or time.monotonic() > deadline:
            return False
    if behind:
        ConceptVersion.objects.filter(pk__in=[version.pk for version in behind]).update(read_to=batch)
        _retire(list(versions.in_use()))
    _sweep()
    return True


def _changed_days(after: int, batch: int) -> dict[int, int]:
    """For each day revised since then, the newest batch to do so."""
    # Every new document shows in the market's day. A new edition can also move one between coins, which does not.
    editions = Batch.objects.filter(pk__gte=after, pk__lte=batch).values("edition").distinct()
    series = all_ids() if after and len(editions[:2]) > 1 else [MARKET_ID]
    return revisions.days_changed(series, after, batch)


def _unbuilt(version: ConceptVersion, changed: dict[int, int]) -> set[int]:
    query = f"SELECT day, batch FROM concepts_dayscores WHERE version_id = %s AND {sql.among('day')}"
    built = dict(sql.rows(query, [version.pk, sql.integers(changed)]))
    return {day for day, batch in changed.items() if built.get(day, 0) < batch}


def _groups(days: set[int]) -> Iterator[NDArray]:
    """Newest first, since those are the days that readers ask for."""
    group: list[int] = []
    size = 0
    for day in sorted(days, reverse=True):
        group.append(day)
        size += selections.count_on(day)
        if size >= DOCUMENTS_AT_ONCE or len(group) == _DAYS_AT_ONCE:
            yield np.array(group[::-1])
            group, size = [], 0
    if group:
        yield np.array(group[::-1])


def _retire(in_use: Sequence[ConceptVersion]) -> list[ConceptVersion]:
    """Keep each concept's newest version and its newest ready one, and return those."""
    newest = {version.concept_id: version for version in in_use}
    ready = {version.concept_id: version for version in in_use if version.read_to is not None}
    kept = {*newest.values(), *ready.values()}
    if replaced := [version.pk for version in in_use if version not in kept]:
        ConceptVersion.objects.filter(pk__in=replaced).update(replaced_at=clock.now(), scores=None)
    return [version for version in in_use if version in kept]


def _sweep() -> None:
    old = ConceptVersion.objects.filter(swept=False, replaced_at__lt=clock.now() - _READERS_DONE)
    for pk in old.values_list("pk", flat=True):
        for coin in all_ids():
            Bucket.objects.filter(version=pk, coin=coin).delete()
        DayScores.objects.filter(version=pk).delete()
        old.filter(pk=pk).update(swept=True)


def progress(version: ConceptVersion) -> float:
    """The share of days that a version not yet ready has read."""
    days = _changed_days(0, revisions.visible_batch())
    return 1 - len(_unbuilt(version, dict.fromkeys(days, 1))) / max(len(days), 1)
