from django.core.exceptions import ValidationError
from django.db import models

from apps.core.fields import EpochField
from ml.concepts.relevance import WordSets

SENTIMENT = "sentiment"
"""Stands beside the concepts' slugs as the name of a signal."""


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

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class DraftWord(models.Model):
    """One row a word, so that two admins filing at once lose nothing."""

    concept = models.ForeignKey(Concept, models.CASCADE, related_name="draft", db_index=False)
    term = models.CharField(max_length=100)
    side = models.CharField(max_length=10, choices=[(side, side) for side in WordSets._fields])

    class Meta:
        constraints = [models.UniqueConstraint(fields=["concept", "term"], name="one_side_per_word")]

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
    replaced_at = models.DateTimeField(null=True, help_text="Since when it is neither served nor being built.")
    swept = models.BooleanField(default=False, help_text="Its series has been deleted.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["concept", "number"], name="one_concept_version_per_number")]

    def __str__(self) -> str:
        return f"{self.concept}, version {self.number}"

    @property
    def words(self) -> WordSets:
        return WordSets(tuple(self.positive), tuple(self.negative), tuple(self.irrelevant))


class DayScores(models.Model):
    """The scores of one day's documents. A document is read once a version, and keeps its score when erased."""

    pk = models.CompositePrimaryKey("version_id", "day")
    version = models.ForeignKey(ConceptVersion, models.CASCADE, db_index=False)
    day = EpochField()
    batch = models.BigIntegerField(help_text="The newest batch that the day's buckets take in.")
    scores = models.BinaryField()

    def __str__(self) -> str:
        return f"scores of {self.day:%Y-%m-%d}"


class Bucket(models.Model):
    """One coin's day."""

    pk = models.CompositePrimaryKey("version_id", "coin", "day")
    version = models.ForeignKey(ConceptVersion, models.CASCADE, db_index=False)
    coin = models.IntegerField(help_text="A coin's id, or 0 for the market.")
    day = EpochField()
    sums = models.BinaryField(help_text="Packed, for each hour and source kind.")
    top = models.BinaryField(help_text="Packed ids and scores of the documents most about the concept.")
    first_mean = models.FloatField(null=True, help_text="The mean as forecasts see it.")
    first_count = models.IntegerField(help_text="The documents behind it, copies and spam included.")
    usable_at = EpochField()

    def __str__(self) -> str:
        return f"coin {self.coin} on {self.day:%Y-%m-%d}"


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
