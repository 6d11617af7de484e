from typing import Any

from django.db import migrations, models


def state_what_is_stored(apps: Any, schema_editor: Any) -> None:
    for indicator in apps.get_model("markets", "Indicator").objects.all():
        indicator.statements = [[indicator.delay, indicator.credit, None, 0, None]]
        indicator.save(update_fields=["statements"])


class Migration(migrations.Migration):
    dependencies = [("markets", "0006_indicator_replaced")]

    operations = [
        migrations.RemoveField(model_name="indicator", name="replaced"),
        migrations.AddField(
            model_name="indicator",
            name="statements",
            field=models.JSONField(
                default=list, help_text="What imports and collectors have said of the delay and credit, oldest first."
            ),
        ),
        migrations.RunPython(state_what_is_stored, migrations.RunPython.noop),
    ]
