from datetime import UTC, datetime
from typing import Any

from django.db import migrations, models

import apps.core.clock
import apps.core.fields

HORIZONS = [("1h", "1h"), ("4h", "4h"), ("1d", "1d"), ("7d", "7d")]


def fill_in_dates(registry: Any, schema_editor: Any) -> None:
    forecasts = registry.get_model("forecasts", "Forecast").objects.using(schema_editor.connection.alias)
    for day in list(forecasts.values_list("day", flat=True).distinct()):
        forecasts.filter(day=day).update(start=datetime(day.year, day.month, day.day, tzinfo=UTC))
    backtests = registry.get_model("forecasts", "Backtest").objects.using(schema_editor.connection.alias)
    for pk, finished_at in list(backtests.exclude(finished_at=None).values_list("pk", "finished_at")):
        backtests.filter(pk=pk, end__gt=finished_at.date()).update(end=finished_at.date())  # it tested no later day
    if schema_editor.connection.vendor == "postgresql":
        # It refuses to alter a table whose foreign keys are still waiting to be checked.
        schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


class Migration(migrations.Migration):
    dependencies = [("forecasts", "0001_initial")]

    operations = [
        *(
            migrations.AddField(model, "horizon", models.CharField(choices=HORIZONS, default="1d", max_length=3))
            for model in ("forecast", "modelversion", "backtest")
        ),
        migrations.AddField("forecast", "start", apps.core.fields.EpochField(null=True)),
        migrations.RunPython(fill_in_dates),
        migrations.RemoveConstraint("forecast", "one_forecast_per_day"),
        migrations.RemoveIndex("forecast", "forecast_unresolved"),
        migrations.RemoveField("forecast", "day"),
        migrations.AlterField("forecast", "start", apps.core.fields.EpochField(help_text="Of the period forecast.")),
        migrations.CreateModel(
            name="TrainingRequest",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(default=apps.core.clock.now)),
                ("error", models.TextField(blank=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.RemoveConstraint(
            model_name="modelversion",
            name="one_serving_model",
        ),
        migrations.AddField(
            model_name="backtest",
            name="input_gains",
            field=models.BinaryField(null=True),
        ),
        migrations.AddField(
            model_name="modelversion",
            name="baselines",
            field=models.JSONField(help_text="The base rate and GARCH, fitted on the same history.", null=True),
        ),
        migrations.AddField(
            model_name="modelversion",
            name="input_gains",
            field=models.JSONField(default=list, help_text="What each optional input added in its trial."),
        ),
        migrations.AlterField(
            model_name="backtest",
            name="end",
            field=models.DateField(
                help_text="Exclusive. Once it has run, the dates are those that had history.", verbose_name="to"
            ),
        ),
        migrations.AlterField(
            model_name="forecast",
            name="sentiment",
            field=models.FloatField(help_text="The coin's mean over the last candle, as at the cutoff.", null=True),
        ),
        migrations.AlterField(
            model_name="forecast",
            name="stale",
            field=models.BooleanField(help_text="Issued a whole candle late, and so kept out of the live record."),
        ),
        migrations.AddIndex(
            model_name="forecast",
            index=models.Index(condition=models.Q(("actual", None)), fields=["start"], name="forecast_unresolved"),
        ),
        migrations.AddConstraint(
            model_name="forecast",
            constraint=models.UniqueConstraint(
                fields=("coin", "target", "horizon", "start"), name="one_forecast_per_period"
            ),
        ),
        migrations.AddConstraint(
            model_name="modelversion",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "serving")), fields=("target", "horizon"), name="one_serving_model"
            ),
        ),
    ]
