from django.db import models

from apps.core import clock
from apps.core.fields import EpochField


class Scope(models.TextChoices):
    """Each scope includes those above it."""

    READ = "read"
    WRITE = "write"
    ADMIN = "admin"


class ApiKey(models.Model):
    name = models.CharField(max_length=100)
    scope = models.CharField(
        max_length=10,
        choices=Scope.choices,
        default=Scope.READ,
        help_text="Write adds posting documents; admin adds changing the lexicon and anyone's documents.",
    )
    unlimited = models.BooleanField(default=False, help_text="Exempt from the rate limit.")
    rate_limit = models.PositiveIntegerField(
        null=True, blank=True, help_text="Requests a minute. Empty for the installation's default."
    )
    prefix = models.CharField(max_length=16, unique=True, editable=False)
    digest = models.CharField(max_length=64, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True, editable=False)
    expires_at = EpochField(null=True, blank=True, help_text="It stops working at this time. Empty for never.")
    revoked_at = models.DateTimeField(null=True, editable=False)
    revoked_by = models.CharField(max_length=200, blank=True, editable=False)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix})"

    @property
    def is_live(self) -> bool:
        return self.revoked_at is None and (self.expires_at is None or self.expires_at > clock.now())


def live(through: str = "") -> models.Q:
    """`is_live` as a filter. From another model, `through` is the path to its key, such as `key__`."""
    unexpired = models.Q(**{f"{through}expires_at": None}) | models.Q(**{f"{through}expires_at__gt": clock.now()})
    return models.Q(**{f"{through}revoked_at": None}) & unexpired


class Usage(models.Model):
    key = models.ForeignKey(ApiKey, models.CASCADE, related_name="usage")
    day = models.DateField()
    requests = models.BigIntegerField(default=0)
    refused = models.BigIntegerField(default=0, help_text="Of those, the ones over the rate limit.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "day"], name="one_usage_row_a_day")]

    def __str__(self) -> str:
        return str(self.day)
