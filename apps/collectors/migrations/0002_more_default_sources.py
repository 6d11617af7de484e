from typing import Any

from django.db import migrations


def seed_again(apps: Any, schema_editor: Any) -> None:
    """An installation that was seeded has had the first group of sources, and gets the others on its next start."""
    steps = apps.get_model("core", "SetupStep").objects
    if steps.filter(name="seeded:collectors").delete()[0]:
        steps.get_or_create(name="sources of 0.1")


class Migration(migrations.Migration):
    dependencies = [("collectors", "0001_initial"), ("core", "0002_named_state")]

    operations = [migrations.RunPython(seed_again)]
