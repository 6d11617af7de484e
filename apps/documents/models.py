from datetime import timedelta

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models

from apps.accounts.models import ApiKey
from apps.core.fields import EpochField
from apps.documents.records import KINDS
from apps.markets.models import Coin

MAX_NAME_LENGTH = 100
KIND_CHOICES = [(kind, kind) for kind in KINDS]


class Source(models.Model):
    """A collector, or the name under which files and API calls bring documents."""

    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)
    kind = models.CharField(max_length=10, choices=[*KIND_CHOICES, ("market", "market data")], default="other")
    coin = models.ForeignKey(
        Coin, models.PROTECT, null=True, blank=True, help_text="For texts that name no coin, as in a coin's own forum."
    )
    context = models.CharField(
        max_length=10,
        choices=[("crypto", "crypto"), ("general", "general")],
        default="crypto",
        help_text="A general source has posts on any subject, and only those about crypto count.",
    )
    owner = models.ForeignKey(ApiKey, models.PROTECT, null=True, blank=True, editable=False)
    former_name = models.CharField(
        max_length=MAX_NAME_LENGTH, blank=True, editable=False, help_text="Under which its key still posts to it."
    )
    credit = models.CharField(max_length=200, blank=True, help_text="Shown beside this source's data.")
    share_text = models.BooleanField(default=True, help_text="Whether replies and pages may show its text.")
    retention_days = models.PositiveIntegerField(
        null=True, blank=True, help_text="Text and author are erased this long after publication. Empty keeps them."
    )

    collector = models.CharField(max_length=30, blank=True)
    config = models.JSONField(default=dict, blank=True)
    enabled = models.BooleanField(default=True)
    poll_every = models.DurationField(default=timedelta(minutes=5))
    cursor = models.JSONField(default=dict, editable=False)
    next_poll_at = models.DateTimeField(null=True, editable=False)
    last_success_at = models.DateTimeField(null=True, editable=False)
    last_error = models.TextField(blank=True, editable=False)
    last_error_at = models.DateTimeField(null=True, editable=False)
    failures = models.PositiveIntegerField(default=0, editable=False, help_text="In a row.")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Content(models.TextChoices):
    DOCUMENTS = "documents", "News or posts"
    PRICES = "prices", "Prices"
    INDICATOR = "indicator", "An indicator"


class Import(models.Model):
    """One run of a file import. Its documents count only once it has finished."""

    content = models.CharField("holds", max_length=10, choices=Content, default=Content.DOCUMENTS)
    files = models.JSONField(default=list)
    options = models.JSONField(default=dict, encoder=DjangoJSONEncoder)
    sources = models.JSONField(default=list, help_text="Ids of the sources that it stored documents in.")
    added = models.IntegerField(default=0)
    corrected = models.IntegerField(default=0)
    known = models.IntegerField("already known", default=0)
    bad = models.IntegerField(default=0)
    started_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)
    undone_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"import {self.pk}"


class Withdrawal(models.Model):
    """The taking back of an import's documents, or of all that a source has brought."""

    undone = models.ForeignKey(Import, models.PROTECT, null=True)
    source = models.ForeignKey(Source, models.CASCADE, null=True)
    removed = models.IntegerField(default=0)
    passed_on = models.IntegerField(default=0, help_text="Rows that stay, since someone else brought them too.")
    heirs = models.JSONField(default=list, help_text="The imports and sources that now hold those, in words.")
    erased = models.IntegerField(default=0, help_text="Removed documents that had been erased.")
    started_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"withdrawal {self.pk}"

    @property
    def summary(self) -> str:
        text = f"{self.removed} removed"
        if self.passed_on:
            text += f", {self.passed_on} kept since {' or '.join(self.heirs) or 'others'} brought them too"
        if self.erased:
            text += f". {self.erased} of those removed had been erased, and must be again if they are brought again"
        return text


class NotWithdrawn(models.Manager["Document"]):
    def get_queryset(self) -> models.QuerySet["Document"]:
        return super().get_queryset().filter(withdrawn_at=None)


class Document(models.Model):
    key = models.BinaryField(max_length=16, unique=True, help_text="Its identity, hashed.")
    source = models.ForeignKey(Source, models.PROTECT, db_index=False)
    brought_by = models.ForeignKey(Import, models.DO_NOTHING, null=True, db_index=False, db_constraint=False)
    external_id = models.TextField(blank=True)
    kind = models.CharField(max_length=10, choices=KIND_CHOICES)
    published_at = EpochField()
    ingested_at = EpochField()
    title = models.TextField(blank=True)
    text = models.TextField(blank=True)
    url = models.TextField(blank=True)
    publisher = models.TextField(null=True, blank=True, help_text="Of news.")
    author = models.BigIntegerField(null=True, help_text="A keyed hash.")
    implied_coin = models.CharField(max_length=15, blank=True)
    likes = models.IntegerField(null=True)
    reposts = models.IntegerField(null=True)
    comments = models.IntegerField(null=True)
    comment_likes = models.IntegerField(null=True)
    upvote_ratio = models.FloatField(null=True)
    mature = models.BooleanField(default=False, help_text="Whether the counts were read late enough to mean something.")
    erased_at = EpochField(null=True)
    withdrawn_at = EpochField(null=True)
    unindexed_at = EpochField(null=True, help_text="When, after its withdrawal, it left the word index.")

    objects = NotWithdrawn()
    with_withdrawn = models.Manager()

    class Meta:
        indexes = [
            models.Index(fields=["source", "published_at"], name="document_by_source"),
            models.Index(fields=["source", "published_at"], name="document_mature", condition=models.Q(mature=True)),
            models.Index(fields=["erased_at"], name="document_erased", condition=models.Q(erased_at__isnull=False)),
            # Bluesky's stream reports deleted accounts all the time.
            models.Index(fields=["author"], name="document_by_author", condition=models.Q(kind="bluesky")),
            models.Index(
                fields=["id"],
                name="document_to_unindex",
                condition=models.Q(withdrawn_at__isnull=False, unindexed_at=None),
            ),
        ]

    def __str__(self) -> str:
        return f"document {self.pk}"


class Repeat(models.Model):
    """A source or import that brought a document which another one holds."""

    pk = models.CompositePrimaryKey("document_id", "source_id", "brought_by")
    document = models.ForeignKey(Document, models.DO_NOTHING, db_index=False, db_constraint=False)
    source = models.ForeignKey(Source, models.CASCADE, db_index=False)
    brought_by = models.IntegerField(help_text="An import's id, or 0.")
    seen_at = EpochField()
    differences = models.TextField(blank=True, help_text="JSON: the columns in which its row differed.")

    def __str__(self) -> str:
        return f"repeat of document {self.document_id}"


class Parcel(models.Model):
    """Documents stored together, waiting to be scored and published. It is deleted once they are in the series."""

    source = models.ForeignKey(Source, models.PROTECT)
    brought_by = models.ForeignKey(Import, models.CASCADE, null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    documents = models.JSONField(default=list, help_text="Ids of new documents.")
    recounted = models.JSONField(default=list, help_text="Ids of known documents whose engagement changed.")
    withdrawal = models.ForeignKey(Withdrawal, models.CASCADE, null=True)
    withdrawn = models.JSONField(default=list, help_text="Ids of documents that are to stop counting.")
    kinds = models.IntegerField(help_text="A bit for each kind that the source covers.")
    days = models.JSONField(default=list, help_text="Epoch starts of the days that a file or API call covers.")
    spans = models.JSONField(default=list, help_text="A collector's [start, end, covered], in epoch seconds.")

    def __str__(self) -> str:
        return f"parcel {self.pk}"
