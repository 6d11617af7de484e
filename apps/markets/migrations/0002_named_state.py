from typing import Any

from django.db import migrations, models


def take_markers(apps: Any, schema_editor: Any) -> None:
    markers = dict(apps.get_model("core", "Marker").objects.values_list("name", "value"))
    if "markets" in markers:
        apps.get_model("markets", "DataVersion").objects.create(pk=1, number=markers["markets"])


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0001_initial"),
        ("markets", "0001_initial"),
    ]

    run_before = [("core", "0003_delete_marker")]

    operations = [
        migrations.CreateModel(
            name="DataVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.BigIntegerField()),
            ],
        ),
        migrations.RunPython(take_markers),
    ]
