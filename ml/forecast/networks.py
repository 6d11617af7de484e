"""The inputs of the published networks, and the reading of their outputs. Training builds them here too."""

from collections.abc import Mapping, Sequence

import numpy as np

from ml.forecast.baselines import predict_no_change
from ml.forecast.columns import has_sentiment
from ml.forecast.history import History
from ml.forecast.model import LEVELS, Model, Prediction
from ml.forecast.moves import Features, Moves
from ml.forecast.trailing import windows, zscore

MLP_ZSCORE_DAYS = 12
SEQUENCE_INPUTS = ("sentiment:news:mean", "sentiment:twitter:mean", "sentiment:reddit:mean")


def mlp_series(history: History) -> Features:
    return {name: zscore(grid, MLP_ZSCORE_DAYS) for name, grid in {"value": history.value, **history.inputs}.items()}


def sequence_series(history: History, bounds: Mapping[str, Sequence[float]]) -> Features:
    """The value scaled so that its training rows span [-1, 1], and sentiment, which already does."""
    low, high = _coin_bounds(history, bounds)
    sentiment = {name: history.inputs[name] for name in SEQUENCE_INPUTS if name in history.inputs}
    return {"value": 2 * (history.value - low) / (high - low) - 1, **sentiment}


def _coin_bounds(history: History, bounds: Mapping[str, Sequence[float]]) -> np.ndarray:
    return np.array([bounds.get(coin, (np.nan, np.nan)) for coin in history.coins]).T


def window_inputs(series: Features, names: Sequence[str], days: int, cells: np.ndarray) -> np.ndarray:
    """Shaped (cell, day, channel): each series, then a channel for each that is 1 where it is missing."""
    absent = np.full(cells.shape, np.nan)
    values = np.stack([windows(series.get(name, absent), days)[cells] for name in names], axis=-1)
    return np.concatenate([np.nan_to_num(values), np.isnan(values)], axis=-1)


def _window_has_sentiment(inputs: np.ndarray, names: Sequence[str]) -> np.ndarray:
    return has_sentiment(inputs[..., len(names) :].min(axis=1) == 0, names)


def predict_mlp(model: Model, history: History, cells: np.ndarray) -> Prediction:
    """The network gives direction alone; its band is that of `no_change`."""
    names = model.manifest["features"]
    inputs = window_inputs(mlp_series(history), names, model.manifest["window"], cells)
    band = predict_no_change(None, history, cells).quantiles
    return Prediction(model.run(inputs)[:, 1], band, _window_has_sentiment(inputs, names))


def sequence_change(
    scaled: np.ndarray, history: History, bounds: Mapping[str, Sequence[float]], cells: np.ndarray
) -> np.ndarray:
    """The log change that a scaled next value implies."""
    low, high = _coin_bounds(history, bounds)[:, np.nonzero(cells)[1]]
    return np.log(np.clip((low + (scaled + 1) / 2 * (high - low)) / history.value[cells], 0.5, 2))


def predict_sequence(model: Model, history: History, cells: np.ndarray) -> Prediction:
    """The network gives the next value, and its training errors spread that into odds and a band."""
    manifest = model.manifest
    names, errors = manifest["features"], np.array(manifest["error_percentiles"])
    inputs = window_inputs(sequence_series(history, manifest["bounds"]), names, manifest["window"], cells)
    # A coin that training never saw has no scale, so it gets no change.
    change = np.nan_to_num(sequence_change(model.run(inputs)[:, 0], history, manifest["bounds"], cells))
    usual, shares = Moves.of(history).usual[cells], np.linspace(0.01, 0.99, len(errors))
    return Prediction(
        1 - np.interp(-change / usual, errors, shares),
        change[:, None] + usual[:, None] * np.interp(LEVELS, shares, errors),
        _window_has_sentiment(inputs, names),
    )
