"""How good a record of forecasts is, and whether luck could explain it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ml.forecast.evidence import Estimate, Sample
from ml.forecast.horizons import Horizon
from ml.forecast.model import LEVELS
from ml.forecast.record import Record

MIN_DAYS = 90
MIN_PERIODS = 26  # that do not overlap
# One-sided. Stricter than the customary 0.05, because the test is repeated every day and for every coin.
SIGNIFICANCE = 0.01
PROVEN, NONE, TOO_EARLY = "proven", "none", "too_early"
CALIBRATION_EDGES = (0, 0.2, 0.35, 0.45, 0.48, 0.5, 0.52, 0.55, 0.65, 0.8, 1)


@dataclass(frozen=True)
class CalibrationBin:
    p_up: float
    rose: float
    count: int


@dataclass(frozen=True)
class QuantileCoverage:
    level: float
    below: float


@dataclass(frozen=True)
class Skill:
    direction: str = TOO_EARLY
    range: str = TOO_EARLY


@dataclass(frozen=True)
class Score:
    count: int = 0
    days: int = 0
    accuracy: Estimate | None = None
    brier: float | None = None
    baseline_brier: float | None = None
    direction_p_value: float | None = None
    pinball: float | None = None
    baseline_pinball: float | None = None
    pinball_ratio: Estimate | None = None
    range_p_value: float | None = None
    coverage: float | None = None
    calibration: tuple[CalibrationBin, ...] = ()
    quantile_coverage: tuple[QuantileCoverage, ...] = ()
    skill: Skill = Skill()
    break_even_fee_bps: Estimate | None = None


def days_needed(horizon: Horizon) -> int:
    """The length of record that a verdict takes."""
    return max(MIN_DAYS, MIN_PERIODS * horizon.ahead // horizon.rows_a_day)


def score(record: Record) -> Score:
    record = record.resolved()
    if not len(record):
        return Score()
    sample = Sample(record.day, record.horizon.overlap_days)
    pinball, baseline_pinball = record.pinball(record.quantiles), record.pinball(record.baseline_quantiles)
    range_p, direction = sample.p_value(baseline_pinball - pinball), _direction(record[record.moved])
    below = record.actual[:, None] < record.quantiles
    # Buying or shorting on each forecast, and closing at its end, pays the fee twice.
    earned = np.sign(record.p_up - 0.5) * (record.actual / record.last - 1)

    def verdict(p: float) -> str:
        return TOO_EARLY if sample.days < days_needed(record.horizon) else PROVEN if p < SIGNIFICANCE else NONE

    return Score(
        count=len(record),
        days=sample.days,
        pinball=float(pinball.mean()),
        baseline_pinball=float(baseline_pinball.mean()),
        pinball_ratio=sample.estimate(1 + (pinball - baseline_pinball) / baseline_pinball.mean()),
        range_p_value=range_p,
        coverage=float((~below[:, 0] & below[:, -1]).mean()),
        quantile_coverage=tuple(map(QuantileCoverage, LEVELS.tolist(), below.mean(axis=0).tolist())),
        skill=Skill(verdict(direction.get("direction_p_value", 1)), verdict(range_p)),
        break_even_fee_bps=sample.estimate(earned / 2 * 10_000),
        **direction,
    )


def _direction(record: Record) -> dict[str, Any]:
    if not len(record):
        return {}
    sample = Sample(record.day, record.horizon.overlap_days)
    brier, baseline_brier = record.brier(record.p_up), record.brier(record.baseline_p_up)
    accuracy = sample.estimate(record.hits())
    if accuracy.low is not None and accuracy.high is not None:
        accuracy = Estimate(accuracy.value, max(accuracy.low, 0), min(accuracy.high, 1))
    return {
        "accuracy": accuracy,
        "brier": float(brier.mean()),
        "baseline_brier": float(baseline_brier.mean()),
        # A base rate is itself an estimate, which even odds beat on a random walk. So skill means beating both.
        "direction_p_value": max(sample.p_value(baseline_brier - brier), sample.p_value(record.brier(0.5) - brier)),
        "calibration": _calibration(record),
    }


def _calibration(record: Record) -> tuple[CalibrationBin, ...]:
    bins = np.digitize(record.p_up, CALIBRATION_EDGES[1:-1])
    return tuple(
        CalibrationBin(float(record.p_up[inside].mean()), float(record.rose[inside].mean()), int(inside.sum()))
        for inside in (bins == index for index in np.unique(bins))
    )
