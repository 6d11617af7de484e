"""Every model behind one call. TensorFlow loads only when a network is asked for."""

import os
from datetime import timedelta

from ml.forecast.baselines import fit_baseline
from ml.forecast.history import History, TooLittleData
from ml.forecast.model import BASELINES, HOURLY_TRAINING_DAYS, Model


def fit(kind: str, history: History, *, seed: int = 0, **options: int) -> Model:
    if not len(history):
        raise TooLittleData("There is no earlier history to train on.")
    if history.horizon.hourly:
        history = history.since(history.end - timedelta(days=HOURLY_TRAINING_DAYS))
    if kind in BASELINES:
        return fit_baseline(kind, history)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # its results vary with the order of threads
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    from ml.train.forecast import ensemble, published

    if kind == "ensemble":
        return ensemble.fit_ensemble(history.pooled(), seed=seed)
    if kind == "mlp":
        return published.fit_mlp(history, seed=seed, **options)
    return published.fit_sequence(kind, history, seed=seed, **options)
