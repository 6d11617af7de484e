from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0003_delete_marker"),
    ]

    operations = [
        migrations.CreateModel(
            name="Secret",
            fields=[
                (
                    "name",
                    models.CharField(help_text="As in the settings.", max_length=20, primary_key=True, serialize=False),
                ),
                ("value", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="FilePart",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("folder", models.CharField(help_text="Within the data folder.", max_length=200)),
                ("name", models.CharField(help_text="Within that folder.", max_length=200)),
                ("number", models.IntegerField()),
                ("data", models.BinaryField()),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("folder", "name", "number"), name="one_file_part")],
            },
        ),
    ]
