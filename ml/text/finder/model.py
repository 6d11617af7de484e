"""The finder's weights: a table of how words are used, and three logistic models over hashed features."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

SHIPPED = Path(__file__).with_name("weights.npz")
SLOT_BITS = 18
UNIT = 1000  # Weights are whole thousandths of a logit, so that a sum is the same in any batch.
COMMONEST = 4

_ODD = 0x2545F4914F6CDD1D  # Multiplying by it spreads a number's bits. Products wrap around.


class Means(IntEnum):
    """How often labelled texts mean a coin by its term."""

    UNTESTED = 0
    OFTEN_NOT = 1
    USUALLY = 2
    ALWAYS = 3


class Usage(NamedTuple):
    """How each of some words is used. Levels rise from 0, for never."""

    ordinary: np.ndarray  # In lower case, up to COMMONEST
    proper: np.ndarray  # With a capital, in texts on other subjects, up to 3
    coin: np.ndarray  # A `Means`

    def packed(self) -> np.ndarray:
        return (self.ordinary | self.proper << 3 | self.coin << 5).astype(np.uint8)


@dataclass(frozen=True)
class Model:
    words: np.ndarray  # Sorted `short_keys`
    usage: np.ndarray
    context: np.ndarray  # Does a coin fit between these neighbours?
    topic: np.ndarray  # Is this text about crypto?
    decision: np.ndarray  # Is this candidate a coin?

    def usage_of(self, keys: np.ndarray) -> Usage:
        short = short_keys(keys)
        at = np.searchsorted(self.words, short) % len(self.words)
        packed = np.where(self.words[at] == short, self.usage[at], 0).astype(np.int64)
        return Usage(packed & 7, packed >> 3 & 3, packed >> 5)

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **vars(self))


@cache
def load_model(path: Path = SHIPPED) -> Model:
    with np.load(path) as arrays:
        return Model(*(arrays[field.name] for field in fields(Model)))


def short_keys(keys: np.ndarray) -> np.ndarray:
    return (keys >> 32).astype(np.int32)


def combine(first: np.ndarray, second: np.ndarray | int) -> np.ndarray:
    """One key for each pair of keys or small numbers."""
    return (first.astype(np.int64, copy=False) + 1) * _ODD + second


def slots(features: Sequence[np.ndarray]) -> np.ndarray:
    """For each feature and each example, the place of its weight."""
    keys = np.array(features, np.int64)
    keys ^= keys >> 29
    keys += np.arange(1, len(features) + 1)[:, None] << 40
    keys *= _ODD
    return keys >> (64 - SLOT_BITS) & (1 << SLOT_BITS) - 1


def logits(weights: np.ndarray, features: Sequence[np.ndarray]) -> np.ndarray:
    return weights[slots(features)].sum(0) / UNIT
