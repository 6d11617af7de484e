"""The scorecard: the live record and the newest backtests, each scored on its own."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date
from typing import Any, Literal, TypedDict

import numpy as np

from apps.forecasts.models import Backtest, Forecast
from apps.forecasts.selectors import Skill
from apps.markets.coins import coin_ids
from ml.forecast.history import TARGETS
from ml.forecast.model import LEVELS
from ml.forecast.record import Record
from ml.forecast.scorecard import score, sentiment_gain


class Estimate(TypedDict):
    """A mean with its 95% interval, which allows for coins moving together."""

    value: float
    low: float | None
    high: float | None


class CalibrationBin(TypedDict):
    """Of `count` forecasts whose mean chance was `p_up`, the share that rose."""

    p_up: float
    rose: float
    count: int


class QuantileCoverage(TypedDict):
    """The share of outcomes below the quantile at `level`."""

    level: float
    below: float


class SentimentGain(TypedDict):
    """Against the same model without sentiment. Positive is better; pinball is a share of the loss."""

    accuracy: Estimate
    brier: Estimate
    pinball: Estimate


class ScorecardRow(TypedDict):
    """One record's score. The baselines are the base rate for direction and GARCH(1,1)-t for range."""

    record: Literal["live", "backtest"]
    target: Literal["price", "tx_count"]
    model: str | None
    coins: list[str]
    first_day: date | None
    last_day: date | None
    uses_sentiment: bool
    hindsight: bool
    notes: list[str]
    count: int
    days: int
    accuracy: float | None
    accuracy_low: float | None
    accuracy_high: float | None
    brier: float | None
    baseline_brier: float | None
    direction_p_value: float | None
    pinball: float | None
    baseline_pinball: float | None
    pinball_ratio: float | None
    pinball_ratio_low: float | None
    pinball_ratio_high: float | None
    range_p_value: float | None
    coverage: float | None
    calibration: list[CalibrationBin]
    quantile_coverage: list[QuantileCoverage]
    skill: Skill
    sentiment_gain: SentimentGain | None


@dataclass(frozen=True)
class Entry:
    target: str
    record: Record
    backtest: Backtest | None = None
    without_sentiment: Record | None = None

    def row(self) -> ScorecardRow:
        record, backtest, plain = self.record, self.backtest, self.without_sentiment
        figures: dict[str, Any] = asdict(score(record))
        for name in ("accuracy", "pinball_ratio"):
            estimate = figures[name] or {}
            figures |= {name: estimate.get("value"), **{f"{name}_{end}": estimate.get(end) for end in ("low", "high")}}
        if backtest and backtest.hindsight and plain:
            # Skill has to hold without the help of inputs that were made later.
            alone = asdict(score(plain).skill)
            figures["skill"] = {
                name: alone[name] if found == "proven" else found for name, found in figures["skill"].items()
            }
        gain = sentiment_gain(record, plain) if plain else None
        row = figures | {
            "record": "backtest" if backtest else "live",
            "target": self.target,
            "model": backtest.model if backtest else None,
            "coins": np.unique(record.coin).tolist(),
            "first_day": record.day.min().item() if len(record) else None,
            "last_day": record.day.max().item() if len(record) else None,
            "uses_sentiment": bool(record.uses_sentiment.any()),
            "hindsight": bool(backtest and backtest.hindsight),
            "notes": backtest.notes if backtest else [],
            "calibration": list(figures["calibration"]),
            "quantile_coverage": list(figures["quantile_coverage"]),
            "sentiment_gain": asdict(gain) if gain else None,
        }
        return {name: row[name] for name in ScorecardRow.__annotations__}  # type: ignore[return-value]


def live_record(target: str, symbols: Sequence[str] | None) -> Record:
    """Forecasts that were issued before their day was over and whose outcome is known."""
    ids = coin_ids(symbols)
    numbers = ("last", "actual", "p_up", "baseline_p_up", "sentiment")
    names = ("coin__symbol", "start", "uses_sentiment", "quantiles", "baseline_quantiles", *numbers)
    found = Forecast.objects.filter(target=target, coin__in=ids.values(), stale=False).exclude(actual=None)
    rows = found.order_by("start", "coin").values_list(*names)
    coin, day, uses_sentiment, quantiles, baseline, *rest = list(zip(*rows, strict=True)) or [()] * len(names)
    return Record(
        coin=np.array(coin, dtype=str),
        day=np.array([one.date() for one in day], dtype="datetime64[D]"),
        uses_sentiment=np.array(uses_sentiment, dtype=bool),
        quantiles=np.reshape(quantiles, (-1, len(LEVELS))),
        baseline_quantiles=np.reshape(baseline, (-1, len(LEVELS))),
        **{name: np.array(column, dtype=float) for name, column in zip(numbers, rest, strict=True)},
    )


def backtest_entry(backtest: Backtest, symbols: Sequence[str] | None = None) -> Entry:
    record = Record.from_bytes(bytes(backtest.record or b""))
    keep = np.isin(record.coin, symbols or backtest.coins)
    plain = backtest.record_without_sentiment
    return Entry(backtest.target, record[keep], backtest, Record.from_bytes(bytes(plain))[keep] if plain else None)


def entries(*, coins: Sequence[str] | None = None, target: str | None = None) -> list[Entry]:
    """For each target the live record, then each model's newest backtest of any of these coins, newest first."""
    symbols, found = list(coin_ids(coins)), []
    for one in [target] if target else TARGETS:
        newest = {}
        finished = Backtest.objects.filter(target=one).exclude(record=None).order_by("pk")
        for pk, model, with_sentiment, tested in finished.values_list("pk", "model", "with_sentiment", "coins"):
            if set(tested) & set(symbols):
                newest[model, with_sentiment] = pk
        found.append(Entry(one, live_record(one, symbols)))
        found += [backtest_entry(test, symbols) for test in finished.filter(pk__in=newest.values()).reverse()]
    return found


def scorecard_rows(*, coins: Sequence[str] | None = None, target: str | None = None) -> list[ScorecardRow]:
    return [entry.row() for entry in entries(coins=coins, target=target)]
