"""The scorecard: the live record and the newest backtests, each scored on its own."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date, datetime
from functools import lru_cache
from typing import Any, Literal, TypedDict

import numpy as np

from apps.forecasts.history import horizons_of
from apps.forecasts.models import Backtest, ModelVersion
from apps.forecasts.records import live_record, newest_backtests
from apps.forecasts.selectors import HorizonName, Skill, Target
from apps.markets.coins import coin_ids
from ml.forecast.gains import gains, sentiment_gain
from ml.forecast.history import PRICE, TARGETS
from ml.forecast.horizons import DAILY, Horizon
from ml.forecast.record import Record, unpack
from ml.forecast.scorecard import score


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


class InputGain(TypedDict):
    """Against the same forecasts with this input masked. Positive is better; pinball is a share of the loss."""

    name: str
    accuracy: Estimate
    brier: Estimate
    pinball: Estimate


class ScorecardRow(TypedDict):
    """One record's score. The baselines are the base rate for direction and GARCH(1,1)-t for range.

    A live record's `inputs` are those of the model in service, measured on the unseen days of its trial.
    """

    record: Literal["live", "backtest"]
    target: Target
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
    horizon: HorizonName
    backtest: int | None
    break_even_fee_bps: float | None
    break_even_fee_bps_low: float | None
    break_even_fee_bps_high: float | None
    inputs: list[InputGain]


@dataclass(frozen=True)
class Entry:
    target: str
    record: Record
    inputs: list[InputGain]
    backtest: Backtest | None = None
    without_sentiment: Record | None = None

    def row(self) -> ScorecardRow:
        record, backtest, plain = self.record, self.backtest, self.without_sentiment
        figures: dict[str, Any] = asdict(score(record))
        for name in ("accuracy", "pinball_ratio", "break_even_fee_bps"):
            estimate = figures[name] or {}
            figures |= {name: estimate.get("value"), **{f"{name}_{end}": estimate.get(end) for end in ("low", "high")}}
        if self.target != PRICE:  # a count cannot be traded
            figures |= {f"break_even_fee_bps{end}": None for end in ("", "_low", "_high")}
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
            "horizon": record.horizon.name,
            "backtest": backtest.pk if backtest else None,
            "inputs": sorted(self.inputs, key=_share_of_loss, reverse=True),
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


def _share_of_loss(gain: InputGain) -> float:
    return gain["brier"]["value"] / 0.25 + gain["pinball"]["value"]


def live_entry(target: str, horizon: Horizon, symbols: Sequence[str] | None) -> Entry:
    serving = ModelVersion.objects.filter(target=target, horizon=horizon.name, status=ModelVersion.Status.SERVING)
    inputs = serving.values_list("input_gains", flat=True).first() or []
    return Entry(target, live_record(target, horizon, symbols), inputs)


def backtest_entry(backtest: Backtest, symbols: Sequence[str] | None = None) -> Entry:
    record, symbols = Record.from_bytes(bytes(backtest.record or b"")), symbols or backtest.coins
    keep, plain, saved = np.isin(record.coin, symbols), backtest.record_without_sentiment, backtest.input_gains
    added = gains(unpack(bytes(saved)), overlap=record.horizon.overlap_days, coins=symbols) if saved else {}
    inputs: list[Any] = [{"name": name, **asdict(gain)} for name, gain in added.items()]
    return Entry(
        backtest.target, record[keep], inputs, backtest, Record.from_bytes(bytes(plain))[keep] if plain else None
    )


def backtest_row(backtest: Backtest, symbols: Sequence[str] | None = None) -> ScorecardRow:
    """A finished backtest never changes, so its rows are kept."""
    tested = tuple(coin for coin in backtest.coins if not symbols or coin in symbols)
    return _kept_row(backtest.pk, backtest.finished_at, tested).copy()


@lru_cache(maxsize=500)
def _kept_row(pk: int, finished_at: datetime, symbols: tuple[str, ...]) -> ScorecardRow:
    return backtest_entry(Backtest.objects.get(pk=pk), symbols).row()


def _sections(target: str | None, horizon: str | None) -> list[tuple[str, Horizon]]:
    """A target's daily records come first, where programs that know no other horizon look for them."""
    return [
        (one, ahead)
        for one in ([target] if target else TARGETS)
        for ahead in sorted(horizons_of(one), key=lambda ahead: ahead != DAILY)
        if horizon in (None, ahead.name)
    ]


def entries(
    *, coins: Sequence[str] | None = None, target: str | None = None, horizon: str | None = None
) -> list[Entry]:
    """For each target and horizon the live record, then each model's newest backtest of any of these coins."""
    symbols, found = list(coin_ids(coins)), []
    for one, ahead in _sections(target, horizon):
        found.append(live_entry(one, ahead, symbols))
        found += [backtest_entry(test, symbols) for test in newest_backtests(one, ahead.name, symbols)]
    return found


def scorecard_rows(
    *, coins: Sequence[str] | None = None, target: str | None = None, horizon: str | None = None
) -> list[ScorecardRow]:
    """The rows of `entries`."""
    symbols, found = list(coin_ids(coins)), []
    for one, ahead in _sections(target, horizon):
        found.append(live_entry(one, ahead, symbols).row())
        found += [backtest_row(test, symbols) for test in newest_backtests(one, ahead.name, symbols)]
    return found
