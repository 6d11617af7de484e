"""The default model: linear fits corrected by small networks, and a GARCH band, pooled over coins in one graph.

Sentiment and other optional inputs are fitted last, to what the rest leaves unexplained. With them masked, the graph is
exactly the one that would have been trained without them.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from ml.forecast.columns import fit_scaling, long_enough, require_rows, standardise, table
from ml.forecast.ensemble import LOGITS_BETWEEN_QUARTILES
from ml.forecast.features import core_features, optional_features
from ml.forecast.history import PRICE, TEXT_GROUPS, History
from ml.forecast.horizons import Horizon
from ml.forecast.model import LEVELS, TYPICAL_SHAPE, Model, describe
from ml.forecast.moves import GARCH_SCALE, Moves, coming_span, trainable
from ml.train.forecast.graphs import device, start, to_onnx
from ml.train.forecast.linear import cautious_ridge, logistic_ridge, period_weights, ridge
from ml.train.forecast.recipes import RECIPES, Recipe

MEMBERS, WIDTH, BATCH, STEPS = 3, 64, 256, 600

Band = Callable[[Any], Any]  # from the graph's input to quantiles about the median


@dataclass(frozen=True)
class LinearPart:
    weights: np.ndarray  # a column each for the centre, the log of the scale and the logit of a rise
    intercepts: np.ndarray
    shape: np.ndarray  # quantiles of the outcome about the centre, in scales


def fit_ensemble(history: History, *, seed: int) -> Model:
    start(seed)
    recipe, moves = RECIPES[history.target, history.horizon.name], Moves.of(history)
    cells = trainable(history, moves)
    require_rows(cells)
    core_names, names, scaling, x = _columns(history, moves, cells)
    rows, outcome = np.nonzero(cells)[0], np.clip((history.outcome / moves.unit)[cells], -20, 20)
    weights = period_weights(rows, history.horizon, recipe.half_life_days)
    # A count has no high and low, so its span only keeps the log of a tiny error finite.
    span = coming_span(history, moves)[cells] if history.target == PRICE else np.full(len(x), 0.1)

    core_x = x[:, : len(core_names)]
    linear, residual = _fit_linear(
        core_x, core_names, outcome, np.clip(np.nan_to_num(span, nan=1), 0.05, 20), weights, recipe
    )
    centre, log_scale, _ = (core_x @ linear.weights + linear.intercepts).T
    members = _fit_members(core_x, (outcome - centre) / np.exp(log_scale), weights, linear.shape, recipe, seed)
    # Little history leaves the networks mostly noise, so their say grows with it.
    trust = float(weights.sum() / (weights.sum() + 500))
    garch = _garch_band(x, names, scaling, outcome, weights) if recipe.garch_share else None
    network = _assemble(len(names), linear, members, garch, trust, recipe)

    if len(names) > len(core_names):
        parts = np.array_split(x, 1 + len(x) // 20_000)
        p_up = np.clip(np.concatenate([ops.convert_to_numpy(network(part))[:, 0] for part in parts]), 0.02, 0.98)
        kernel = _fit_optional(x, names, outcome, p_up, residual, weights, rows, history.horizon)
        network.get_layer("optional").set_weights([kernel])
    manifest = describe(
        "ensemble",
        history,
        features=names,
        scaling=scaling,
        calibration_days=recipe.calibration_days,
        recalibration_days=recipe.recalibration_days,
        outputs="p_up, then quantiles of the log change, in usual spans times the root of the candles ahead",
        rows=len(x),
        seed=seed,
        device=device(),
    )
    return Model(manifest, to_onnx(network))


def _columns(
    history: History, moves: Moves, cells: np.ndarray
) -> tuple[list[str], list[str], dict[str, list[float]], np.ndarray]:
    """The names of the features from prices, those of all, their scaling, and the scaled table."""
    core, optional = core_features(history, moves), optional_features(history)
    names = [*core, *long_enough(history, optional, cells)]
    columns = table(core | optional, names, cells)
    scaling = fit_scaling(columns)
    return list(core), names, scaling, standardise(columns, scaling)


def _fit_linear(
    x: np.ndarray, names: list[str], outcome: np.ndarray, span: np.ndarray, weights: np.ndarray, recipe: Recipe
) -> tuple[LinearPart, np.ndarray]:
    """Also returns how much larger than predicted each move was, in logs."""
    centre = ridge(x, np.clip(outcome, -2, 2), weights, recipe.centre_penalty)
    error = outcome - x @ centre
    size = np.log(0.4 * span + 1.2 * np.abs(error))
    intercept = np.average(size, weights=weights)
    # Few of a long daily history's rows have hours, so those features would never outweigh the full penalty.
    penalties = np.array([recipe.scale_penalty / (10 if "hours" in name else 1) for name in names])
    scale = ridge(x, size - intercept, weights, penalties)
    chosen, direction = [bool(re.search(recipe.direction_features, name)) for name in names], np.zeros_like(scale)
    direction[chosen] = logistic_ridge(x[:, chosen], outcome > 0, weights * (outcome != 0), recipe.direction_penalty)
    shape = _shape(error / np.exp(x @ scale + intercept), weights)
    return LinearPart(np.c_[centre, scale, direction], np.array([0, intercept, 0]), shape), size - intercept - x @ scale


def _shape(scaled: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Quantiles about the median, which are near the typical ones while there is little history."""
    seen = np.quantile(scaled, LEVELS, weights=weights, method="inverted_cdf")
    prior = 100 / (100 + weights.sum())
    return (1 - prior) * (seen - seen[3]) + prior * TYPICAL_SHAPE * np.abs(scaled).mean()


