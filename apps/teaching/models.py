from django.db import models

from apps.documents.models import Document
from apps.documents.reading import may_be_shown
from apps.documents.records import full_text

LEVELS = [(-2, "very negative"), (-1, "negative"), (0, "neutral"), (1, "positive"), (2, "very positive")]
LONGEST_PHRASE = 600
_HELD_OUT_ONE_IN = 4


class LabelQuerySet(models.QuerySet):
    def readable(self) -> "LabelQuerySet":
        """Less those whose document is erased, or whose source does not allow its text to be shown."""
        return self.filter(models.Q(document=None) | may_be_shown("document__")).select_related("document")


class Label(models.Model):
    """An admin's level for a typed phrase or for a stretch of a document.

    A document's text is never copied here, so erasing the document leaves none behind.
    """

    key = models.BigIntegerField(unique=True, editable=False, help_text="A keyed hash of the words.")
    phrase = models.CharField(max_length=LONGEST_PHRASE, blank=True)
    document = models.ForeignKey(Document, models.DO_NOTHING, null=True, editable=False, db_constraint=False)
    start = models.PositiveIntegerField(default=0, editable=False)
    end = models.PositiveIntegerField(default=0, editable=False)
    level = models.SmallIntegerField(choices=LEVELS, null=True)  # Null: skipped, and not offered again.
    author = models.CharField(max_length=200, editable=False)
    labelled_at = models.DateTimeField(auto_now=True)

    objects = LabelQuerySet.as_manager()

    def __str__(self) -> str:
        # Admin's log keeps this, so it must not quote the text.
        return f"label {self.pk}"

    @property
    def text(self) -> str:
        if self.document is None:
            return self.phrase
        return full_text(self.document.title, self.document.text)[self.start : self.end]

    @property
    def held_out(self) -> bool:
        """Decided by the words, so that a text never moves between training and testing."""
        return self.key % _HELD_OUT_ONE_IN == 0


class ModelVersion(models.Model):
    """One fine-tuning run and its verdict. Only a promoted one keeps its weights."""

    scorer = models.CharField(max_length=200)
    folder = models.CharField(max_length=200, blank=True, help_text="Within the data folder.")
    labels_digest = models.CharField(max_length=32)
    trained_on = models.PositiveIntegerField("labels trained on")
    held_out = models.PositiveIntegerField("labels held out")
    loss_before = models.FloatField()
    loss_after = models.FloatField()
    accuracy_before = models.FloatField()
    accuracy_after = models.FloatField()
    retained = models.FloatField()
    verdict = models.CharField(max_length=300)
    created_at = models.DateTimeField("trained", auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.scorer} version {self.pk}"


class Queue(Label):
    """Gives the labelling page a place in admin."""

    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = verbose_name_plural = "queue"


class Tree(Label):
    """Gives the page that draws trees a place in admin."""

    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = "sentiment tree"
