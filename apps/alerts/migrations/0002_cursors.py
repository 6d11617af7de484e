from typing import Any

from django.db import migrations, models


def convert_rules(apps: Any, schema_editor: Any) -> None:
    """A spike rule keeps its crossings, so that none is reported again. Forecast rules were all daily."""
    for rule in apps.get_model("alerts", "Rule").objects.exclude(kind="source_down"):
        if rule.kind == "forecast":
            rule.options, rule.state = rule.options | {"horizon": "1d"}, {}
        else:
            rule.state = {"crossed": {coin: seen["crossed"] for coin, seen in rule.state.items() if seen["crossed"]}}
        rule.save(update_fields=["options", "state"])


class Migration(migrations.Migration):
    dependencies = [
        ("alerts", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Cursor",
            fields=[
                ("log", models.CharField(max_length=20, primary_key=True, serialize=False)),
                ("place", models.BigIntegerField()),
            ],
        ),
        migrations.AlterField(
            model_name="rule",
            name="kind",
            field=models.CharField(
                choices=[
                    ("sentiment", "Sentiment"),
                    ("volume", "Volume"),
                    ("concept", "Concept"),
                    ("event", "Event"),
                    ("story", "Story"),
                    ("forecast", "Forecast"),
                    ("source_down", "Source Down"),
                ],
                max_length=20,
            ),
        ),
        migrations.RunPython(convert_rules),
    ]
