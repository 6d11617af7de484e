from django.db import models

from apps.core.fields import EpochField, MillisecondField
from apps.documents.models import Document, Parcel

CURRENT = 2**62
"""The `until` of a mention that nothing has replaced."""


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


class Edition(models.Model):
    """Everything besides the documents that scores and weights depend on. A change in any of it revises history."""

    digest = models.CharField(max_length=32, unique=True)
    scorer = models.CharField(max_length=200)
    folder = models.CharField(max_length=200, blank=True)
    fingerprint = models.CharField(
        max_length=32, blank=True, help_text="Of the reader's code and shipped files. Empty from release 0.1.0."
    )
    lexicon_version = models.IntegerField()
    coins = models.JSONField(help_text="For each active coin: its id, symbol and name, then lists of terms.")
    general_sources = models.JSONField(default=list, help_text="Ids of the sources whose context is `general`.")
    multipliers = models.JSONField()
    generation = models.IntegerField(help_text="Raised to have everything scored again.")
    abandoned = models.BooleanField(default=False, help_text="Its rescoring was given up, and does not start again.")

    def __str__(self) -> str:
        return f"{self.scorer}, lexicon {self.lexicon_version}"


class Batch(models.Model):
    """Changes that become visible together. Ids rise in the order in which batches become visible.

    A live batch is written in one transaction. A rewrite (an import, a withdrawal or a rescoring) takes many, while
    live batches go on, so it takes an id far above theirs.
    """

    class Kind(models.TextChoices):
        LIVE = "live"
        IMPORT = "import"
        WITHDRAWAL = "withdrawal"
        RESCORING = "rescoring"

    kind = models.CharField(max_length=10, choices=Kind, default=Kind.LIVE)
    edition = models.ForeignKey(Edition, models.PROTECT)
    visible_at = MillisecondField(null=True, db_index=True)
    rescored = models.BigIntegerField(default=0)
    to_rescore = models.BigIntegerField(default=0)

    # How far a rewrite has come.
    base = models.BigIntegerField(null=True, help_text="The batch that it is written against. Null once it is whole.")
    merged = models.BigIntegerField(null=True, help_text="The last batch that it has taken in. Null once tidied.")
    written_to = models.BigIntegerField(
        default=0, help_text="Days before this epoch time are done; -1 if it was abandoned."
    )
    days = models.JSONField(default=list, help_text="Epoch starts of the days whose weights it works out itself.")

    class Meta:
        verbose_name_plural = "batches"
        indexes = [
            models.Index(fields=["merged"], name="batch_being_written", condition=models.Q(merged__isnull=False)),
            models.Index(fields=["kind"], name="batch_withdrawals", condition=models.Q(kind="withdrawal")),
        ]

    def __str__(self) -> str:
        return f"batch {self.pk}"

    @property
    def before(self) -> int:
        """Its writer sees the series as this batch left them, with its own changes on top."""
        return self.pk - 1 if self.base is None else self.base


class Change(models.Model):
    """The log: some of what a batch changed, as packed arrays. See `storage/changes.py`."""

    batch = models.ForeignKey(Batch, models.DO_NOTHING, db_constraint=False)
    documents = models.BinaryField()
    buckets = models.BinaryField()

    def __str__(self) -> str:
        return f"change in batch {self.batch_id}"


class TrackedCoin(models.Model):
    """From `batch` up to, but not in, batch `until`, all documents have been searched for this coin."""

    coin = models.IntegerField(db_index=True)
    batch = models.BigIntegerField(help_text="0 if it was there from the start.")
    until = models.BigIntegerField(default=CURRENT)

    def __str__(self) -> str:
        return f"coin {self.coin}"


class ScoredParcel(models.Model):
    """A parcel's mentions, as a packed array, until a batch publishes them."""

    parcel = models.OneToOneField(Parcel, models.CASCADE, primary_key=True, related_name="scored")
    edition = models.ForeignKey(Edition, models.PROTECT, db_index=False)
    batch = models.ForeignKey(Batch, models.PROTECT, null=True)
    first_time = models.BigIntegerField()
    last_time = models.BigIntegerField()
    mentions = models.BinaryField()
    failed_at = models.DateTimeField(null=True, help_text="When it last could not be published. The others go on.")
    error = models.CharField(max_length=200, blank=True)

    class Meta:
        verbose_name = "set-aside parcel"  # Admin lists only those.

    def __str__(self) -> str:
        return f"scored parcel {self.pk}"


