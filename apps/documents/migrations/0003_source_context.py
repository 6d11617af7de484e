from typing import Any

from django.db import migrations, models


def mark_open_networks(apps: Any, schema_editor: Any) -> None:
    open_networks = ("jetstream", "mastodon", "x", "hacker_news")
    apps.get_model("documents", "Source").objects.filter(collector__in=open_networks).update(context="general")


class Migration(migrations.Migration):
    dependencies = [
        ("documents", "0002_word_index"),
    ]

    operations = [
        migrations.AddField(
            model_name="source",
            name="context",
            field=models.CharField(
                choices=[("crypto", "crypto"), ("general", "general")],
                default="crypto",
                help_text="A general source has posts on any subject, and only those about crypto count.",
                max_length=10,
            ),
        ),
        migrations.RunPython(mark_open_networks, migrations.RunPython.noop),
    ]
