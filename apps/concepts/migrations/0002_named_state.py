from typing import Any

from django.db import migrations, models


def take_markers(apps: Any, schema_editor: Any) -> None:
    markers = dict(apps.get_model("core", "Marker").objects.values_list("name", "value"))
    if "embeddings checked at" in markers:
        apps.get_model("concepts", "EmbeddingChecks").objects.create(
            pk=1,
            retraining_checked_at=markers["embeddings checked at"],
            erasures=markers.get("embeddings checked against erasures"),
        )


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0001_initial"),
        ("concepts", "0001_initial"),
    ]

    run_before = [("core", "0003_delete_marker")]

    operations = [
        migrations.CreateModel(
            name="EmbeddingChecks",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("retraining_checked_at", models.BigIntegerField(help_text="Epoch seconds", null=True)),
                ("erasures", models.BigIntegerField(help_text="A hash of what was erased or withheld.", null=True)),
            ],
        ),
        migrations.RunPython(take_markers),
    ]
