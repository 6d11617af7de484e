from django.db import models

from apps.markets.models import Coin


class Quote(models.Model):
    """The latest best bid and ask for a coin at one exchange."""

    coin = models.ForeignKey(Coin, models.CASCADE, db_index=False)
    venue = models.CharField(max_length=50)
    quote = models.CharField(max_length=10)
    bid = models.FloatField()
    ask = models.FloatField()
    taker_fee = models.FloatField(help_text="A fraction.")
    quoted_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["coin", "venue", "quote"], name="one_quote")]

    def __str__(self) -> str:
        return f"{self.coin}/{self.quote} at {self.venue}"