class RescoringPart(models.Model):
    """Documents that a rescoring must read again, and once a worker has done so, their fresh mentions."""

    batch = models.ForeignKey(Batch, models.CASCADE)
    scored = models.BooleanField(default=False)
    first_time = models.BigIntegerField()
    last_time = models.BigIntegerField()
    documents = models.JSONField()
    mentions = models.BinaryField(default=b"")

    def __str__(self) -> str:
        return f"part of batch {self.batch_id}"


class ScoringFailure(models.Model):
    """A document whose text made the scorer raise. It is set aside, and tried again by the next rescoring."""

    document = models.OneToOneField(Document, models.DO_NOTHING, primary_key=True, db_constraint=False)
    scorer = models.CharField(max_length=200)
    error = models.CharField(max_length=200, help_text="Its type and place. Its message might quote the text.")
    failed_at = models.DateTimeField(auto_now=True)

    class Meta:
        verbose_name = "set-aside document"

    def __str__(self) -> str:
        return f"document {self.pk}"


class Mention(models.Model):
    """What a published document says of a coin, from `batch` up to, but not in, batch `until`.

    Each document also has one for coin 0, the market, with its overall score. One that counts nowhere has only one for
    coin -1. A row whose `until` is its `batch` is never visible: it records that the mention ended there.
    """

    pk = models.CompositePrimaryKey("document_id", "coin", "batch")
    document = models.ForeignKey(
        Document, models.DO_NOTHING, related_name="mentions", db_index=False, db_constraint=False
    )
    coin = models.IntegerField()
    batch = models.BigIntegerField()
    until = models.BigIntegerField(default=CURRENT)
    published_at = EpochField()
    source = models.IntegerField()
    kind = models.SmallIntegerField(help_text="A position in KINDS.")
    language = models.CharField(max_length=2, blank=True, help_text="ISO 639-1.")
    event = models.SmallIntegerField(help_text="A position in EVENTS, or -1 if it was scored without one.")
    late = models.BooleanField(help_text="It arrived more than a day after publication.")
    spam = models.BooleanField()
    known = models.BooleanField(help_text="In a language the scorer reads.")
    score = models.SmallIntegerField(help_text="In ten-thousandths.")
    label = models.SmallIntegerField()
    copy = models.BooleanField()
    weight = models.IntegerField(help_text="In the mean, in millionths. 0 for copies, spam and other languages.")
    engagement = models.IntegerField(help_text="A further factor for `weighted`, in thousandths.")
    details = models.BinaryField(help_text="What only the writer reads, packed. See `storage/mentions.py`.")

    class Meta:
        indexes = [models.Index(fields=["coin", "published_at", "document"], name="mention_by_coin")]

    def __str__(self) -> str:
        return f"mention of {self.coin} in {self.document_id}"


class Revision(models.Model):
    """One bucket as it stood from `batch` until its next revision."""

    class State(models.IntegerChoices):
        """Lets a read pass over the many revisions that it cannot need. It may be moved on late, but never early."""

        NEWEST = 0
        REPLACED = 1
        INTERIM = 2, "Replaced while the bucket was open, or pruned"

    pk = models.CompositePrimaryKey("bucket", "batch")
    bucket = models.BigIntegerField(help_text="Series, interval and start. See `storage/revisions.py`.")
    batch = models.BigIntegerField()
    state = models.SmallIntegerField(choices=State, default=State.NEWEST)
    sums = models.BinaryField(null=True, help_text="Packed rows of integers; null where revisions were pruned.")

    class Meta:
        indexes = [models.Index(fields=["state", "bucket"], name="revision_by_state", condition=models.Q(state__lt=2))]

    def __str__(self) -> str:
        return f"bucket {self.bucket} in batch {self.batch}"


class Correction(models.Model):
    """What a withdrawal takes out of a bucket's past. Only first vintages read it, so `as_of` stays as it was."""

    pk = models.CompositePrimaryKey("bucket", "batch")
    bucket = models.BigIntegerField()
    batch = models.BigIntegerField()
    sums = models.BinaryField()

    def __str__(self) -> str:
        return f"correction of bucket {self.bucket}"


class IndexPage(models.Model):
    """Part of a busy day's index of copies and authors, which `batch` built. See `storage/neighbours.py`."""

    pk = models.CompositePrimaryKey("day", "batch", "low")
    day = models.BigIntegerField()
    batch = models.BigIntegerField()
    low = models.BigIntegerField(help_text="The place of its first entry; 0 for the first page.")
    entries = models.BinaryField()

    def __str__(self) -> str:
        return f"index page of day {self.day}"
