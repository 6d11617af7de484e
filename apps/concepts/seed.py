import tomllib
from functools import cache
from typing import Any

from apps.concepts.models import Concept, ConceptVersion, Embedding
from apps.core import clock, setup
from ml.concepts.embeddings import STARTER, starter
from ml.concepts.relevance import WordSets

_UPGRADE_SECONDS = 10


def version() -> int:
    return 2


def seed() -> None:
    from apps.concepts import updating  # Slow to import, and every command loads this module.

    if setup.first_time("seeded:concepts"):
        _add_shipped()
    else:
        # Release 0.1.0's buckets are built anew from its scores. The job does what this leaves of a large history.
        updating.catch_up(_UPGRADE_SECONDS)


def _add_shipped() -> None:
    shipped, terms, trained_until = _shipped()
    embedding = Embedding.objects.create(
        basis=Embedding.Basis.STARTER, documents=0, terms=terms, trained_until=clock.from_epoch(trained_until)
    )
    concepts = Concept.objects.bulk_create(
        Concept(slug=slug, name=one["name"], description=one["description"], bipolar="negative" in one)
        for slug, one in shipped.items()
    )
    words = {one: {side: shipped[one.slug].get(side, []) for side in WordSets._fields} for one in concepts}
    ConceptVersion.objects.bulk_create(
        ConceptVersion(concept=concept, number=1, embedding=embedding, note="As shipped", **sets)
        for concept, sets in words.items()
    )


@cache
def _shipped() -> tuple[dict[str, Any], int, int]:
    embeddings = starter()
    concepts = tomllib.loads(STARTER.with_name("shipped.toml").read_text(encoding="utf-8"))
    return concepts, len(embeddings.terms), embeddings.trained_until
