from typing import Any

from django.db import migrations, models


def take_markers(apps: Any, schema_editor: Any) -> None:
    markers = dict(apps.get_model("core", "Marker").objects.values_list("name", "value"))
    for name, value in markers.items():
        if name == "pepper":
            apps.get_model("core", "Pepper").objects.create(pk=1, fingerprint=value)
        elif name == "welcomed" or name.startswith("seeded:"):
            # The default sources are now seeded by the collectors' app.
            step = "seeded:collectors" if name == "seeded:documents" else name
            apps.get_model("core", "SetupStep").objects.create(name=step)


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Pepper",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("fingerprint", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="SetupStep",
            fields=[
                ("name", models.CharField(max_length=100, primary_key=True, serialize=False)),
            ],
        ),
        migrations.RunPython(take_markers),
    ]
