"""The networks of the literature: the `mlp` of Kim et al. (2017), and an `lstm` and a `cnn` over windows."""

import keras
import numpy as np
from keras import layers, ops

from ml.forecast.columns import long_enough, require_rows
from ml.forecast.history import History
from ml.forecast.model import Model, describe
from ml.forecast.moves import Moves, trainable
from ml.forecast.networks import mlp_series, sequence_change, sequence_series, window_inputs
from ml.forecast.trailing import lead
from ml.train.forecast.graphs import device, start, to_onnx

MLP_WIDTH = 1024
BATCH = 128
MAX_STEPS = 1500  # a pooled history is long enough to need fewer passes


def fit_mlp(history: History, *, seed: int, window: int = 7, depth: int = 2, epochs: int = 10) -> Model:
    start(seed)
    cells = trainable(history, Moves.of(history))
    require_rows(cells)
    series = mlp_series(history)
    names = ["value", *sorted(set(long_enough(history, series, cells)) - {"value"})]
    x = window_inputs(series, names, window, cells)
    hidden = [layers.Dense(MLP_WIDTH, "relu") for _ in range(depth)]
    network = keras.Sequential(
        [keras.Input(x.shape[1:], name="features"), layers.Flatten(), *hidden, layers.Dense(2, "softmax")]
    )
    network.compile(keras.optimizers.Adam(1e-4), "sparse_categorical_crossentropy")
    _fit(network, x, history.outcome[cells] > 0, epochs, seed)
    details = {"features": names, "window": window, "depth": depth, "epochs": epochs, "outputs": "p(fall), p(rise)"}
    return Model(describe("mlp", history, **details, rows=len(x), seed=seed, device=device()), to_onnx(network))


def fit_sequence(kind: str, history: History, *, seed: int, window: int = 10, epochs: int = 20) -> Model:
    start(seed)
    moves = Moves.of(history)
    cells = trainable(history, moves)
    require_rows(cells)
    bounds = {
        coin: [float(np.nanmin(value)), float(np.nanmax(value)) * (1 + 1e-9)]
        for coin, value in zip(history.coins, history.value.T, strict=True)
        if np.isfinite(value).any()
    }
    series = sequence_series(history, bounds)
    names = [name for name, grid in series.items() if np.isfinite(grid[cells]).any()]
    x = window_inputs(series, names, window, cells)
    following = lead(series["value"], history.horizon.ahead)[cells]

    inputs = keras.Input(x.shape[1:], name="features")
    if kind == "lstm":
        hidden = layers.LSTM(32, unroll=True)(inputs)  # unrolled, it exports as plain ONNX operators on any device
    else:
        hidden = layers.Conv1D(32, 3, padding="causal", activation="relu")(inputs)
        hidden = layers.Flatten()(layers.Conv1D(32, 3, padding="causal", activation="relu")(hidden))
    # Adding today's value lets the network follow a price that has left its training range.
    network = keras.Model(inputs, inputs[:, -1, :1] + layers.Dense(1, kernel_initializer="zeros")(hidden) / 10)
    network.compile(keras.optimizers.Adam(1e-3), "mean_absolute_error")
    _fit(network, x, following, epochs, seed)

    change = sequence_change(ops.convert_to_numpy(network(x))[:, 0], history, bounds, cells)
    errors = (history.outcome[cells] - change) / moves.usual[cells]
    days = history.days_of(np.nonzero(cells)[0])
    # Errors from long ago, when the price was a sliver of its range, say little about tomorrow's.
    percentiles = np.percentile(errors[days > days.max() - 365], np.arange(1, 100)).tolist()
    details = {"features": names, "window": window, "bounds": bounds, "error_percentiles": percentiles}
    manifest = describe(
        kind, history, **details, outputs="the next value, scaled", rows=len(x), seed=seed, device=device()
    )
    return Model(manifest, to_onnx(network))


def _fit(network: keras.Model, x: np.ndarray, y: np.ndarray, epochs: int, seed: int) -> None:
    random = np.random.default_rng(seed)
    order = np.concatenate([random.permutation(len(x)) for _ in range(epochs)])[: MAX_STEPS * BATCH]
    order = order[np.isfinite(y[order])]
    network.fit(x.astype("float32")[order], y.astype("float32")[order], batch_size=BATCH, shuffle=False, verbose=0)
