from datetime import date

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from apps.core import clock
from apps.core.fields import EpochField
from apps.markets.models import Coin
from ml.forecast.history import PRICE, TARGETS
from ml.forecast.horizons import DAILY, HORIZONS
from ml.forecast.model import BASELINES, DEFAULT_MODEL, NETWORKS, REFIT_DAYS, Model
from ml.forecast.trading import Rules

TARGET_CHOICES = [(target, target) for target in TARGETS]
HORIZON_CHOICES = [(name, name) for name in HORIZONS]
MODEL_CHOICES = [(kind, kind) for kind in (*NETWORKS, *BASELINES)]


def _between(low: float, high: float) -> list:
    return [MinValueValidator(low), MaxValueValidator(high)]


class ModelVersion(models.Model):
    """A trained model. It is written as one row, so a killed training leaves nothing behind."""

    class Status(models.TextChoices):
        SERVING = "serving"
        RETIRED = "retired"
        REJECTED = "rejected"

    kind = models.CharField(max_length=20, choices=MODEL_CHOICES)
    target = models.CharField(max_length=20, choices=TARGET_CHOICES)
    horizon = models.CharField(max_length=3, choices=HORIZON_CHOICES, default=DAILY.name)
    status = models.CharField(max_length=20, choices=Status)
    cutoff = models.DateField(help_text="It learnt from the days before this one.")
    device = models.CharField(max_length=100)
    data_hash = models.CharField(max_length=64)
    reason = models.CharField(max_length=300, help_text="Why it was promoted or rejected after training.")
    figures = models.JSONField(default=dict, help_text="Mean losses on the newest days, which its trial never saw.")
    seconds = models.FloatField("training time (s)")
    created_at = models.DateTimeField(default=clock.now)
    replaced = models.ForeignKey("self", models.SET_NULL, null=True, help_text="What a rollback returns to.")
    manifest = models.JSONField()
    graph = models.BinaryField()
    trial_manifest = models.JSONField()
    trial_graph = models.BinaryField()
    baselines = models.JSONField(null=True, help_text="The base rate and GARCH, fitted on the same history.")
    input_gains = models.JSONField(default=list, help_text="What each optional input added in its trial.")

    class Meta:
        verbose_name = "model"
        constraints = [
            models.UniqueConstraint(
                fields=["target", "horizon"], condition=models.Q(status="serving"), name="one_serving_model"
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind}-{self.pk}"

    def load(self) -> Model:
        return Model(self.manifest, bytes(self.graph))

    def load_trial(self) -> Model:
        return Model(self.trial_manifest, bytes(self.trial_graph))


class Forecast(models.Model):
    """An issued forecast. Only `actual` is filled in later."""

    coin = models.ForeignKey(Coin, models.PROTECT, db_index=False)
    target = models.CharField(max_length=20, choices=TARGET_CHOICES)
    horizon = models.CharField(max_length=3, choices=HORIZON_CHOICES, default=DAILY.name)
    start = EpochField(help_text="Of the period forecast.")
    cutoff = models.DateTimeField()
    issued_at = models.DateTimeField()
    model = models.CharField(max_length=40)
    p_up = models.FloatField("chance of a rise")
    last = models.FloatField()
    venue = models.CharField(max_length=70, help_text="Where `last` came from, and so where `actual` will.")
    quantiles = models.JSONField()
    baseline_p_up = models.FloatField("base rate")
    baseline_quantiles = models.JSONField("GARCH quantiles")
    sentiment = models.FloatField(null=True, help_text="The coin's mean over the last candle, as at the cutoff.")
    uses_sentiment = models.BooleanField()
    stale = models.BooleanField(help_text="Issued a whole candle late, and so kept out of the live record.")
    direction_skill = models.CharField(max_length=10)
    range_skill = models.CharField(max_length=10)
    actual = models.FloatField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["coin", "target", "horizon", "start"], name="one_forecast_per_period")
        ]
        indexes = [models.Index(fields=["start"], condition=models.Q(actual=None), name="forecast_unresolved")]

    def __str__(self) -> str:
        if self.horizon == DAILY.name:
            return f"{self.coin} {self.target} on {self.day}"
        return f"{self.coin} {self.target} for {self.horizon} from {self.start:%Y-%m-%d %H:%M}"

    @property
    def day(self) -> date:
        return self.start.date()


