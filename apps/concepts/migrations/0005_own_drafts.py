from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("concepts", "0004_drop_released_tables"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="draftword",
            name="one_side_per_word",
        ),
        migrations.AddField(
            model_name="draftword",
            name="editor",
            field=models.CharField(default="", help_text="A user's name.", max_length=150),
        ),
        migrations.AddField(
            model_name="draftword",
            name="seen",
            field=models.CharField(default="", help_text="Its published side when the change was made.", max_length=10),
        ),
        migrations.AlterField(
            model_name="draftword",
            name="side",
            field=models.CharField(blank=True, help_text="Empty to take the word out.", max_length=10),
        ),
        migrations.AddConstraint(
            model_name="draftword",
            constraint=models.UniqueConstraint(fields=("concept", "editor", "term"), name="one_change_per_word"),
        ),
    ]
