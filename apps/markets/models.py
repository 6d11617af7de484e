from django.core.validators import RegexValidator
from django.db import models

from apps.core.fields import EpochField

is_symbol = RegexValidator(r"\A[A-Z0-9]+\Z", "Use letters and digits only.")


class Coin(models.Model):
    symbol = models.CharField(max_length=15, unique=True, validators=[is_symbol])
    name = models.CharField(max_length=100)
    active = models.BooleanField(default=True, help_text="An inactive coin is not looked for in texts, or served.")
    rank = models.PositiveIntegerField(null=True, blank=True, help_text="By market cap; 1 is the largest.")
    market_cap = models.FloatField(null=True, editable=False, help_text="US dollars")
    added_at = models.DateTimeField(null=True, editable=False, help_text="Empty if it was there from the start.")
    shipped = models.JSONField(
        null=True,
        editable=False,
        help_text="The aliases that releases brought, so that a deleted one stays so. Null for an admin's coin.",
    )

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.symbol


class Alias(models.Model):
    """Another word or phrase that means the coin, or one that only seems to."""

    class Kind(models.TextChoices):
        NAME = "name", "Another name"
        TICKER = "ticker", "A former or new ticker"
        NOT = "not", "Not the coin"

    coin = models.ForeignKey(Coin, models.CASCADE, related_name="aliases")
    text = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.NAME)

    class Meta:
        verbose_name_plural = "aliases"
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["coin", "text"], name="one_alias_per_coin"),
            models.UniqueConstraint(fields=["text"], condition=models.Q(kind="ticker"), name="one_coin_per_ticker"),
        ]

    def __str__(self) -> str:
        return self.text


class Proposal(models.Model):
    """A coin that is not in the list yet, for an admin to accept or dismiss."""

    symbol = models.CharField(max_length=15, unique=True, validators=[is_symbol])
    name = models.CharField(max_length=100)
    rank = models.PositiveIntegerField(null=True)
    market_cap = models.FloatField(null=True, help_text="US dollars")
    exchanges = models.JSONField(default=list, help_text="Those that list it.")
    cashtags = models.PositiveIntegerField(default=0, help_text="Authors who used its cashtag, on its busiest day.")
    first_seen = models.DateTimeField()
    dismissed = models.BooleanField(default=False, help_text="A dismissed coin is not proposed again.")

    class Meta:
        verbose_name = "proposed coin"

    def __str__(self) -> str:
        return self.symbol


class Candle(models.Model):
    """Prices over [start, start + interval) at one venue, as known from `ingested_at` on."""

    coin = models.ForeignKey(Coin, models.CASCADE, db_index=False)
    interval = models.IntegerField(help_text="Seconds")
    start = EpochField()
    venue = models.CharField(max_length=50)
    quote = models.CharField(max_length=10)
    summed = models.BooleanField(default=False, help_text="A day made from its 24 hours")
    open = models.FloatField(null=True)
    high = models.FloatField(null=True)
    low = models.FloatField(null=True)
    close = models.FloatField()
    volume = models.FloatField(null=True)
    volume_unit = models.CharField(max_length=15, blank=True)
    ingested_at = models.FloatField(help_text="Epoch seconds")
    brought_by = models.IntegerField(null=True, help_text="The id of a file import")
    withdrawn_at = models.FloatField(null=True, help_text="Epoch seconds")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["coin", "interval", "start", "venue", "quote", "summed", "ingested_at"], name="one_candle"
            )
        ]

    def __str__(self) -> str:
        return f"{self.coin} {self.start:%Y-%m-%d %H:%M} at {self.venue}"


class Listing(models.Model):
    """A ticker that has a spot market at an exchange."""

    venue = models.CharField(max_length=50)
    symbol = models.CharField(max_length=30)
    name = models.CharField(max_length=100, blank=True)
    first_seen = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["venue", "symbol"], name="one_listing")]

    def __str__(self) -> str:
        return f"{self.symbol} at {self.venue}"


class Indicator(models.Model):
    """One provider's series, about a coin or the whole market."""

    name = models.CharField(max_length=50)
    coin = models.ForeignKey(Coin, models.CASCADE, null=True, blank=True)
    provider = models.CharField(max_length=50)
    credit = models.CharField(max_length=300, blank=True, help_text="Shown wherever the values are.")
    period = models.PositiveIntegerField(default=86_400, help_text="Seconds that each value covers.")
    delay = models.PositiveIntegerField(help_text="Seconds from a period's end until its value is published.")
    statements = models.JSONField(
        default=list, help_text="What imports and collectors have said of the delay and credit, oldest first."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["name", "coin", "provider", "period"], name="one_indicator"),
            models.UniqueConstraint(
                fields=["name", "provider", "period"], condition=models.Q(coin=None), name="one_market_indicator"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.name} of {self.coin or 'the market'} from {self.provider}"


class IndicatorValue(models.Model):
    indicator = models.ForeignKey(Indicator, models.CASCADE, db_index=False, related_name="values")
    start = EpochField()
    value = models.FloatField()
    ingested_at = models.FloatField(help_text="Epoch seconds")
    brought_by = models.IntegerField(null=True, help_text="The id of a file import")
    withdrawn_at = models.FloatField(null=True, help_text="Epoch seconds")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["indicator", "start", "ingested_at"], name="one_indicator_value")
        ]

    def __str__(self) -> str:
        return f"{self.start:%Y-%m-%d}: {self.value}"


class Repeat(models.Model):
    """Candles or values that an import found already stored by another. They stay if that other one is undone."""

    brought_by = models.IntegerField(help_text="The id of a file import")
    table = models.CharField(max_length=30)
    rows = models.JSONField(help_text="Ids")

    def __str__(self) -> str:
        return f"rows repeated by import {self.brought_by}"


class DataVersion(models.Model):
    """A single row, whose number rises with every change to coins or candles. Replies are cached on it."""

    number = models.BigIntegerField()

    def __str__(self) -> str:
        return f"version {self.number}"
