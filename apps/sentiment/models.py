from django.db import models

from apps.core.fields import EpochField
from apps.documents.models import Document, Parcel

CURRENT = 2**62
"""The `until` of a revision that nothing has replaced."""


class ScorerChoice(models.Model):
    """Which weights a scorer uses. The newest row for a scorer holds; with none, it uses those it shipped with."""

    scorer = models.CharField(max_length=200)
    folder = models.CharField(
        max_length=200, blank=True, help_text="Within the data folder; empty for the shipped model."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.scorer} {self.folder}".strip()


def _ratio_multipliers() -> list[float]:
    return [0.5, 0.75, 1, 1.25, 1.5]


def _count_multipliers() -> list[float]:
    return [0.8, 0.9, 1.1, 1.4, 1.8]


class EngagementWeights(models.Model):
    """A single row: five multipliers for each metric, lowest first."""

    upvote_ratio = models.JSONField(default=_ratio_multipliers)
    likes = models.JSONField("upvotes or likes", default=_count_multipliers)
    reposts = models.JSONField("crossposts or reposts", default=_count_multipliers)
    comments = models.JSONField(default=_count_multipliers)
    comment_likes = models.JSONField("comment upvotes", default=_count_multipliers)

    class Meta:
        verbose_name = verbose_name_plural = "engagement weights"

    def __str__(self) -> str:
        return "Engagement weights"


class RescoreRequest(models.Model):
    """A request to score every document again. Their count is an edition's `generation`."""

    def __str__(self) -> str:
        return f"rescoring {self.pk}"


class SourceSpan(models.Model):
    """The first and last day that a source has covered by file or API, in epoch seconds."""

    source = models.IntegerField(primary_key=True)
    first_day = models.BigIntegerField()
    last_day = models.BigIntegerField()

    def __str__(self) -> str:
        return f"span of source {self.source}"


class Edition(models.Model):
    """Everything besides the documents that scores and weights depend on. A change in any of it revises history."""

    digest = models.CharField(max_length=32, unique=True)
    scorer = models.CharField(max_length=200)
    folder = models.CharField(max_length=200, blank=True)
    lexicon_version = models.IntegerField()
    coins = models.JSONField(help_text="[id, symbol, name, aliases] for each active coin.")
    multipliers = models.JSONField()
    generation = models.IntegerField(help_text="Raised to have everything scored again.")

    def __str__(self) -> str:
        return f"{self.scorer}, lexicon {self.lexicon_version}"


class Batch(models.Model):
    """Revisions that become visible together. One is written at a time; if its writer dies, the next finishes it."""

    edition = models.ForeignKey(Edition, models.PROTECT)
    visible_at = EpochField(null=True, db_index=True)
    rescored = models.BigIntegerField(default=0)
    to_rescore = models.BigIntegerField(default=0)

    class Meta:
        verbose_name_plural = "batches"

    def __str__(self) -> str:
        return f"batch {self.pk}"


class ScoredParcel(models.Model):
    """A parcel's mentions, as a packed array, until a batch publishes them."""

    parcel = models.OneToOneField(Parcel, models.CASCADE, primary_key=True, related_name="scored")
    edition = models.ForeignKey(Edition, models.PROTECT, db_index=False)
    batch = models.ForeignKey(Batch, models.PROTECT, null=True)
    first_time = models.BigIntegerField()
    last_time = models.BigIntegerField()
    mentions = models.BinaryField()

    def __str__(self) -> str:
        return f"scored parcel {self.pk}"


class Mention(models.Model):
    """What a published document says of a coin. Each also has one for coin 0, the market, with its own score."""

    pk = models.CompositePrimaryKey("document_id", "coin")
    document = models.ForeignKey(
        Document, models.DO_NOTHING, related_name="mentions", db_index=False, db_constraint=False
    )
    coin = models.IntegerField()
    published_at = EpochField()
    kind = models.SmallIntegerField(help_text="A position in KINDS.")
    late = models.BooleanField(help_text="It arrived more than a day after publication.")
    spam = models.BooleanField()
    known = models.BooleanField(help_text="In a language the scorer reads.")
    score = models.SmallIntegerField(help_text="In ten-thousandths.")
    label = models.SmallIntegerField()
    first_score = models.SmallIntegerField()
    first_label = models.SmallIntegerField()
    copy = models.BooleanField()
    weight = models.IntegerField(help_text="In the mean, in millionths. 0 for copies, spam and other languages.")
    engagement = models.IntegerField(help_text="A further factor for `weighted`, in thousandths.")
    signature = models.BinaryField(help_text="For finding copies.")

    class Meta:
        indexes = [models.Index(fields=["coin", "published_at", "document"], name="mention_by_coin")]

    def __str__(self) -> str:
        return f"mention of {self.coin} in {self.document_id}"


class Revision(models.Model):
    """One bucket as it stood from `batch` up to, but not in, batch `until`."""

    pk = models.CompositePrimaryKey("series", "interval", "start", "batch_id")
    series = models.IntegerField(help_text="A coin's id, 0 for the market, or -1 for the sources' coverage.")
    interval = models.IntegerField(help_text="Seconds")
    start = EpochField()
    batch = models.ForeignKey(Batch, models.DO_NOTHING, db_index=False, db_constraint=False)
    until = models.BigIntegerField(default=CURRENT)
    sums = models.BinaryField(null=True, help_text="Packed rows of integers; null where revisions were pruned.")

    def __str__(self) -> str:
        return f"series {self.series} at {self.start}"
