from django.conf import settings
from django.db import models

MAX_TERM_LENGTH = 100
MAX_REASON_LENGTH = 500


class LexiconVersion(models.Model):
    """The overrides in force from one edit to the next. A version never changes."""

    number = models.PositiveIntegerField(primary_key=True)
    overrides = models.JSONField(default=list, help_text="[term, valence, coin or null, kind or null] for each.")
    changed = models.PositiveIntegerField(default=0, help_text="How many overrides differ from the version before.")
    summary = models.TextField(blank=True, help_text="The first few of them, in words.")
    restores = models.PositiveIntegerField(null=True, help_text="The version that a rollback went back to.")
    author = models.CharField(max_length=200, blank=True)
    reason = models.CharField(max_length=MAX_REASON_LENGTH, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "version"
        default_permissions = ()
        permissions = [("view_lexicon", "Can view the lexicon"), ("edit_lexicon", "Can edit and publish the lexicon")]

    def __str__(self) -> str:
        return f"Version {self.number}"


class DraftChange(models.Model):
    """An edit that its author has not yet published. Each admin has a draft of their own."""

    editor = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, db_index=False, related_name="+")
    term = models.CharField(max_length=MAX_TERM_LENGTH)
    coin = models.CharField(max_length=15, blank=True)
    kind = models.CharField(max_length=10, blank=True)
    valence = models.FloatField(null=True, help_text="Null removes the override.")
    seen = models.FloatField(null=True, help_text="The override that the editor saw in force, if there was one.")

    class Meta:
        verbose_name_plural = "draft"
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["editor", "term", "coin", "kind"], name="one_draft_per_term")]

    def __str__(self) -> str:
        return self.term


class Term(LexiconVersion):
    """Gives terms their place in admin. They have no table: they are the shipped lexicon and a version's overrides."""

    class Meta:
        proxy = True
        verbose_name = "word or phrase"
        verbose_name_plural = "words and phrases"
        default_permissions = ()


class Dismissal(models.Model):
    """A suggestion that an editor turned down. It came from documents, which may be erased, so only a hash is kept."""

    key = models.BigIntegerField(primary_key=True)

    class Meta:
        verbose_name_plural = "suggestions"
        default_permissions = ()

    def __str__(self) -> str:
        return f"dismissal {self.key}"
