from urllib.parse import urlsplit

from django.db import models

from apps.accounts.models import ApiKey
from apps.core import clock


class Kind(models.TextChoices):
    SENTIMENT = "sentiment"
    VOLUME = "volume"
    CONCEPT = "concept"
    EVENT = "event"
    STORY = "story"
    FORECAST = "forecast"
    SOURCE_DOWN = "source_down"


class Rule(models.Model):
    key = models.ForeignKey(ApiKey, models.CASCADE, related_name="rules", verbose_name="API key")
    name = models.CharField(max_length=100, blank=True)
    kind = models.CharField(max_length=20, choices=Kind)
    options = models.JSONField()
    url = models.TextField(help_text="Its path may be a password, so lists and logs show `receiver`.")
    enabled = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=clock.now)
    salt = models.CharField(max_length=32, help_text="With the installation's pepper, it gives the signing secret.")
    previous_salt = models.CharField(max_length=32, blank=True)
    rotated_at = models.DateTimeField(null=True)
    state = models.JSONField(default=dict, help_text="What it last saw of each coin or source.")
    revision = models.BigIntegerField(default=0, help_text="Counts edits, so that a check under way yields to one.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name or f"{self.kind} rule {self.pk}"

    @property
    def receiver(self) -> str:
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc}"


class Cursor(models.Model):
    """How far the rules have been checked in one of the logs that they follow."""

    log = models.CharField(max_length=20, primary_key=True)
    place = models.BigIntegerField()

    def __str__(self) -> str:
        return f"{self.log} to {self.place}"


class Delivery(models.Model):
    """A webhook is this row before it is a request."""

    class Status(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    rule = models.ForeignKey(Rule, models.CASCADE, related_name="deliveries", db_index=False)
    message_id = models.CharField(max_length=40, unique=True, help_text="The webhook-id of every attempt.")
    event = models.CharField(max_length=200, help_text="What happened, named so that it cannot be sent twice.")
    type = models.CharField(max_length=20)
    body = models.TextField(help_text="As signed and sent.")
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    created_at = models.DateTimeField(default=clock.now, db_index=True)
    next_attempt_at = models.DateTimeField(null=True)
    attempts = models.JSONField(default=list)
    failures = models.PositiveSmallIntegerField(default=0, help_text="Since it was last queued.")

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [models.UniqueConstraint(fields=["rule", "event"], name="one_delivery_per_event")]
        indexes = [
            models.Index(fields=["rule", "id"], name="delivery_by_rule"),
            models.Index(fields=["next_attempt_at"], condition=models.Q(status="pending"), name="delivery_due"),
        ]

    def __str__(self) -> str:
        return self.message_id
