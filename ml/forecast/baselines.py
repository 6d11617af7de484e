"""The simple forecasts that a model has to beat. None needs TensorFlow."""

import warnings
from typing import Any

import numpy as np

from ml.forecast.columns import fit_scaling, has_sentiment, long_enough, require_rows, standardise, table
from ml.forecast.features import optional_features, reference_features
from ml.forecast.history import PRICE, History
from ml.forecast.model import LEVELS, TYPICAL_SHAPE, Model, Prediction, describe, logistic
from ml.forecast.moves import SMALLEST_MOVE, Features, Moves, coming_span, trainable
from ml.forecast.trailing import mean

MIN_GARCH_CANDLES = 250


def fit_baseline(kind: str, history: History) -> Model:
    fit = {"no_change": lambda _: {}, "base_rate": _fit_base_rate, "garch": _fit_garch, "regression": _fit_regression}
    return Model(describe(kind, history, **fit[kind](history)))


def predict_no_change(model: Model | None, history: History, cells: np.ndarray) -> Prediction:
    """Even odds, and a band around the last value as wide as the usual moves."""
    moves = Moves.of(history)
    size = mean(np.abs(moves.change), history.horizon.usual_rows, least=5)
    size = np.maximum(np.where(np.isfinite(size), size, moves.usual / 2), SMALLEST_MOVE)[cells]
    size *= history.horizon.ahead**0.5
    return Prediction(np.full(len(size), 0.5), size[:, None] * TYPICAL_SHAPE, np.zeros(len(size), dtype=bool))


def _fit_base_rate(history: History) -> dict[str, Any]:
    rates = {}
    for coin, outcome in zip(history.coins, history.outcome.T, strict=True):
        known = outcome[np.isfinite(outcome)]
        if len(known) >= 30:
            rates[coin] = {"p_up": float(((known > 0).sum() + 1) / ((known != 0).sum() + 2))}
            rates[coin]["quantiles"] = np.quantile(known, LEVELS).tolist()
    return {"coins": rates}


def predict_base_rate(model: Model, history: History, cells: np.ndarray) -> Prediction:
    """The share of the coin's past moves that were up, and the quantiles of all its past changes."""
    found = predict_no_change(None, history, cells)
    coins = np.array(history.coins)[np.nonzero(cells)[1]]
    for coin, rate in model.manifest["coins"].items():
        found.p_up[coins == coin] = rate["p_up"]
        found.quantiles[coins == coin] = rate["quantiles"]
    return found


def _fit_garch(history: History) -> dict[str, Any]:
    from arch import arch_model

    fitted = {}
    for coin, change in zip(history.coins, history.change.T, strict=True):
        known = change[np.isfinite(change)]
        if len(known) < MIN_GARCH_CANDLES or known.std() < SMALLEST_MOVE:
            continue
        unit = known.std()  # the optimiser works best near unit variance
        with warnings.catch_warnings(action="ignore"):
            result = arch_model(known / unit, dist="t", rescale=False).fit(disp="off", show_warning=False)
        mu, omega, alpha, beta, nu = map(float, result.params)
        fitted[coin] = {"mu": mu * unit, "omega": omega * unit**2, "alpha": alpha, "beta": beta, "nu": nu}
        fitted[coin]["variance"] = float(unit**2)
    return {"coins": fitted}


def predict_garch(model: Model, history: History, cells: np.ndarray) -> Prediction:
    """GARCH(1,1) with Student's t errors for each coin, its variances summed over the horizon.

    A coin that was not fitted gets the others' median parameters and its own level, or if too young `no_change`.
    """
    from scipy.signal import lfilter
    from scipy.special import stdtr, stdtrit

    found, fits, ahead = predict_no_change(None, history, cells), model.manifest["coins"], history.horizon.ahead
    rows, columns = np.nonzero(cells)
    level = mean(history.change**2, 720, least=MIN_GARCH_CANDLES)
    typical = {name: np.median([fit[name] for fit in fits.values()]) for name in ("alpha", "beta", "nu") if fits}
    for column, (coin, change) in enumerate(zip(history.coins, history.change.T, strict=True)):
        known, mine, fit = np.isfinite(change), np.flatnonzero(columns == column), fits.get(coin)
        if not len(mine):
            continue
        if fit is None:
            own = level[rows[mine[0]], column]
            if not (typical and own > SMALLEST_MOVE**2):
                continue
            fit = {"mu": 0, "variance": own, "omega": own * max(1 - typical["alpha"] - typical["beta"], 0), **typical}
        shocks = fit["omega"] + fit["alpha"] * (change[known] - fit["mu"]) ** 2
        variances = [lfilter([1], [1, -fit["beta"]], np.r_[fit["variance"], shocks])[np.cumsum(known)[rows[mine]]]]
        while len(variances) < ahead:
            variances.append(fit["omega"] + (fit["alpha"] + fit["beta"]) * variances[-1])
        nu, drift = fit["nu"], fit["mu"] * ahead
        scale = np.sqrt(sum(variances) * (nu - 2) / nu)
        found.p_up[mine] = stdtr(nu, drift / scale)
        found.quantiles[mine] = drift + scale[:, None] * stdtrit(nu, LEVELS)
    return found


def _regression_features(history: History, moves: Moves) -> tuple[Features, Features]:
    others = [name for name in history.inputs if not name.startswith("sentiment:")]
    return reference_features(history, moves), optional_features(history.without(others))


def _fit_regression(history: History) -> dict[str, Any]:
    from sklearn.linear_model import LogisticRegression, Ridge

    moves = Moves.of(history)
    coming = coming_span(history, moves)
    cells = trainable(history, moves) & np.isfinite(coming)
    require_rows(cells)
    reference, sentiment = _regression_features(history, moves)
    names = [*reference, *long_enough(history, sentiment, cells)]
    columns = table(reference | sentiment, names, cells)
    scaling = fit_scaling(columns)
    x, outcome, usual = standardise(columns, scaling).astype(float), history.outcome[cells], moves.unit[cells]
    span = Ridge(10).fit(x, np.log(coming[cells]))
    # Two neutral rows, one of each class, keep the fit defined for a series that only ever rose.
    direction = LogisticRegression(C=1e-3 if history.target == PRICE else 0.1).fit(
        np.vstack([x[outcome != 0], np.zeros((2, len(names)))]), np.r_[outcome[outcome != 0] > 0, True, False]
    )
    return {
        "features": names,
        "scaling": scaling,
        "weights": np.c_[direction.coef_[0], span.coef_].tolist(),
        "intercepts": [float(direction.intercept_[0]), float(span.intercept_)],
        "shape": np.quantile(outcome / usual / np.exp(span.predict(x)), LEVELS).tolist(),
    }


def predict_regression(model: Model, history: History, cells: np.ndarray) -> Prediction:
    """Ridge predicts the next span, which scales past quantiles; a strongly penalised logistic gives direction."""
    manifest, moves = model.manifest, Moves.of(history)
    reference, sentiment = _regression_features(history, moves)
    columns = table(reference | sentiment, manifest["features"], cells)
    logit, log_span = (standardise(columns, manifest["scaling"]) @ manifest["weights"] + manifest["intercepts"]).T
    quantiles = (moves.unit[cells] * np.exp(log_span))[:, None] * manifest["shape"]
    return Prediction(logistic(logit), quantiles, has_sentiment(np.isfinite(columns), manifest["features"]))
