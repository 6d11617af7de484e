"""Which version of a concept is served, and adding one."""

from collections.abc import Sequence
from datetime import datetime
from typing import TypedDict

from django.db import transaction
from django.db.models import QuerySet

from apps.concepts.models import Concept, ConceptVersion, Embedding
from apps.core.errors import Invalid, NotFound
from ml.concepts.relevance import WordSets


class ConceptRow(TypedDict):
    """A concept, as of the version that its series come from."""

    slug: str
    name: str
    description: str
    bipolar: bool
    version: int
    published_at: datetime
    positive: list[str]
    negative: list[str]
    irrelevant: list[str]
    feeds_forecasts: bool
    embeddings_trained_until: datetime


def in_use() -> QuerySet[ConceptVersion]:
    """Versions that are served or being built, by concept and then oldest first."""
    versions = ConceptVersion.objects.filter(replaced_at=None).select_related("concept", "embedding")
    return versions.defer("scores", "embedding__data").order_by("concept_id", "number")


def served() -> dict[str, ConceptVersion]:
    """By slug: each concept's newest version that is served or, until one is, its newest."""
    chosen: dict[str, ConceptVersion] = {}
    for version in in_use():
        held = chosen.get(version.concept.slug)
        if held is None or held.served_at is None or version.served_at is not None:
            chosen[version.concept.slug] = version
    return chosen


def get_served(slug: str) -> ConceptVersion:
    known = served()
    if slug.lower() not in known:
        raise NotFound(f"There is no such concept. The concepts are: {', '.join(known) or 'none'}.", field="slug")
    return known[slug.lower()]


def served_up_to(slug: str, moment: datetime) -> list[ConceptVersion]:
    """The versions that had been served by a moment, oldest first. If none had, the newest then, as not yet served."""
    concept = get_served(slug).concept
    if concept.replay_from and moment < concept.replay_from:
        message = f"This concept can be replayed from {concept.replay_from:%Y-%m-%dT%H:%M:%SZ}. Ask for a later time."
        raise Invalid(message, field="as_of")
    known = concept.versions.only("concept", "number", "served_at").order_by("number")
    if found := list(known.filter(served_at__lte=moment)):
        return found
    if (waiting := known.filter(created_at__lte=moment).last()) is None:
        raise NotFound("This concept had not been made at that time.", field="as_of")
    waiting.served_at = None
    return [waiting]


def concept_rows(slugs: Sequence[str] | None = None) -> list[ConceptRow]:
    return [
        ConceptRow(
            slug=version.concept.slug,
            name=version.concept.name,
            description=version.concept.description,
            bipolar=bool(version.negative),
            version=version.number,
            published_at=version.created_at.replace(microsecond=0),
            positive=version.positive,
            negative=version.negative,
            irrelevant=version.irrelevant,
            feeds_forecasts=version.concept.feeds_forecasts,
            embeddings_trained_until=version.embedding.trained_until,
        )
        for version in (map(get_served, slugs) if slugs else served().values())
    ]


def newest(concept: Concept) -> ConceptVersion | None:
    return concept.versions.defer("scores").order_by("number").last()


@transaction.atomic
def add(concept: Concept, words: WordSets | None, embedding: Embedding, *, author: str = "", note: str = "") -> bool:
    """Add a version unless it would equal the newest. Without `words` it has the newest's."""
    if not Concept.objects.select_for_update().filter(pk=concept.pk).values_list("pk"):
        return False
    last = newest(concept)
    if words is None and last:
        words = last.words
    if words is None or (last and last.embedding_id == embedding.pk and _same(last.words, words)):
        return False
    number = last.number + 1 if last else 1
    concept.versions.create(number=number, embedding=embedding, author=author, note=note, **words._asdict())
    return True


def _same(one: WordSets, other: WordSets) -> bool:
    return list(map(set, one)) == list(map(set, other))
