from typing import Any

from django.db import migrations, models


def take_markers(apps: Any, schema_editor: Any) -> None:
    markers = dict(apps.get_model("core", "Marker").objects.values_list("name", "value"))
    if "simulation began" in markers:
        apps.get_model("demo", "Simulation").objects.create(
            pk=1, began_at=markers["simulation began"], done_until=markers.get("simulated until", 0)
        )


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("core", "0001_initial"),
    ]

    run_before = [("core", "0003_delete_marker")]

    operations = [
        migrations.CreateModel(
            name="Simulation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("began_at", models.BigIntegerField()),
                ("done_until", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.RunPython(take_markers),
    ]
