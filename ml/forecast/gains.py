"""What optional inputs add: the same forecasts with each of them against without."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ml.forecast.columns import reads
from ml.forecast.evidence import Estimate, Sample
from ml.forecast.history import History
from ml.forecast.model import Model, Predictor
from ml.forecast.record import Record


@dataclass(frozen=True)
class Gain:
    """Positive where the input helped. Pinball is a share of the loss without it."""

    accuracy: Estimate
    brier: Estimate
    pinball: Estimate


# Sums for each coin and day, which is all that a gain and its interval need, and small enough to store.
# "coin", "day", "count", "moved" and "pinball" describe the forecasts, and each other entry is an input's three gains.
Savings = dict[str, np.ndarray]
_COMMON = ("coin", "day", "count", "moved", "pinball")


def savings(record: Record, others: Mapping[str, Record]) -> Savings:
    """`others` are the same forecasts, all with outcomes, made without the input that names each."""
    day = record.day
    key = np.unique(record.coin, return_inverse=True)[1] + day.astype(np.int64) * 2**20
    _, first, group = np.unique(key, return_index=True, return_inverse=True)
    hits, brier, pinball, moved = (
        record.hits(),
        record.brier(record.p_up),
        record.pinball(record.quantiles),
        record.moved,
    )
    found = {"coin": record.coin[first], "day": day[first], "count": np.bincount(group)}
    found |= {"moved": np.bincount(group, moved), "pinball": np.bincount(group, pinball)}
    for name, other in others.items():
        saved = (hits - other.hits()) * moved, (other.brier(other.p_up) - brier) * moved
        found[name] = np.column_stack(
            [np.bincount(group, one) for one in (*saved, other.pinball(other.quantiles) - pinball)]
        ).astype(np.float32)
    return found


def input_savings(model: Model, history: History, predict: Predictor, record: Record) -> Savings:
    """For each input that the model reads, by masking it alone."""
    features = model.manifest.get("features", ())
    used = [name for name in sorted(history.inputs) if reads(features, [name]).any()]
    found = savings(record, {})
    for name in used:  # one at a time, as a long record is large
        found |= savings(record, {name.removesuffix(":value"): record.with_prediction(predict([name]))})
    return found


def join(parts: Sequence[Savings]) -> Savings:
    """An input saved nothing in a part whose model did not read it."""
    names = dict.fromkeys(name for part in parts for name in part)
    return {
        name: np.concatenate([part.get(name, np.zeros((len(part["day"]), 3), np.float32)) for part in parts])
        for name in names
    }


def gains(saved: Savings, *, overlap: int, coins: Sequence[str] | None = None) -> dict[str, Gain]:
    if coins is not None:
        keep = np.isin(saved["coin"], coins)
        saved = {name: column[keep] for name, column in saved.items()}
    if not saved["moved"].any():
        return {}
    moved, every = (Sample(saved["day"], overlap, saved[counts]) for counts in ("moved", "count"))
    found = {}
    for name in sorted(saved.keys() - set(_COMMON)):
        hits, brier, pinball = saved[name].T.astype(float)
        loss = every.mean(saved["pinball"] + pinball)
        found[name] = Gain(moved.estimate(hits), moved.estimate(brier), every.estimate(pinball / loss))
    return found


def sentiment_gain(record: Record, without: Record) -> Gain | None:
    """Compare the same forecasts made with and without every input from documents."""
    saved = savings(record.resolved(), {"sentiment": without.resolved()})
    return gains(saved, overlap=record.horizon.overlap_days).get("sentiment")
