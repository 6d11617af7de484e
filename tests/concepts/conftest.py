import pytest

from apps.concepts import drafts, updating
from apps.concepts.models import Concept


@pytest.fixture
def make_concept(db):
    """`make_concept("hack")` publishes and builds the concept `mine`. The shipped ones go, to save time."""

    def make(*positive, negative=()):
        Concept.objects.exclude(slug="mine").delete()
        concept = Concept.objects.get_or_create(slug="mine", name="Mine", bipolar=bool(negative))[0]
        drafts.file(concept, dict.fromkeys(positive, "positive") | dict.fromkeys(negative, "negative"))
        drafts.publish(concept, author="tests")
        updating.catch_up()
        return concept

    return make
