from django.core.exceptions import ValidationError
from django.db import models

from apps.core.fields import EpochField, MillisecondField
from ml.concepts.relevance import WordSets

SENTIMENT = "sentiment"
"""Stands beside the concepts' slugs as the name of a signal."""
UNREAD = -(2**15)
"""The score of a document that was erased before the concept met it. It counts in `volume`, but not in the mean."""


class Embedding(models.Model):
    """One training of word and phrase vectors. The newest is the one in use."""

    class Basis(models.TextChoices):
        STARTER = "starter", "the starter that ships with cryptosent"
        ADAPTED = "adapted", "the starter, adapted to this installation's documents"
        OWN = "own", "this installation's documents"

    created_at = models.DateTimeField(auto_now_add=True)
    basis = models.CharField("trained on", max_length=10, choices=Basis)
    documents = models.BigIntegerField(help_text="How many there were to sample from.")
    corpus = models.CharField(max_length=50, help_text="Changes when those documents do.")
    terms = models.IntegerField()
    trained_until = EpochField("newest text")
    data = models.BinaryField(null=True, help_text="Null for the starter, and once no concept uses it.")
    digest = models.CharField(max_length=32, help_text="Of the data.")

    class Meta:
        verbose_name_plural = "embeddings"

    def __str__(self) -> str:
        return f"embeddings {self.pk}"


def _not_reserved(slug: str) -> None:
    if slug == SENTIMENT:
        raise ValidationError("This name stands for the sentiment series. Choose another.")


class Concept(models.Model):
    name = models.CharField(max_length=60)
    slug = models.SlugField(unique=True, validators=[_not_reserved], help_text="Its name in the API.")
    description = models.CharField(max_length=200, blank=True)
    bipolar = models.BooleanField(
        default=False, help_text="Two opposed sets of words, such as adoption against bans, instead of one."
    )
    feeds_forecasts = models.BooleanField(default=True)
    follows_embeddings = models.BooleanField(
        default=True, help_text="Get a new version whenever embeddings are retrained. Off, its history stays as it is."
    )
    replay_from = models.DateTimeField(null=True, editable=False, help_text="An earlier `as_of` is refused.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class DraftWord(models.Model):
    """One editor's unpublished change to one word, so that changes to different words always merge."""

    concept = models.ForeignKey(Concept, models.CASCADE, related_name="draft", db_index=False)
    editor = models.CharField(max_length=150, default="", help_text="A user's name.")
    term = models.CharField(max_length=100)
    side = models.CharField(max_length=10, blank=True, help_text="Empty to take the word out.")
    seen = models.CharField(max_length=10, default="", help_text="Its published side when the change was made.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["concept", "editor", "term"], name="one_change_per_word")]

    def __str__(self) -> str:
        return self.term


class ConceptVersion(models.Model):
    """Words, and the embeddings that they are read with. The newest version that is ready is the one served."""

    concept = models.ForeignKey(Concept, models.CASCADE, related_name="versions", db_index=False)
    number = models.PositiveIntegerField()
    embedding = models.ForeignKey(Embedding, models.PROTECT)
    positive = models.JSONField()
    negative = models.JSONField()
    irrelevant = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)
    author = models.CharField(max_length=150, blank=True)
    note = models.CharField(max_length=200, blank=True)
    scores = models.JSONField(null=True, help_text="Of each term, worked out when the first document is read.")
    read_to = models.BigIntegerField(null=True, help_text="The batch that its series is whole up to; null until ready.")
    reading_to = models.BigIntegerField(null=True, help_text="The batch that an unfinished pass takes it to.")
    next_day = models.BigIntegerField(default=0, help_text="Where that pass goes on, in epoch seconds.")
    served_at = MillisecondField(null=True)
    replaced_at = models.DateTimeField(null=True, help_text="Since when it is neither served nor being built.")
    swept = models.BooleanField(default=False, help_text="Its series has been pruned.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["concept", "number"], name="one_concept_version_per_number")]

    def __str__(self) -> str:
        return f"{self.concept}, version {self.number}"

    @property
    def words(self) -> WordSets:
        return WordSets(tuple(self.positive), tuple(self.negative), tuple(self.irrelevant))


class Match(models.Model):
    """A document's score for a version, if it is not 0."""

    pk = models.CompositePrimaryKey("version_id", "document")
    version = models.ForeignKey(ConceptVersion, models.CASCADE, db_index=False, db_constraint=False)
    document = models.BigIntegerField()
    published_at = EpochField()
    score = models.SmallIntegerField(help_text="In ten-thousandths, or UNREAD.")

    class Meta:
        indexes = [models.Index(fields=["version", "published_at", "score", "document"], name="match_by_time")]

    def __str__(self) -> str:
        return f"score of document {self.document}"


class BatchRead(models.Model):
    """From `visible_at` on, the served versions include this batch."""

    batch = models.BigIntegerField(primary_key=True)
    batch_at = MillisecondField(db_index=True, help_text="When the batch itself became visible.")
    visible_at = MillisecondField(db_index=True)

    def __str__(self) -> str:
        return f"reading of batch {self.batch}"


class Topics(Concept):
    """Gives the topics page its place in the admin."""

    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name_plural = "topics"


class Causality(Concept):
    """Gives the causality page its place in the admin."""

    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name_plural = "causality"


class EmbeddingChecks(models.Model):
    """A single row: what the jobs that look after the embeddings last saw."""

    retraining_checked_at = models.BigIntegerField(null=True, help_text="Epoch seconds")
    erasures = models.BigIntegerField(null=True, help_text="A hash of what was erased or withheld.")

    def __str__(self) -> str:
        return "embedding checks"
