"""Bringing some days of some concept versions up to date. Each version's days are replaced in one transaction."""

from collections.abc import Mapping, Sequence

import numpy as np
from django.db import transaction
from numpy.typing import NDArray

from apps.concepts import sums, vectors
from apps.concepts.models import ConceptVersion
from apps.concepts.sums import SCORED, UNREAD
from apps.core import locks, sql
from apps.documents import reading
from apps.markets.coins import all_ids
from apps.sentiment.models import Batch
from apps.sentiment.storage import mentions
from ml.concepts.relevance import term_scores
from ml.concepts.scoring import Scorer
from ml.text.tokens import words


class Builder:
    def __init__(self, versions: Sequence[ConceptVersion]) -> None:
        """`versions` are all those in use, oldest first within a concept."""
        self._versions = versions
        self._scorers: dict[int, Scorer] = {}

    def build(self, days: NDArray, wanted: Mapping[int, set[int]]) -> bool:
        """Build each version that wants any of these days. False if a half-written batch is in the way."""
        with locks.held("series", wait=True):
            batch = Batch.objects.order_by("pk").last()
            if batch is None or batch.visible_at is None:
                return False
            found = mentions.of_days(days)
        ingested = reading.fields(np.unique(found["document_id"][~found["late"]]), "ingested_at")
        grouped = sums.Days(found, dict(ingested))
        versions = [version for version in self._versions if not wanted[version.pk].isdisjoint(days.tolist())]
        scores = {version: _stored_scores(version, days, grouped.documents) for version in versions}
        self._read(grouped.documents, scores)
        for version in versions:
            for earlier in self._versions:
                erased = scores[version] == UNREAD
                if earlier.concept_id == version.concept_id and earlier.number < version.number and erased.any():
                    scores[version][erased] = _stored_scores(earlier, days, grouped.documents)[erased]
            _write(version, days, batch.pk, grouped, scores[version])
        return True

    def _read(self, documents: NDArray, scores: Mapping[ConceptVersion, NDArray]) -> None:
        """Fill in the scores that are missing, splitting each text into words once."""
        lacking = np.array([column == UNREAD for column in scores.values()])
        needy = [version for version, row in zip(scores, lacking, strict=True) if row.any()]
        scorers = [self._scorer(version).score for version in needy]
        ids, fresh = [], []
        for pk, text in reading.texts(documents[lacking.any(axis=0)], shown=False):
            found = words(text)
            ids.append(pk)
            fresh.append([score(found) for score in scorers])
        at = np.searchsorted(documents, ids)
        for version, column in zip(needy, np.array(fresh).reshape(len(ids), len(needy)).T, strict=True):
            held = scores[version][at]
            scores[version][at] = np.where(held == UNREAD, np.rint(column * mentions.SCORE_UNIT), held)

    def _scorer(self, version: ConceptVersion) -> Scorer:
        if version.pk not in self._scorers:
            row = ConceptVersion.objects.filter(pk=version.pk)
            if (scores := row.values_list("scores", flat=True).first()) is None:
                scores = term_scores(vectors.load(version.embedding), version.words)
                row.update(scores=scores)
            self._scorers[version.pk] = Scorer(scores)
        return self._scorers[version.pk]


def _of_days() -> str:
    return f"version_id = %s AND {sql.among('day')}"


def _stored_scores(version: ConceptVersion, days: NDArray, documents: NDArray) -> NDArray:
    packed = sql.rows(f"SELECT scores FROM concepts_dayscores WHERE {_of_days()}", [version.pk, sql.integers(days)])
    held = np.frombuffer(b"".join(row[0] for row in packed), SCORED)
    held = held[np.isin(held["document"], documents)]
    scores = np.full(len(documents), UNREAD, np.int16)
    scores[np.searchsorted(documents, held["document"])] = held["score"]
    return scores


def _write(version: ConceptVersion, days: NDArray, batch: int, grouped: sums.Days, scores: NDArray) -> None:
    order = np.argsort(grouped.document_days, kind="stable")
    scored = np.zeros(len(order), SCORED)
    scored["document"], scored["score"] = grouped.documents[order], scores[order]
    by_day = zip(days.tolist(), sums.pack(scored, grouped.document_days[order], days), strict=True)
    day_rows = [(version.pk, day, batch, packed) for day, packed in by_day]

    these = f"FROM concepts_bucket WHERE {sql.among('coin')} AND {_of_days()}"
    parameters = [sql.integers(all_ids()), version.pk, sql.integers(days)]
    held = {
        row[:4]: row[4] for row in sql.rows(f"SELECT coin, day, first_count, usable_at, first_mean {these}", parameters)
    }
    # While the same documents stand behind a first vintage it stays, though later ones make some of them copies.
    rows = [
        (version.pk, coin, day, hours, top, held.get((coin, day, count, usable_at), mean), count, usable_at)
        for coin, day, hours, top, mean, count, usable_at in grouped.buckets(scores)
    ]
    with transaction.atomic():
        # An admin may have deleted the concept meanwhile.
        if ConceptVersion.objects.select_for_update().filter(pk=version.pk).values_list("pk"):
            sql.rows(f"DELETE {these}", parameters)
            sql.insert("concepts_bucket", ("version_id", *sums.COLUMNS), rows)
            sql.upsert(
                "concepts_dayscores", ("version_id", "day", "batch", "scores"), day_rows, key=("version_id", "day")
            )
