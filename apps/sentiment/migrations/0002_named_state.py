from typing import Any

from django.db import migrations, models


def take_markers(apps: Any, schema_editor: Any) -> None:
    markers = dict(apps.get_model("core", "Marker").objects.values_list("name", "value"))
    for _ in range(markers.get("rescorings", 0)):
        apps.get_model("sentiment", "RescoreRequest").objects.create()
    for name, first in markers.items():
        if name.startswith("first day of source "):
            source = int(name.split()[-1])
            last = markers[f"last day of source {source}"]
            apps.get_model("sentiment", "SourceSpan").objects.create(source=source, first_day=first, last_day=last)


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0001_initial"),
        ("sentiment", "0001_initial"),
    ]

    run_before = [("core", "0003_delete_marker")]

    operations = [
        migrations.CreateModel(
            name="RescoreRequest",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
            ],
        ),
        migrations.CreateModel(
            name="SourceSpan",
            fields=[
                ("source", models.IntegerField(primary_key=True, serialize=False)),
                ("first_day", models.BigIntegerField()),
                ("last_day", models.BigIntegerField()),
            ],
        ),
        migrations.RunPython(take_markers),
    ]
