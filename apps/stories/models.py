from django.db import models


class Report(models.Model):
    """A news document's place in a story. Rows are only ever added, so a story replays from those up to some id."""

    document = models.BigIntegerField(unique=True)
    story = models.BigIntegerField(db_index=True, help_text="The id of the document that began it.")
    published_at = models.BigIntegerField(db_index=True, help_text="Epoch seconds")
    coins = models.TextField(help_text="Ids, between spaces, as they were read when it was grouped.")
    outlet = models.BigIntegerField(null=True, help_text="Its publisher's name, hashed, if that is known.")
    notable = models.BooleanField(help_text="It reports an event, or joined a story.")
    live = models.BooleanField(help_text="It came within a day of its publication, and not from a file.")

    def __str__(self) -> str:
        return f"document {self.document} in story {self.story}"


class Round(models.Model):
    """Reports up to `last_report` are visible from a time, in epoch milliseconds."""

    last_report = models.BigIntegerField(primary_key=True)
    visible_at = models.BigIntegerField(db_index=True)

    def __str__(self) -> str:
        return f"reports to {self.last_report}"


class Waiting(models.Model):
    """A news document that is in the series and not yet grouped."""

    document = models.BigIntegerField(primary_key=True)
    published_at = models.BigIntegerField()
    live = models.BooleanField()

    class Meta:
        indexes = [models.Index(fields=["live", "published_at", "document"], name="waiting_in_order")]

    def __str__(self) -> str:
        return f"document {self.document}"


class Progress(models.Model):
    """A single row: the last batch whose documents have been put in the queue."""

    batch = models.BigIntegerField()

    def __str__(self) -> str:
        return f"read to batch {self.batch}"
