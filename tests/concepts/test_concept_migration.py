"""`tests/release` upgrades a whole installation. This has the cases that it lacks."""

from importlib import import_module

import numpy as np
import pytest
from django.apps import apps
from django.contrib.auth.models import User

from apps.concepts import drafts, series, updating, versions
from apps.concepts.models import Concept, ConceptVersion
from apps.core import clock
from apps.documents import erasure
from apps.documents.models import Document
from tests.support.documents import filler, publish, record

migration = import_module("apps.concepts.migrations.0003_matches")
hand_over = import_module("apps.concepts.migrations.0006_hand_over_drafts").hand_over


def test_stored_scores_are_kept_for_erased_and_faint_documents(db):
    Concept.objects.exclude(slug="security").delete()
    # Erased with a score, with 0, and before it was read; faint; and published but not yet read.
    publish(*(record(f"Bitcoin {word} {filler(word)}") for word in ("one", "two", "three", "four", "hacked")))
    ids = list(Document.objects.exclude(text__contains="hacked").values_list("pk", flat=True))
    erasure.erase(Document.objects.filter(pk__in=ids[:3]))
    stored = np.array(list(zip(ids, (7000, 0, migration.UNREAD, 1000), strict=True)), migration.SCORED)
    migration._keep(ConceptVersion.objects.get().pk, stored, erased_only=False)
    updating.catch_up()

    day = clock.epoch(clock.parse_time("2024-03-05", field="day"))
    (row,) = series.series_rows("security", coins=["BTC"], starts=range(day, day + 1, clock.DAY))
    assert (row["volume"], row["matches"], row["mean"]) == (5, 2, round((0.7 + 0.1 + 0.7616) / 4, 6))


@pytest.mark.parametrize(("authors", "heir"), [(["bob", "ann"], "ann"), (["ann", "gone"], "ann"), (["gone"], "root")])
def test_a_shared_drafts_changes_go_to_the_last_editor_who_is_still_a_user(make_concept, authors, heir):
    User.objects.bulk_create([User(username="bob"), User(username="ann"), User(username="root", is_superuser=True)])
    concept = make_concept("hack", "moved", "dropped")
    for author in authors:
        drafts.file(concept, {author: "irrelevant"})
        drafts.publish(concept, author=author)
    shared = dict.fromkeys(authors, "irrelevant") | {"hack": "positive", "moved": "irrelevant", "added": "positive"}
    for term, side in shared.items():
        concept.draft.create(term=term, side=side)

    hand_over(apps, None)

    assert set(concept.draft.values_list("editor", "term")) == {(heir, term) for term in ("moved", "dropped", "added")}
    assert drafts.draft(concept, "bob") == versions.newest(concept).words
    assert drafts.publish(concept, author=heir, editor=heir)
    assert drafts.sides(versions.newest(concept).words) == shared


def test_a_shared_draft_with_no_change_goes_to_no_one(make_concept, admin_user):
    concept = make_concept("hack")
    concept.draft.create(term="hack", side="positive")
    hand_over(apps, None)
    assert not concept.draft.exists()
