from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Progress",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("batch", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("document", models.BigIntegerField(unique=True)),
                ("story", models.BigIntegerField(db_index=True, help_text="The id of the document that began it.")),
                ("published_at", models.BigIntegerField(db_index=True, help_text="Epoch seconds")),
                ("coins", models.TextField(help_text="Ids, between spaces, as they were read when it was grouped.")),
                ("notable", models.BooleanField(help_text="It reports an event, or joined a story.")),
                (
                    "live",
                    models.BooleanField(help_text="It came within a day of its publication, and not from a file."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Round",
            fields=[
                ("last_report", models.BigIntegerField(primary_key=True, serialize=False)),
                ("visible_at", models.BigIntegerField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Waiting",
            fields=[
                ("document", models.BigIntegerField(primary_key=True, serialize=False)),
                ("published_at", models.BigIntegerField()),
                ("live", models.BooleanField()),
            ],
            options={
                "indexes": [models.Index(fields=["live", "published_at", "document"], name="waiting_in_order")],
            },
        ),
    ]
