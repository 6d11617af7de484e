"""`tests/release` upgrades a whole installation. This has the cases that it lacks."""

from importlib import import_module

import numpy as np

from apps.concepts import series, updating
from apps.concepts.models import Concept, ConceptVersion
from apps.core import clock
from apps.documents import erasure
from apps.documents.models import Document
from tests.support.documents import filler, publish, record

migration = import_module("apps.concepts.migrations.0003_matches")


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
