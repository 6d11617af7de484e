"""Checking the stored series against a recomputation. It reads one batch, so the service can go on meanwhile."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from apps.core import clock
from apps.documents.models import Parcel
from apps.sentiment import editions
from apps.sentiment.models import Batch, ScoringFailure
from apps.sentiment.storage import batches, mentions, revisions, sums, table_scans
from apps.sentiment.writing import extraction, weighting

_STEP = 16 * clock.DAY
_SCORED = ["document_id", "coin", "spam", "known", "score", "label", "language", "event", "bits"]


def discrepancies(*, rescore: bool = True) -> list[str]:
    """Ways in which buckets differ from their mentions and, with `rescore`, mentions from the documents read afresh."""
    # A running service may store and publish more at any time, so each list is read after the one it can leave.
    unpublished = table_scans.unpublished_documents()
    waiting = {pk for ids in Parcel.objects.values_list("documents", flat=True) for pk in ids}
    lost = len((unpublished - waiting) & table_scans.unpublished_documents()) if unpublished - waiting else 0
    found = [f"{lost} documents are not in the series"] * bool(lost)
    if batch := batches.newest():
        series = [one for one in table_scans.series() if 0 <= sums.family_and_coin(one)[0] < sums.concept_family(0)]
        found += [problem for start in table_scans.periods(_STEP) for problem in _check(batch, series, start, rescore)]
    return found


def _check(batch: Batch, series: list[int], start: int, rescore: bool) -> Iterator[str]:
    when = f"in the 16 days from {clock.from_epoch(start):%Y-%m-%d}"
    held = mentions.latest_of_days(np.arange(start, start + _STEP, clock.DAY), batch.pk)
    present = mentions.take(held, ~held["gone"])
    if (weighting.find_copies(present) != present["copy"]).any() or (
        weighting.weights(present) != present["weight"]
    ).any():
        yield f"Copies or weights are wrong {when}"
    if rescore:
        ids = np.setdiff1d(present["document_id"], list(ScoringFailure.objects.values_list("pk", flat=True)))
        fresh = extraction.score_documents(ids, batch.edition, editions.reader_for(batch.edition))
        with_text = present[np.isin(present["document_id"], fresh["document_id"])]
        if sorted(fresh[_SCORED].tolist()) != sorted(with_text[_SCORED].tolist()):
            yield f"Scores differ from a fresh reading {when}"

    stored = [
        revisions.read(series, range(start, start + _STEP, step), batch.pk, sums.WIDTH) for step in revisions.STORED
    ]
    keys, rows = np.concatenate([one.bucket[one.owner] for one in stored]), np.concatenate([one.rows for one in stored])
    if not all(map(np.array_equal, _over_layers(keys, rows), _over_layers(*sums.changes(held[:0], held)))):
        yield f"Buckets differ from their mentions {when}"


def _over_layers(keys: NDArray, rows: NDArray) -> sums.Changes:
    rows[:, sums.SLOT] %= sums.KIND_SLOTS
    return sums.total(keys, rows)
