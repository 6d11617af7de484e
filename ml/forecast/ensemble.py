"""Serving the default model: its graph, corrected by recent results."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from ml.forecast import calibration
from ml.forecast.baselines import predict_no_change
from ml.forecast.columns import has_sentiment, reads, standardise, table
from ml.forecast.features import core_features, optional_features
from ml.forecast.history import History
from ml.forecast.model import LEVELS, MEDIAN, Model, Prediction, Predictor, logistic
from ml.forecast.moves import Moves
from ml.forecast.trailing import lag, ratio, windows

# The quartiles of a logistic distribution lie this many logits apart, which ties the median to the odds of a rise.
LOGITS_BETWEEN_QUARTILES = 2 * np.log(3)


def predictor(model: Model, whole: History, whole_cells: np.ndarray) -> Predictor:
    slope, stretch = _corrections(model, whole, whole_cells)
    history, cells = whole.around(whole_cells)
    moves, names, scaling = Moves.of(history), model.manifest["features"], model.manifest["scaling"]
    core = core_features(history, moves)
    columns, unit = table(core | optional_features(history, names), names, cells), moves.unit[cells]
    x, present = standardise(columns, scaling), np.isfinite(columns)
    # Inputs have earned their weight on held-out days, so only the odds from prices are tempered.
    shift = (slope - 1) * _run(model, x * np.isin(names, list(core)), unit)[0]
    if days := model.manifest["recalibration_days"]:
        known, past = np.isfinite(moves.usual), np.full((*cells.shape, len(LEVELS)), np.nan)
        past[known] = _run(model, standardise(table(core, names, known), scaling), moves.unit[known])[1]
        stretch = stretch * band_stretch(past, history.outcome, days)[cells]
    pegged, at_rest = moves.pegged[cells], predict_no_change(None, history, cells)

    def predict(without: Collection[str]) -> Prediction:
        kept = ~reads(names, without)
        logit, quantiles = _run(model, x * kept, unit)
        median = quantiles[:, MEDIAN]
        moved = shift * (quantiles[:, MEDIAN + 1] - quantiles[:, MEDIAN - 1]) / LOGITS_BETWEEN_QUARTILES
        quantiles = (median + moved)[:, None] + (quantiles - median[:, None]) * stretch[:, None]
        return Prediction(
            np.where(pegged, at_rest.p_up, logistic(logit + shift)),
            np.where(pegged[:, None], at_rest.quantiles, quantiles),
            has_sentiment(present & kept, names) & ~pegged,
        )

    return predict


def _run(model: Model, x: np.ndarray, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The logit of a rise, and quantiles of the log change."""
    output = model.run(x)
    p_up = np.clip(output[:, 0], 1e-6, 1 - 1e-6)
    return np.log(p_up / (1 - p_up)), output[:, 1:] * unit[:, None]


def band_stretch(quantiles: np.ndarray, outcome: np.ndarray, days: int) -> np.ndarray:
    """Most of the factor by which the 80% band would have held 80% of the outcomes in the `days` before each row."""
    error, about_median = outcome - quantiles[..., 3], quantiles - quantiles[..., 3:4]
    needed = ratio(np.abs(error), np.where(error > 0, about_median[..., 5], -about_median[..., 1]))
    return np.clip(np.quantile(np.nan_to_num(windows(lag(needed, 1), days), nan=1), 0.8, axis=-1) ** 0.75, 0.5, 4)


def _corrections(model: Model, history: History, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, the factors for its logit and its band."""
    at = history.days_of(np.nonzero(cells)[0])
    if not (days := model.manifest.get("calibration_days")):
        return np.ones(len(at)), np.ones(len(at))
    overlap = history.horizon.overlap_days
    first = int(at[0]) - days - overlap
    results = _results(model, history, history.start + timedelta(days=first), int(at[-1]) + 1 - first)
    slope, stretch = calibration.corrections(results, days=days, overlap_days=overlap)
    return slope[at - first], stretch[at - first]


def _results(model: Model, history: History, first: date, days: int) -> np.ndarray:
    """For `days` from `first`: the results that the model inherited, then its own on prices alone."""
    by_day = dict(model.manifest.get("earlier_results", {}))
    pool, rows = history.pooled(), np.arange(len(history))[:, None]
    cells = np.isfinite(pool.outcome) & (rows >= pool.row_for(max(first, model.cutoff)))
    cells &= rows < pool.row_for(first + timedelta(days=days))
    if cells.any():
        pool, cells = pool.around(cells)
        moves = Moves.of(pool)
        cells = cells & moves.in_market & np.isfinite(moves.usual)
        columns = table(core_features(pool, moves), model.manifest["features"], cells)
        raw = _run(model, standardise(columns, model.manifest["scaling"]), moves.unit[cells])
        for day, sums in enumerate(calibration.daily_results(pool, cells, *raw)):
            if sums.any():
                by_day[str(pool.start + timedelta(days=day))] = sums
    return np.array([by_day.get(str(first + timedelta(days=day)), np.zeros(4)) for day in range(days)])


def inherit_results(model: Model, earlier: Model, history: History) -> Model:
    """The model, knowing how one trained before it did up to its own cutoff."""
    if not (days := model.manifest.get("calibration_days")):
        return model
    first = model.cutoff - timedelta(days=days + history.horizon.overlap_days)
    results = _results(earlier, history.before(model.cutoff), first, (model.cutoff - first).days)
    by_day = {str(first + timedelta(days=day)): sums.tolist() for day, sums in enumerate(results) if sums.any()}
    return replace(model, manifest=model.manifest | {"earlier_results": by_day})
