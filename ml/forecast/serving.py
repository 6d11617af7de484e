"""The one path from a model to forecasts, taken at every horizon by live forecasts, backtests and promotion alike."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ml.forecast import baselines, ensemble, networks
from ml.forecast.history import History
from ml.forecast.model import DEFAULT_MODEL, FORMAT, Model, Prediction, Predictor, UnreadableModel
from ml.forecast.moves import Moves
from ml.forecast.record import Record

PREDICTORS = {
    "no_change": baselines.predict_no_change,
    "base_rate": baselines.predict_base_rate,
    "garch": baselines.predict_garch,
    "regression": baselines.predict_regression,
    "mlp": networks.predict_mlp,
    "lstm": networks.predict_sequence,
    "cnn": networks.predict_sequence,
}


def servable(history: History) -> np.ndarray:
    """Cells that can be forecast from: one candle with a high and a low is enough, or two closes."""
    return np.isfinite(history.value) & np.isfinite(Moves.of(history).usual)


def predictor(model: Model, history: History, cells: np.ndarray) -> Predictor:
    """A function from the inputs to leave out to the prediction. The ensemble works out its features only once."""
    if model.manifest.get("format") != FORMAT:
        raise UnreadableModel(f"The model has format {model.manifest.get('format')}, not {FORMAT}. Run `train`.")
    if model.horizon != history.horizon:
        raise ValueError(f"A model for {model.horizon} cannot forecast {history.horizon} ahead.")
    if history.forecast_day(np.nonzero(cells)[0].min()) < model.cutoff:
        raise ValueError(f"A model trained up to {model.cutoff} cannot forecast earlier days.")
    kind = model.manifest["kind"]
    prepared = ensemble.predictor(model, history, cells) if kind == DEFAULT_MODEL else None

    def predict(without: Collection[str]) -> Prediction:
        found = prepared(without) if prepared else PREDICTORS[kind](model, *history.without(without).around(cells))
        return replace(found, quantiles=np.sort(found.quantiles, axis=1))

    return predict


def predict(model: Model, history: History, cells: np.ndarray) -> Prediction:
    return predictor(model, history, cells)(())


def fit_rivals(past: History) -> list[Model]:
    """The baselines by which forecasts are scored: the base rate for direction, and GARCH for range."""
    return [baselines.fit_baseline(kind, past.without(past.inputs)) for kind in ("base_rate", "garch")]


def forecast(model: Model, history: History, cells: np.ndarray, rivals: list[Model] | None = None) -> Record:
    return record_of(predict(model, history, cells), history, cells, rivals)


def record_of(found: Prediction, history: History, cells: np.ndarray, rivals: list[Model] | None = None) -> Record:
    """A prediction beside those of the rivals, which by default are fitted on the days before its first cell."""
    rows, columns = np.nonzero(cells)
    own = history.without(history.inputs).only(tuple(history.coins[column] for column in np.unique(columns)))
    rivals = rivals or fit_rivals(own.before(history.forecast_day(rows.min())))
    base_rate, garch = (predict(rival, own, cells[:, np.unique(columns)]) for rival in rivals)
    last = history.value[cells]
    return Record(
        horizon=history.horizon,
        coin=np.array(history.coins)[columns],
        start=np.datetime64(history.start, "s") + (rows + 1) * history.horizon.step,
        last=last,
        actual=history.actual[cells],
        p_up=found.p_up,
        quantiles=last[:, None] * np.exp(found.quantiles),
        baseline_p_up=base_rate.p_up,
        baseline_quantiles=last[:, None] * np.exp(garch.quantiles),
        uses_sentiment=found.uses_sentiment,
        sentiment=history.input("sentiment:mean")[cells],
    )
