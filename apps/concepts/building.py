"""A *pass* brings some versions' buckets from one batch up to a later one, some whole days at a time.

Its steps can be repeated, and readers see nothing of it until it has ended.
"""

import time
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from apps.concepts import matching
from apps.concepts.models import ConceptVersion
from apps.core import clock
from apps.sentiment.storage import batches, changes, mentions, subsets, sums
from apps.sentiment.writing import subset_buckets

DOCUMENTS_AT_ONCE = 10_000


def run(versions: Sequence[ConceptVersion], batch: int, deadline: float) -> int | None:
    """Go on with the pass of versions that are equally far, or begin one up to `batch`.

    Returns the batch that it reached if it has ended. The caller then calls `finish`.
    """
    after, start = versions[0].read_to, versions[0].next_day
    batch = versions[0].reading_to or batch
    withdrawals = [one for one in batches.withdrawals() if (after or 0) < one <= batch]
    replaced: list[int] = []
    if withdrawals and versions[0].served_at:
        # They still give the first vintages of their time.
        once_served = ConceptVersion.objects.filter(served_at__isnull=False, replaced_at__isnull=False)
        replaced = list(once_served.values_list("pk", flat=True))

    for number, (first_day, ids) in enumerate(_steps(after, batch, start)):
        if number:
            ConceptVersion.objects.filter(pk__in=[one.pk for one in versions]).update(
                reading_to=batch, next_day=first_day
            )
            if time.monotonic() > deadline:
                return None
        matching.read(versions, subsets.first_published(ids, after or 0, batch))
        _write([one.pk for one in versions], ids, after, batch)
        for withdrawal in withdrawals:
            subset_buckets.correct(ids, partial(_choose, [*(one.pk for one in versions), *replaced]), withdrawal)
    return batch


def finish(versions: Sequence[ConceptVersion], batch: int) -> None:
    ConceptVersion.objects.filter(pk__in=[one.pk for one in versions]).update(
        read_to=batch, reading_to=None, next_day=0
    )


def _steps(after: int | None, batch: int, start: int) -> Iterator[tuple[int, NDArray]]:
    """The documents that may have changed, from the day `start` on: each step's first day, and its ids."""
    if after is None or not changes.reaches_back_to(after):
        while len((found := subsets.next_days(start, DOCUMENTS_AT_ONCE, batch))[0]):
            yield start, found[0]
            start = int(found[1].max() // clock.DAY + 1) * clock.DAY
        return
    logged = np.concatenate([np.zeros(0, changes.DOCUMENT), *(one.documents for one in changes.between(after, batch))])
    order = np.argsort(logged["published_at"])
    ids, days = logged["id"][order], logged["published_at"][order] // clock.DAY * clock.DAY
    low = int(np.searchsorted(days, start))
    while low < len(ids):
        high = int(np.searchsorted(days, days[min(low + DOCUMENTS_AT_ONCE, len(ids)) - 1], "right"))
        yield int(days[low]), np.unique(ids[low:high])
        low = high


def _write(versions: list[int], ids: NDArray, after: int | None, batch: int) -> None:
    if len(scored := np.unique(matching.stored(versions, ids)[:, 1])):
        # No one can ask how a new version stood before it was served, but alerts look a few batches back.
        interim_from = clock.epoch(clock.now()) - clock.DAY if after is None else 0
        subset_buckets.follow(scored, partial(_choose, versions), after, batch, interim_from=interim_from)


def _choose(versions: list[int], found: NDArray) -> Iterator[tuple[int, NDArray, NDArray]]:
    scores = matching.stored(versions, np.unique(found["document_id"]))
    for version in np.unique(scores[:, 0]).tolist():
        _, ids, values = scores[scores[:, 0] == version].T
        own = np.isin(found["document_id"], ids)
        values = values[np.searchsorted(ids, found["document_id"][own])]
        yield sums.concept_family(version), own, matching.with_scores(mentions.take(found, own), values)