def _garch_band(
    x: np.ndarray, names: list[str], scaling: dict[str, list[float]], outcome: np.ndarray, weights: np.ndarray
) -> Band:
    """A second opinion on the band, from closes alone. Its errors differ from those of the fits on spans."""
    at = names.index(GARCH_SCALE)
    spread = scaling["sd"][at]
    shape = _shape(outcome / np.exp(x[:, at] * spread), weights).astype("float32")
    return lambda inputs: ops.exp(inputs[:, at : at + 1] * spread) * shape


def _member_quantiles(output: Any, shape: np.ndarray, trust: float = 1.0) -> Any:
    """A member stretches the shape by its last output and nudges each quantile by the others."""
    return ops.exp(trust * output[..., 7:]) * shape.astype("float32") + trust / 2 * output[..., :7]


def _fit_members(
    x: np.ndarray, scaled: np.ndarray, weights: np.ndarray, shape: np.ndarray, recipe: Recipe, seed: int
) -> keras.Model:
    inputs = keras.Input((x.shape[1],))
    outputs = []
    for _ in range(MEMBERS):
        # Noise about as strong as the inputs is what keeps a network from learning one year's accidents.
        hidden = layers.Dense(WIDTH, "relu")(layers.GaussianNoise(recipe.noise)(inputs))
        head = layers.Dense(8, kernel_initializer="zeros", kernel_regularizer=keras.regularizers.L2(1e-3))
        outputs.append(head(hidden))
    members = keras.Model(inputs, ops.stack(outputs, axis=1))
    levels = LEVELS.astype("float32")

    def pinball(outcome: Any, output: Any) -> Any:
        error = ops.reshape(outcome, (-1, 1, 1)) - _member_quantiles(output, shape)
        return ops.sum(ops.mean(ops.maximum(levels * error, (levels - 1) * error), axis=2), axis=1)

    steps = int(np.clip(len(x) // 10, 50, STEPS))
    members.compile(
        keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(3e-3, steps)), pinball, steps_per_execution=50
    )
    drawn = np.random.default_rng(seed).choice(len(x), steps * BATCH, p=weights / weights.sum())
    members.fit(x[drawn], scaled[drawn], batch_size=BATCH, shuffle=False, verbose=0)
    return members


def _assemble(
    width: int, linear: LinearPart, members: keras.Model, garch: Band | None, trust: float, recipe: Recipe
) -> keras.Model:
    inputs = keras.Input((width,), name="features")
    core = inputs[:, : len(linear.weights)]
    dense = layers.Dense(3)
    fitted = dense(core)
    dense.set_weights([linear.weights, linear.intercepts])
    optional = layers.Dense(2, use_bias=False, kernel_initializer="zeros", name="optional")(inputs)

    shape = ops.mean(_member_quantiles(members(core), linear.shape, trust), axis=1)
    quantiles = fitted[:, :1] + ops.exp(fitted[:, 1:2]) * shape
    median = quantiles[:, 3:4]
    logit_unit = ops.maximum(quantiles[:, 4:5] - quantiles[:, 2:3], 1e-3) / float(LOGITS_BETWEEN_QUARTILES)
    logit = recipe.logistic_share * fitted[:, 2:] + recipe.median_share * median / logit_unit + optional[:, :1]
    about_median = quantiles - median
    if garch:
        about_median = (1 - recipe.garch_share) * about_median + recipe.garch_share * garch(inputs)
    band = ops.exp(optional[:, 1:]) * (about_median + logit * logit_unit)
    return keras.Model(inputs, ops.concatenate([ops.sigmoid(logit), band], axis=1))


def _fit_optional(
    x: np.ndarray,
    names: list[str],
    outcome: np.ndarray,
    p_up: np.ndarray,
    residual: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    horizon: Horizon,
) -> np.ndarray:
    """Let each group of inputs in turn shift the odds (by one Newton step) and stretch the band."""
    variance = p_up * (1 - p_up)
    left = np.c_[((outcome > 0) - p_up) / variance, residual]
    kernel = np.zeros((len(names), 2))
    for group in ("indicator:", *TEXT_GROUPS):
        chosen = np.array([name.startswith(group) for name in names])
        for head, head_weights in enumerate((weights * variance * (outcome != 0), weights)):
            kernel[chosen, head] = cautious_ridge(x[:, chosen], left[:, head], head_weights, rows, horizon)
        left = left - x[:, chosen] @ kernel[chosen]
    return kernel
