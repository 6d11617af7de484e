"""The log of what each batch changed. A reader keeps the id of the last batch it saw, and asks for what came after."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
from django.db.models import Min, Q
from numpy.typing import NDArray

from apps.core import sql
from apps.core.errors import Invalid
from apps.markets.coins import MARKET_ID
from apps.sentiment.models import Batch, Change
from apps.sentiment.storage import mentions

ARRIVED, BACKFILLED, REVISED, WITHDRAWN = range(4)
"""What became of a document. Only one that came live, within a day of its publication, has ARRIVED."""
DOCUMENT = np.dtype([("id", "<i8"), ("published_at", "<i8"), ("what", "i1")])


class Changed(NamedTuple):
    """Part of what one batch changed. A rewrite has many parts, and a document or bucket may be in several."""

    batch: int
    kind: str
    documents: NDArray
    buckets: NDArray
    """Keys, which `revisions.series_of`, `interval_of` and `start_of` take apart."""


def entry(batch: Batch, old: NDArray, new: NDArray, buckets: NDArray) -> Change:
    """The unsaved entry for mentions `old` becoming `new`. It needs all of a document's changed mentions."""
    ids, first = np.unique(new["document_id"], return_index=True)
    documents = np.zeros(len(ids), DOCUMENT)
    documents["id"], documents["published_at"] = ids, new["published_at"][first]
    was_there, is_there = (
        np.isin(ids, side["document_id"][(side["coin"] == MARKET_ID) & mentions.in_series(side)]) for side in (old, new)
    )
    came_live = ~new["late"][first] & (batch.kind == Batch.Kind.LIVE)
    documents["what"] = np.select(
        [was_there == is_there, was_there, came_live], [REVISED, WITHDRAWN, ARRIVED], BACKFILLED
    )
    return Change(batch=batch, documents=documents.tobytes(), buckets=np.unique(buckets).astype("<i8").tobytes())


def log_buckets(batch: Batch, buckets: NDArray) -> None:
    """Record buckets that changed though no mention did."""
    if len(buckets):
        Change.objects.create(batch=batch, documents=b"", buckets=np.unique(buckets).astype("<i8").tobytes())


def between(after: int, batch: int, *, live_only: bool = False) -> Iterator[Changed]:
    """What the batches from just after one up to another changed, in order. See `reaches_back_to`."""
    listed = sql.rows(
        "SELECT c.id, kind FROM sentiment_change c JOIN sentiment_batch b ON b.id = batch_id"
        f" WHERE batch_id > %s AND batch_id <= %s{' AND kind = %s' * live_only} ORDER BY batch_id, c.id",
        [after, batch, *[Batch.Kind.LIVE.value] * live_only],
    )
    for kind, group in groupby(listed, lambda row: row[1]):
        ids, step = [pk for pk, _ in group], 200 if kind == Batch.Kind.LIVE else 5
        for at in range(0, len(ids), step):
            query = f"SELECT batch_id, documents, buckets FROM sentiment_change WHERE {sql.among('id')} ORDER BY 1, id"
            for pk, documents, buckets in sql.rows(query, [sql.integers(ids[at : at + step])]):
                yield Changed(pk, kind, np.frombuffer(documents, DOCUMENT), np.frombuffer(buckets, "<i8"))


def of_batch(batch: int) -> Iterator[Changed]:
    return between(batch - 1, batch)


def reaches_back_to(after: int) -> bool:
    """Whether the log holds everything since this batch. It is pruned, and release 0.1.0 kept none."""
    return after >= (Change.objects.filter(documents=b"", buckets=b"").aggregate(at=Min("batch"))["at"] or 0)


def require_mentions(batch: int) -> None:
    """Refuse a batch whose documents can no longer all be found, or with the scores that they had."""
    rescored = Q(kind=Batch.Kind.RESCORING, pk__lte=batch)
    withdrawn_since = Q(kind=Batch.Kind.WITHDRAWAL, pk__gt=batch)
    if batch and Batch.objects.filter(rescored | withdrawn_since).exists() and not reaches_back_to(batch):
        raise Invalid("Documents' scores from that time have been pruned. Ask for a later time.", field="as_of")


def prune(batch: int) -> None:
    """Forget the entries up to this batch. An empty one is left, to say so."""
    while old := list(Change.objects.filter(batch__lte=batch).order_by("-batch").values_list("pk", flat=True)[:200]):
        Change.objects.filter(pk__in=old).delete()
    Change.objects.create(batch_id=batch, documents=b"", buckets=b"")
