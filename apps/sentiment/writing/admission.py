"""Adding a batch's scored parcels to the series. Each step can be repeated, so a batch cut off is run again."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from apps.core import clock
from apps.documents.models import Parcel
from apps.sentiment.models import Batch, ScoredParcel
from apps.sentiment.storage import coverage, mentions
from apps.sentiment.writing import buckets, engagement, rescoring, scoring, weighting

_AT_ONCE = 30_000
"""Mentions in one transaction."""
_IN_MEMORY = 1_000_000
"""Mentions gathered in one pass over the parcels, which need not be in time order."""


def admit(batch: Batch) -> None:
    sizes: Counter[int] = Counter()
    for found in _parcels(batch, 0, 2**62):
        days, counts = np.unique(mentions.days_of(found), return_counts=True)
        sizes.update(dict(zip(days.tolist(), counts.tolist(), strict=True)))
    for days_in_memory in _day_groups(sizes, sorted(sizes), _IN_MEMORY):
        gathered = mentions.join(list(_parcels(batch, days_in_memory[0], days_in_memory[-1] + clock.DAY)))
        gathered = gathered[np.argsort(gathered["published_at"])]
        times = np.ascontiguousarray(gathered["published_at"])
        for group in _day_groups(sizes, days_in_memory, _AT_ONCE):
            low, high = np.searchsorted(times, [group[0], group[-1] + clock.DAY])
            _admit_days(batch, np.array(group), gathered[low:high])

    parcels = Parcel.objects.filter(scored__batch=batch).defer("documents")
    recounted = [pk for ids in parcels.values_list("recounted", flat=True) for pk in ids]
    rescoring.reweigh(batch, rescoring.in_time_order(recounted))
    coverage.record(batch, parcels.iterator())


def _parcels(batch: Batch, start: int, end: int) -> Iterator[NDArray]:
    scored = ScoredParcel.objects.filter(batch=batch, first_time__lt=end, last_time__gte=start)
    for pk in scored.order_by("pk").values_list("pk", flat=True):
        found = scoring.staged(ScoredParcel.objects.get(pk=pk), batch.edition)
        yield found[(found["published_at"] >= start) & (found["published_at"] < end)]


def _day_groups(sizes: Counter[int], days: list[int], most: int) -> Iterator[list[int]]:
    group: list[int] = []
    size = 0
    for day in days:
        if group and (size + sizes[day] > most or day - group[0] > 366 * clock.DAY * most // _AT_ONCE):
            yield group
            group, size = [], 0
        group.append(day)
        size += sizes[day]
    if group:
        yield group


def _admit_days(batch: Batch, days: NDArray, arrived: NDArray) -> None:
    held = mentions.of_days(days)
    # A document is in two parcels if someone took it over from an import.
    arrived = arrived[np.unique(mentions.keys(arrived), return_index=True)[1]]
    arrived = arrived[~np.isin(arrived["document_id"], held["document_id"])]
    if len(arrived):
        engagement.weigh(arrived, batch.edition.multipliers)
        buckets.amend(batch, held, weighting.set_weights(mentions.join([held, arrived])), arrival=True)
