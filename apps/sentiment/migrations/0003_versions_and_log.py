import django.db.models.deletion
from django.db import migrations, models

import apps.core.fields


class Migration(migrations.Migration):
    dependencies = [
        ("documents", "0006_index_all_languages"),
        ("sentiment", "0002_named_state"),
    ]

    operations = [
        migrations.RemoveIndex("mention", "mention_by_coin"),
        migrations.RenameModel("Mention", "ReleasedMention"),
        migrations.RenameModel("Revision", "ReleasedRevision"),
        migrations.CreateModel(
            name="Change",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("documents", models.BinaryField()),
                ("buckets", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Correction",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "bucket", "batch", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("bucket", models.BigIntegerField()),
                ("batch", models.BigIntegerField()),
                ("sums", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="IndexPage",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "day", "batch", "low", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("day", models.BigIntegerField()),
                ("batch", models.BigIntegerField()),
                ("low", models.BigIntegerField(help_text="The place of its first entry; 0 for the first page.")),
                ("entries", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Mention",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "document_id", "coin", "batch", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="mentions",
                        to="documents.document",
                    ),
                ),
                ("coin", models.IntegerField()),
                ("batch", models.BigIntegerField()),
                ("until", models.BigIntegerField(default=4611686018427387904)),
                ("published_at", apps.core.fields.EpochField()),
                ("source", models.IntegerField()),
                ("kind", models.SmallIntegerField(help_text="A position in KINDS.")),
                ("language", models.CharField(blank=True, help_text="ISO 639-1.", max_length=2)),
                (
                    "event",
                    models.SmallIntegerField(help_text="A position in EVENTS, or -1 if it was scored without one."),
                ),
                ("late", models.BooleanField(help_text="It arrived more than a day after publication.")),
                ("spam", models.BooleanField()),
                ("known", models.BooleanField(help_text="In a language the scorer reads.")),
                ("score", models.SmallIntegerField(help_text="In ten-thousandths.")),
                ("label", models.SmallIntegerField()),
                ("copy", models.BooleanField()),
                (
                    "weight",
                    models.IntegerField(
                        help_text="In the mean, in millionths. 0 for copies, spam and other languages."
                    ),
                ),
                ("engagement", models.IntegerField(help_text="A further factor for `weighted`, in thousandths.")),
                (
                    "details",
                    models.BinaryField(help_text="What only the writer reads, packed. See `storage/mentions.py`."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RescoringPart",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("scored", models.BooleanField(default=False)),
                ("first_time", models.BigIntegerField()),
                ("last_time", models.BigIntegerField()),
                ("documents", models.JSONField()),
                ("mentions", models.BinaryField(default=b"")),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "bucket", "batch", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("bucket", models.BigIntegerField(help_text="Series, interval and start. See `storage/revisions.py`.")),
                ("batch", models.BigIntegerField()),
                (
                    "state",
                    models.SmallIntegerField(
                        choices=[(0, "Newest"), (1, "Replaced"), (2, "Replaced while the bucket was open, or pruned")],
                        default=0,
                    ),
                ),
                (
                    "sums",
                    models.BinaryField(
                        help_text="Packed rows of integers; null where revisions were pruned.", null=True
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ScoringFailure",
            fields=[
                (
                    "document",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        serialize=False,
                        to="documents.document",
                    ),
                ),
                ("scorer", models.CharField(max_length=200)),
                (
                    "error",
                    models.CharField(help_text="Its type and place. Its message might quote the text.", max_length=200),
                ),
                ("failed_at", models.DateTimeField(auto_now=True)),
            ],
            options={
                "verbose_name": "set-aside document",
            },
        ),
        migrations.CreateModel(
            name="TrackedCoin",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("coin", models.IntegerField(db_index=True)),
                ("batch", models.BigIntegerField(help_text="0 if it was there from the start.")),
                ("until", models.BigIntegerField(default=4611686018427387904)),
            ],
        ),
        migrations.DeleteModel(
            name="SourceSpan",
        ),
        migrations.AddField(
            model_name="batch",
            name="base",
            field=models.BigIntegerField(
                help_text="The batch that it is written against. Null once it is whole.", null=True
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="days",
            field=models.JSONField(
                default=list, help_text="Epoch starts of the days whose weights it works out itself."
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="kind",
            field=models.CharField(
                choices=[
                    ("live", "Live"),
                    ("import", "Import"),
                    ("withdrawal", "Withdrawal"),
                    ("rescoring", "Rescoring"),
                ],
                default="live",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="merged",
            field=models.BigIntegerField(help_text="The last batch that it has taken in. Null once tidied.", null=True),
        ),
        migrations.AddField(
            model_name="batch",
            name="written_to",
            field=models.BigIntegerField(
                default=0, help_text="Days before this epoch time are done; -1 if it was abandoned."
            ),
        ),
        migrations.AddField(
            model_name="edition",
            name="abandoned",
            field=models.BooleanField(default=False, help_text="Its rescoring was given up, and does not start again."),
        ),
        migrations.AddField(
            model_name="edition",
            name="fingerprint",
            field=models.CharField(
                blank=True, help_text="Of the reader's code and shipped files. Empty from release 0.1.0.", max_length=32
            ),
        ),
        migrations.AddField(
            model_name="edition",
            name="general_sources",
            field=models.JSONField(default=list, help_text="Ids of the sources whose context is `general`."),
        ),
        migrations.AlterField(
            model_name="batch",
            name="visible_at",
            field=apps.core.fields.MillisecondField(db_index=True, null=True),
        ),
        migrations.AlterField(
            model_name="edition",
            name="coins",
            field=models.JSONField(help_text="For each active coin: its id, symbol and name, then lists of terms."),
        ),
        migrations.AddIndex(
            model_name="batch",
            index=models.Index(
                condition=models.Q(("merged__isnull", False)), fields=["merged"], name="batch_being_written"
            ),
        ),
        migrations.AddIndex(
            model_name="batch",
            index=models.Index(condition=models.Q(("kind", "withdrawal")), fields=["kind"], name="batch_withdrawals"),
        ),
        migrations.AddField(
            model_name="change",
            name="batch",
            field=models.ForeignKey(
                db_constraint=False, on_delete=django.db.models.deletion.DO_NOTHING, to="sentiment.batch"
            ),
        ),
        migrations.AddField(
            model_name="rescoringpart",
            name="batch",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="sentiment.batch"),
        ),
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(
                condition=models.Q(("state__lt", 2)), fields=["state", "bucket"], name="revision_by_state"
            ),
        ),
        migrations.AddIndex(
            model_name="mention",
            index=models.Index(fields=["coin", "published_at", "document"], name="mention_by_coin"),
        ),
    ]
