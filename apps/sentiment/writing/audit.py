"""Checking the stored series against a recomputation."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from apps.core import clock, locks, sql
from apps.documents.models import Parcel
from apps.documents.reading import DOCUMENTS
from apps.markets.coins import MARKET_ID, all_ids
from apps.sentiment import editions
from apps.sentiment.models import CURRENT
from apps.sentiment.storage import mentions, revisions, sums
from apps.sentiment.writing import weighting

_STEP = 16 * clock.DAY


def discrepancies(*, rescore: bool = True) -> list[str]:
    """Ways in which buckets differ from their mentions and, with `rescore`, mentions from the documents read afresh."""
    with locks.held("series", wait=True):
        periods = sql.rows(
            f"SELECT published_at / {_STEP} FROM sentiment_mention UNION"
            f" SELECT start / {_STEP} FROM sentiment_revision WHERE series >= 0 ORDER BY 1"
        )
        found = [problem for (period,) in periods for problem in _check(period * _STEP, rescore)]
        unpublished = sql.rows(
            f"SELECT id FROM {DOCUMENTS} d WHERE erased_at IS NULL AND NOT EXISTS"
            " (SELECT 1 FROM sentiment_mention WHERE document_id = d.id AND coin = %s)",
            [MARKET_ID],
        )
        # Read second, since a running service may store more at any time.
        waiting = {pk for ids in Parcel.objects.values_list("documents", flat=True) for pk in ids}
    lost = sum(pk not in waiting for (pk,) in unpublished)
    return found + [f"{lost} documents are not in the series"] * bool(lost)


def _check(start: int, rescore: bool) -> Iterator[str]:
    when = f"in the 16 days from {clock.from_epoch(start):%Y-%m-%d}"
    held = mentions.of_days(np.arange(start, start + _STEP, clock.DAY))
    if len(mentions.difference(held, weighting.set_weights(held))[0]):
        yield f"Copies or weights are wrong {when}"
    if rescore and (edition := editions.published()):
        fresh = mentions.score_documents(np.unique(held["document_id"]), edition, editions.reader_for(edition))
        live = held[np.isin(held["document_id"], fresh["document_id"])]
        fields = ["document_id", "coin", "spam", "known", "score", "label"]
        if sorted(fresh[fields].tolist()) != sorted(live[fields].tolist()):
            yield f"Scores differ from a fresh reading {when}"

    stored = sql.rows(
        'SELECT series, "interval", start, sums FROM sentiment_revision'
        f' WHERE {sql.among("series")} AND "interval" IN (%s, %s) AND start >= %s AND start < %s AND until = %s',
        [sql.integers(all_ids()), clock.HOUR, clock.DAY, start, start + _STEP, CURRENT],
    )
    rows, owner = revisions.unpack([row[3] for row in stored], sums.WIDTH)
    keys = sums.bucket_key(*np.array([row[:3] for row in stored], np.int64).reshape(-1, 3).T)[owner]
    expected = _over_layers(*sums.changes(mentions.join([]), held, arrival=True))
    if not all(map(np.array_equal, _over_layers(keys, rows), expected)):
        yield f"Buckets differ from their mentions {when}"


def _over_layers(keys: NDArray, rows: NDArray) -> tuple[NDArray, NDArray]:
    rows = rows.copy()
    rows[:, sums.SLOT] %= sums.KIND_SLOTS
    return sums.total(keys, rows)
