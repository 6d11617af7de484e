"""Forecasts and their outcomes, as columns."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ml.forecast.horizons import DAILY, HORIZONS, Horizon
from ml.forecast.model import LEVELS, Prediction


def pack(columns: Mapping[str, np.ndarray]) -> bytes:
    stored = io.BytesIO()
    np.savez(stored, allow_pickle=False, **columns)
    return stored.getvalue()


def unpack(stored: bytes) -> dict[str, np.ndarray]:
    with np.load(io.BytesIO(stored)) as columns:
        return dict(columns)


@dataclass(frozen=True)
class Record:
    horizon: Horizon
    coin: np.ndarray
    start: np.ndarray  # of the period forecast
    last: np.ndarray
    actual: np.ndarray  # NaN until known
    p_up: np.ndarray
    quantiles: np.ndarray  # of the close or count
    baseline_p_up: np.ndarray  # the base rate
    baseline_quantiles: np.ndarray  # GARCH's
    uses_sentiment: np.ndarray
    sentiment: np.ndarray  # the coin's mean over the candle before, as usable at the cutoff

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, keep: np.ndarray) -> "Record":
        return Record(self.horizon, **{name: column[keep] for name, column in self._columns().items()})

    def _columns(self) -> dict[str, np.ndarray]:
        return {name: column for name, column in vars(self).items() if name != "horizon"}

    @classmethod
    def join(cls, parts: Sequence["Record"]) -> "Record":
        names = parts[0]._columns()
        return cls(parts[0].horizon, **{name: np.concatenate([vars(part)[name] for part in parts]) for name in names})

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Record":
        columns = unpack(stored)
        if "day" in columns:  # as release 0.1.0 stored it
            return cls(DAILY, start=columns.pop("day").astype("datetime64[s]"), **columns)
        return cls(HORIZONS[columns.pop("horizon").item()], **columns)

    def to_bytes(self) -> bytes:
        return pack({"horizon": np.array(self.horizon.name), **self._columns()})

    def resolved(self) -> "Record":
        return self[np.isfinite(self.actual)]

    def with_prediction(self, other: Prediction) -> "Record":
        quantiles = self.last[:, None] * np.exp(other.quantiles)
        return replace(self, p_up=other.p_up, quantiles=quantiles, uses_sentiment=other.uses_sentiment)

    @property
    def day(self) -> np.ndarray:
        return self.start.astype("datetime64[D]")

    @property
    def rose(self) -> np.ndarray:
        return self.actual > self.last

    @property
    def moved(self) -> np.ndarray:
        """An unchanged close has no direction, so it is left out of every measure of direction."""
        return self.actual != self.last

    def hits(self) -> np.ndarray:
        """Even odds call neither way, and count as half right."""
        return np.where(self.p_up == 0.5, 0.5, (self.p_up > 0.5) == self.rose)

    def brier(self, p_up: np.ndarray | float) -> np.ndarray:
        return (p_up - self.rose) ** 2

    def pinball(self, quantiles: np.ndarray) -> np.ndarray:
        """Each forecast's mean pinball loss, on the log change."""
        error = np.log(self.actual[:, None] / quantiles)
        return np.maximum(LEVELS * error, (LEVELS - 1) * error).mean(axis=1)
