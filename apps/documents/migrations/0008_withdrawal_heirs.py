from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("documents", "0007_publisher"),
    ]

    operations = [
        migrations.AddField(
            model_name="withdrawal",
            name="erased",
            field=models.IntegerField(default=0, help_text="Removed documents that had been erased."),
        ),
        migrations.AddField(
            model_name="withdrawal",
            name="heirs",
            field=models.JSONField(default=list, help_text="The imports and sources that now hold those, in words."),
        ),
        migrations.AlterField(
            model_name="withdrawal",
            name="passed_on",
            field=models.IntegerField(default=0, help_text="Rows that stay, since someone else brought them too."),
        ),
    ]
