"""Training a challenger, and judging it against the model in service on days that neither has seen."""

from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np

from ml.forecast import gains
from ml.forecast.columns import MIN_TRAINING_ROWS
from ml.forecast.ensemble import inherit_results
from ml.forecast.history import History, TooLittleData
from ml.forecast.horizons import Horizon
from ml.forecast.model import Model, UnreadableModel
from ml.forecast.moves import Moves, trainable
from ml.forecast.record import Record
from ml.forecast.serving import predict, predictor, record_of, servable
from ml.train.forecast.fitting import fit

TRIAL_DAYS = 90
FEWEST_DAYS = MIN_TRAINING_ROWS * 3 // 2 + 1


@dataclass(frozen=True)
class Challenger:
    model: Model  # trained on everything, to serve
    trial: Model  # the same, trained without the newest days, so that it can be tested on them


@dataclass(frozen=True)
class Verdict:
    promoted: bool
    reason: str
    figures: dict[str, float]
    input_gains: dict[str, gains.Gain] = field(default_factory=dict)


def enough_days(horizon: Horizon) -> int:
    """With the two weeks that features look back, and the embargoes of the trial and of the model."""
    return FEWEST_DAYS + 15 + 3 * horizon.overlap_days


def trial_cutoff(history: History) -> date:
    days = np.unique(history.days_of(np.flatnonzero(trainable(history, Moves.of(history)).any(axis=1))))
    if len(days) < FEWEST_DAYS + 2 * history.horizon.overlap_days:
        kind = "hourly " * history.horizon.hourly
        raise TooLittleData(f"Training needs about {enough_days(history.horizon)} days of {kind}history.")
    return history.start + timedelta(days=int(days[-min(TRIAL_DAYS, len(days) // 3)]))


def train_challenger(kind: str, history: History) -> Challenger:
    trial = fit(kind, history.before(trial_cutoff(history)))
    return Challenger(inherit_results(fit(kind, history), trial, history), trial)


def judge(challenger: Model, champion: Model | None, history: History) -> Verdict:
    """Compare two trial models. The challenger wins if its Brier and pinball losses are, together, the lower."""
    cutoff = max(model.cutoff for model in (challenger, champion) if model)
    cells = servable(history) & np.isfinite(history.actual)
    cells[: max(history.row_for(cutoff), 0)] = False
    if not cells.any():
        return Verdict(False, "There are no days that both models have yet to see.", {})
    without = predictor(challenger, history, cells)
    record = record_of(without(()), history, cells)
    figures = {"forecasts": len(record), **_losses(record, "")}
    figures["baseline_brier"] = _brier(record, record.baseline_p_up)
    figures["baseline_pinball"] = float(record.pinball(record.baseline_quantiles).mean())
    if not np.isfinite(record.quantiles).all() or not np.isfinite(record.p_up).all():
        return Verdict(False, "It gave forecasts that are not numbers.", {})
    added = gains.gains(gains.input_savings(challenger, history, without, record), overlap=history.horizon.overlap_days)
    if champion is None:
        return Verdict(True, "No model was in service.", figures, added)
    try:
        figures |= _losses(record.with_prediction(predict(champion, history, cells)), "champion_")
    except UnreadableModel:
        return Verdict(True, "The model in service has an outdated format.", figures, added)
    change = sum(figures[loss] / figures[f"champion_{loss}"] - 1 for loss in ("brier", "pinball")) / 2
    reason = (
        f"Its loss was {abs(change):.2%} {'lower' if change < 0 else 'higher'} on {len(record):,} unseen forecasts."
    )
    return Verdict(change < 0, reason, figures, added)


def _losses(record: Record, prefix: str) -> dict[str, float]:
    return {
        f"{prefix}brier": _brier(record, record.p_up),
        f"{prefix}pinball": float(record.pinball(record.quantiles).mean()),
    }


def _brier(record: Record, p_up: np.ndarray) -> float:
    return float(record.brier(p_up)[record.moved].mean()) if record.moved.any() else 0.25
