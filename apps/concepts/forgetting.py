"""Removing, from embeddings and term scores, the terms that only erased documents held."""

from dataclasses import replace

from django.db import transaction
from xxhash import xxh3_64_intdigest

from apps.concepts import vectors
from apps.concepts.models import ConceptVersion, Embedding, EmbeddingChecks
from apps.concepts.updating import BUILD_LOCK
from apps.core import locks
from apps.documents import reading, search
from ml.concepts.embeddings import starter
from ml.text.tokens import words

_FIRST_LOOK = 3


def forget() -> None:
    """Text of a source that may no longer be shown counts as erased. It does nothing if neither has changed."""
    with locks.held("embeddings", wait=True):
        trained = list(vectors.described().exclude(data=None))
        if not trained:
            return
        hidden, erased = reading.withheld_sources(), reading.erasure_mark()
        state = xxh3_64_intdigest(f"{erased} {sorted(hidden)}".encode()) >> 1
        if (any(erased) or hidden) and not EmbeddingChecks.objects.filter(erasures=state).exists():
            for embedding in trained:
                _forget_in(embedding)
            EmbeddingChecks.objects.update_or_create(pk=1, defaults={"erasures": state})


def check_again() -> None:
    """For new embeddings: a document may have been erased while they were trained."""
    EmbeddingChecks.objects.update(erasures=None)


def _forget_in(embedding: Embedding) -> None:
    embeddings = vectors.load(embedding)
    gone = {term for term in embeddings.positions.keys() - starter().positions.keys() if not _is_held(term)}
    if not gone:
        return
    stored = vectors.stored_form(replace(embeddings, terms=["" if term in gone else term for term in embeddings.terms]))
    with locks.held(BUILD_LOCK, wait=True), transaction.atomic():
        Embedding.objects.filter(pk=embedding.pk).update(**stored)
        for version in ConceptVersion.objects.filter(embedding=embedding, scores__isnull=False):
            unfiled = gone.difference(*version.words)
            version.scores = {term: score for term, score in (version.scores or {}).items() if term not in unfiled}
            version.save(update_fields=["scores"])


def _is_held(term: str) -> bool:
    tokens = term.split()
    return any(
        search.holds(words(text), tokens)
        for limit in (_FIRST_LOOK, None)
        for _, text in reading.texts(search.candidates(tokens, limit=limit), shown=True)
    )
