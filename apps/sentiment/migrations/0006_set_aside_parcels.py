from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sentiment", "0005_drop_released_tables"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="scoredparcel",
            options={"verbose_name": "set-aside parcel"},
        ),
        migrations.AddField(
            model_name="scoredparcel",
            name="error",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="scoredparcel",
            name="failed_at",
            field=models.DateTimeField(help_text="When it last could not be published. The others go on.", null=True),
        ),
    ]
