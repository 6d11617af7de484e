"""Documents' scores for concept versions. Each is read once a version, and keeps its score when erased.

Most documents score 0 and get no row.
"""

import threading
from collections.abc import Sequence

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from apps.concepts import vectors
from apps.concepts.models import UNREAD, ConceptVersion
from apps.core import sql
from apps.documents import reading
from apps.documents.records import full_text
from apps.sentiment.storage import mentions
from apps.sentiment.storage.mentions import ENGAGEMENT_UNIT, SCORE_UNIT
from ml.concepts.relevance import term_scores
from ml.concepts.scoring import MATCH, Scorer
from ml.text.tokens import words

LEAST_MATCH = round(MATCH * SCORE_UNIT)
_COLUMNS = ("version_id", "document", "published_at", "score")
_AT_ONCE = 2_000


def read(versions: Sequence[ConceptVersion], ids: Sequence[int]) -> None:
    """Score these documents, splitting each into words once. Scores that are stored already stay."""
    scorers = [(version.pk, _scorer(version).score) for version in versions] if ids else []
    for at in range(0, len(ids), _AT_ONCE):
        rows, erased = [], {}
        columns = ("published_at", "erased_at", "title", "text")
        for pk, time, erased_at, title, text in reading.fields(ids[at : at + _AT_ONCE], *columns):
            if erased_at:
                erased[pk] = time
            else:
                found = words(full_text(title, text))
                rows += [
                    (one, pk, time, round(value * SCORE_UNIT)) for one, score in scorers if (value := score(found))
                ]
        for version in versions if erased else ():
            rows += [(version.pk, pk, erased[pk], score) for pk, score in _inherited(version, list(erased))]
        if rows:
            sql.insert("concepts_match", _COLUMNS, rows, "ON CONFLICT DO NOTHING")


def _inherited(version: ConceptVersion, erased: list[int]) -> list[list[int]]:
    """The ids and scores of erased documents: those they have in the version that is served, if that is another."""
    served = ConceptVersion.objects.filter(concept=version.concept_id, served_at__isnull=False).order_by("number")
    earlier = served.values_list("pk", flat=True).last()
    if earlier in (None, version.pk):
        return [[pk, UNREAD] for pk in erased]
    return stored([earlier], erased)[:, 1:].tolist()


@cached(LRUCache(100), lambda version: (version.pk, version.created_at, version.embedding.digest), threading.Lock())
def _scorer(version: ConceptVersion) -> Scorer:
    row = ConceptVersion.objects.filter(pk=version.pk)
    if (scores := row.values_list("scores", flat=True).first()) is None:
        scores = term_scores(vectors.load(version.embedding), version.words)
        row.update(scores=scores)
    return Scorer(scores)


def stored(versions: Sequence[int], ids: Sequence[int] | NDArray) -> NDArray:
    """Rows of version, document and score, in that order, for the scores other than 0."""
    found = sql.rows(
        f"SELECT version_id, document, score FROM concepts_match WHERE {sql.among('version_id')}"
        f" AND {sql.among('document')} AND score <> 0 ORDER BY 1, 2",
        [sql.integers(versions), sql.integers(ids)],
    )
    return np.array(found, np.int64).reshape(-1, 3)


def with_scores(found: NDArray, scores: NDArray) -> NDArray:
    """Mentions as a concept's family holds them, given each one's score.

    A match has label 1, so a bucket's POSITIVE is its matches. Engagement marks the unread, so ENGAGED is their weight.
    """
    found, unread = mentions.join([found]), scores == UNREAD
    found["score"] = found["first_score"] = scores * ~unread
    found["label"] = np.abs(found["score"]) >= LEAST_MATCH
    found["first_label"] = found["label"] * (found["first_weight"] > 0)
    found["engagement"] = found["first_engagement"] = unread * ENGAGEMENT_UNIT
    return found
