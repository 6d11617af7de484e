"""Keeps release 0.1.0's scores of documents, from which each concept's buckets are then built anew."""

from typing import Any

import django.db.models.deletion
import numpy as np
from django.db import migrations, models
from django.utils import timezone

import apps.core.fields
from apps.core import sql

SCORED = np.dtype([("document", "<i8"), ("score", "<i2")])
UNREAD = -(2**15)


def keep_scores(apps: Any, schema_editor: Any) -> None:
    versions = apps.get_model("concepts", "ConceptVersion").objects
    in_use = list(versions.filter(replaced_at=None).order_by("number").values_list("pk", "concept", "read_to"))
    newest = {concept: pk for pk, concept, _ in in_use}
    for pk, concept, read_to in reversed(in_use):
        days = apps.get_model("concepts", "DayScores").objects.filter(version=pk)
        for day in list(days.values_list("day", flat=True)):
            # Of a version that was about to be replaced, only the erased documents' scores cannot be had again.
            _keep(newest[concept], np.frombuffer(days.get(day=day).scores, SCORED), erased_only=pk != newest[concept])
        if read_to is not None:
            apps.get_model("concepts", "Concept").objects.filter(pk=concept).update(replay_from=timezone.now())
    versions.filter(replaced_at=None).exclude(pk__in=newest.values()).update(replaced_at=timezone.now(), scores=None)
    versions.update(read_to=None)


def _keep(version: int, scored: np.ndarray, *, erased_only: bool) -> None:
    """An erased document gets a row even for a score of 0, or it would be taken for unread."""
    scores = dict(scored.tolist())
    query = f"SELECT id, published_at, erased_at FROM documents_document WHERE {sql.among('id')}"
    rows = [
        (version, pk, published_at, scores[pk])
        for pk, published_at, erased_at in sql.rows(query, [sql.integers(scores)])
        if erased_at or (scores[pk] not in (0, UNREAD) and not erased_only)
    ]
    sql.insert("concepts_match", ("version_id", "document", "published_at", "score"), rows, "ON CONFLICT DO NOTHING")


class Migration(migrations.Migration):
    dependencies = [
        ("concepts", "0002_named_state"),
        ("documents", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="BatchRead",
            fields=[
                ("batch", models.BigIntegerField(primary_key=True, serialize=False)),
                (
                    "batch_at",
                    apps.core.fields.MillisecondField(db_index=True, help_text="When the batch itself became visible."),
                ),
                ("visible_at", apps.core.fields.MillisecondField(db_index=True)),
            ],
        ),
        migrations.AddField(
            model_name="concept",
            name="replay_from",
            field=models.DateTimeField(editable=False, help_text="An earlier `as_of` is refused.", null=True),
        ),
        migrations.AddField(
            model_name="conceptversion",
            name="next_day",
            field=models.BigIntegerField(default=0, help_text="Where that pass goes on, in epoch seconds."),
        ),
        migrations.AddField(
            model_name="conceptversion",
            name="reading_to",
            field=models.BigIntegerField(help_text="The batch that an unfinished pass takes it to.", null=True),
        ),
        migrations.AddField(
            model_name="conceptversion",
            name="served_at",
            field=apps.core.fields.MillisecondField(null=True),
        ),
        migrations.AlterField(
            model_name="conceptversion",
            name="swept",
            field=models.BooleanField(default=False, help_text="Its series has been pruned."),
        ),
        migrations.CreateModel(
            name="Match",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "version_id", "document", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("document", models.BigIntegerField()),
                ("published_at", apps.core.fields.EpochField()),
                ("score", models.SmallIntegerField(help_text="In ten-thousandths, or UNREAD.")),
                (
                    "version",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="concepts.conceptversion",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="match",
            index=models.Index(fields=["version", "published_at", "score", "document"], name="match_by_time"),
        ),
        migrations.RunPython(keep_scores),
    ]