class Scorecard(Forecast):
    """Gives the scorecard its page and permission in admin."""

    class Meta:
        proxy = True
        default_permissions = ("view",)
        verbose_name_plural = "scorecard"


class Backtest(models.Model):
    model = models.CharField(max_length=20, choices=MODEL_CHOICES, default=DEFAULT_MODEL)
    target = models.CharField(max_length=20, choices=TARGET_CHOICES, default=PRICE)
    horizon = models.CharField(max_length=3, choices=HORIZON_CHOICES, default=DAILY.name)
    start = models.DateField("from")
    end = models.DateField("to", help_text="Exclusive. Once it has run, the dates are those that had history.")
    coins = models.JSONField(default=list, help_text="Symbols. Once it has run, those that had history.")
    with_sentiment = models.BooleanField(default=True)
    refit_days = models.PositiveIntegerField(default=REFIT_DAYS, validators=_between(1, 36_500))
    created_at = models.DateTimeField(default=clock.now)
    finished_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)
    scored_later = models.BooleanField(default=False, help_text="Its sentiment is from a scorer made after its days.")
    notes = models.JSONField(default=list, help_text="Why its forecasts had hindsight, if they did.")
    record = models.BinaryField(null=True)
    record_without_sentiment = models.BinaryField(null=True)
    input_gains = models.BinaryField(null=True)

    def __str__(self) -> str:
        return f"{self.model} on {self.target}, {self.horizon} ahead, {self.start} to {self.end}"

    @property
    def hindsight(self) -> bool:
        return bool(self.notes)


class TrainingRequest(models.Model):
    """An admin has asked for a training, which has not ended yet, or has failed."""

    created_at = models.DateTimeField(default=clock.now)
    error = models.TextField(blank=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"training asked for at {self.created_at:%Y-%m-%d %H:%M}"


class Strategy(models.Model):
    """Holds one coin or cash. No order is ever sent anywhere."""

    name = models.CharField(max_length=100, unique=True)
    coin = models.ForeignKey(Coin, models.PROTECT)
    buy_above = models.FloatField(default=0.52, validators=_between(0, 1), help_text="Buy when p_up is at least this.")
    sell_below = models.FloatField(default=0.48, validators=_between(0, 1), help_text="Sell when p_up is under this.")
    min_sentiment = models.FloatField(
        null=True,
        blank=True,
        validators=_between(-1, 1),
        help_text="Buy only if yesterday's mean sentiment is at least this, and sell when it is under.",
    )
    position = models.FloatField(default=1, validators=_between(0.001, 1), help_text="The share of cash to spend.")
    fee_bps = models.FloatField("fee (basis points)", default=10, validators=_between(0, 1000))
    slippage_bps = models.FloatField("slippage (basis points)", default=5, validators=_between(0, 1000))
    starting_cash = models.FloatField(default=10_000, validators=_between(1, 1e12))
    running = models.BooleanField(default=True, help_text="Trade on paper each day.")

    class Meta:
        verbose_name_plural = "strategies"
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        if None not in (self.sell_below, self.buy_above) and self.sell_below > self.buy_above:
            raise ValidationError({"sell_below": "This must not be higher than the level to buy at."})

    @property
    def rules(self) -> Rules:
        costs = self.fee_bps / 10_000, self.slippage_bps / 10_000
        return Rules(self.buy_above, self.sell_below, self.min_sentiment, self.position, *costs)


class PaperDay(models.Model):
    """A paper account after one day's decision. It never changes, whatever becomes of the strategy's rules."""

    class Action(models.TextChoices):
        BUY = "buy"
        SELL = "sell"
        HOLD = "hold"
        MISSED = "missed", "Missed: no fresh price"

    strategy = models.ForeignKey(Strategy, models.CASCADE, related_name="days", db_index=False)
    day = models.DateField()
    p_up = models.FloatField()
    action = models.CharField(max_length=10, choices=Action)
    price = models.FloatField()
    cash = models.FloatField()
    units = models.FloatField()

    class Meta:
        ordering = ["day"]
        constraints = [models.UniqueConstraint(fields=["strategy", "day"], name="one_paper_day")]

    def __str__(self) -> str:
        return f"{self.strategy} on {self.day}"
