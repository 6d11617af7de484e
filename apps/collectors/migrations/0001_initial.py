from typing import Any

from django.db import migrations, models


def take_markers(apps: Any, schema_editor: Any) -> None:
    markers = dict(apps.get_model("core", "Marker").objects.values_list("name", "value"))
    for name, value in markers.items():
        if name.startswith("next turn: "):
            host = name.removeprefix("next turn: ")
            held = markers.get(f"held until: {host}", 0)
            apps.get_model("collectors", "HostLimit").objects.create(
                host=host, next_turn=value / 1000, held_until=held / 1000
            )
        elif " items on " in name:
            service, day = name.split(" items on ")
            apps.get_model("collectors", "Spending").objects.create(service=service, day=day, items=value)


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("core", "0001_initial"),
    ]

    run_before = [("core", "0003_delete_marker")]

    operations = [
        migrations.CreateModel(
            name="HostLimit",
            fields=[
                ("host", models.CharField(max_length=300, primary_key=True, serialize=False)),
                ("next_turn", models.FloatField(default=0)),
                ("held_until", models.FloatField(default=0, help_text="As the host itself asked.")),
            ],
        ),
        migrations.CreateModel(
            name="Spending",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "service", "day", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("service", models.CharField(max_length=30)),
                ("day", models.DateField()),
                ("items", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.RunPython(take_markers),
    ]
