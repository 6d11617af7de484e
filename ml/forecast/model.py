"""A fitted model, which is a JSON manifest and perhaps an ONNX graph, and what it predicts."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property
from typing import Any

import numpy as np

from ml.forecast.history import History
from ml.forecast.horizons import DAILY, HORIZONS, Horizon

FORMAT = 1
LEVELS = np.array([0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95])
MEDIAN = 3
QUANTILE_NAMES = ("q05", "q10", "q25", "q50", "q75", "q90", "q95")
BASELINES = ("no_change", "base_rate", "garch", "regression")
NETWORKS = ("ensemble", "mlp", "lstm", "cnn")
DEFAULT_MODEL = "ensemble"
REFIT_DAYS = 183
# Two years of hours are plenty to learn from, and bound the time and memory that training takes.
HOURLY_TRAINING_DAYS = 760
# Student's t with 4 degrees of freedom, in units of its mean absolute value, which happens to be 1.
TYPICAL_SHAPE = np.array([-2.132, -1.533, -0.741, 0.0, 0.741, 1.533, 2.132])


class UnreadableModel(ValueError):
    pass


@dataclass(frozen=True)
class Model:
    manifest: dict[str, Any]
    graph: bytes = field(default=b"", repr=False)

    @property
    def cutoff(self) -> date:
        """It learnt from the days before this one."""
        return date.fromisoformat(self.manifest["cutoff"])

    @property
    def horizon(self) -> Horizon:
        return HORIZONS[self.manifest.get("horizon", DAILY.name)]

    def results_since(self, day: date) -> date:
        """The first day of its own results that calibrate its forecasts for `day`."""
        days = self.manifest.get("calibration_days")
        return max(self.cutoff, day - timedelta(days=days + self.horizon.overlap_days)) if days else day

    def run(self, inputs: np.ndarray) -> np.ndarray:
        return self._session.run(None, {self._session.get_inputs()[0].name: inputs.astype(np.float32)})[0].astype(float)

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(self.graph, options, providers=["CPUExecutionProvider"])


@dataclass(frozen=True)
class Prediction:
    """One entry for each cell asked for, in row order."""

    p_up: np.ndarray
    quantiles: np.ndarray  # of the log change, at LEVELS
    uses_sentiment: np.ndarray


Predictor = Callable[[Collection[str]], Prediction]
"""Predicts without the optional inputs named."""


def logistic(logit: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logit / 2)


def describe(kind: str, history: History, **details: Any) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "kind": kind,
        "target": history.target,
        "horizon": history.horizon.name,
        "cutoff": history.end.isoformat(),
        "data_hash": history.digest(),
        "levels": LEVELS.tolist(),
        **details,
    }
