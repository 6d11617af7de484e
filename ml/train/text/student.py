"""Trains the network from nothing, and calibrates it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar

from ml.text import neural
from ml.text.encoding import Vocabulary
from ml.text.scorers import classes_of
from ml.train.text.corpus import Row
from ml.train.text.examples import Example, shown
from ml.train.text.fitting import Dropout, WordVectors, fit
from ml.train.text.network import CORRECTIONS, INPUT_WIDTH, build_network
from ml.train.text.saving import eight_bit_table, network_outputs, save

LANGUAGES = ["en", "es", "ja", "ko", "pt", "ru", "tr", "zh"]
WIDTH = 96
RATE, WORD_RATE = 2.5e-3, 0.03
DROPOUT = Dropout(words=0.04, parts=0.15, values=0.15)
PEOPLE_SHARE = 0.6  # How much of the correction toward people's labels the served output takes
SPAM_PRECISION = 0.9


@dataclass
class Student:
    manifest: dict[str, Any]
    vocabulary: Vocabulary
    table: np.ndarray
    network: keras.Model


def train(
    vocabulary: Vocabulary, weights: sparse.csr_array, priors: np.ndarray, examples: Sequence[Example], epochs: int
) -> Student:
    """`weights` and `priors` are those of `WordVectors`."""
    keras.utils.set_random_seed(0)
    manifest = {"format": 2, "architecture": "cnn", "width": WIDTH, "languages": LANGUAGES}
    network = build_network(manifest)
    parts = np.zeros((weights.shape[1], INPUT_WIDTH - vocabulary.cue_count), np.float32)
    words = WordVectors(parts, weights, priors)
    fit(network, words, vocabulary, examples, epochs=epochs, rate=RATE, word_rate=WORD_RATE, dropout=DROPOUT)
    return Student(manifest, vocabulary, eight_bit_table(vocabulary, words.table()), network)


def publish(student: Student, calibration: Sequence[Row], folder: Path) -> None:
    """Fold the corrections, a temperature and the spam threshold into the last layer, and save the model."""
    texts = [views.whole for views in shown([row["text"] for row in calibration])]
    outputs = network_outputs(student.network, student.vocabulary, student.table, texts)

    unchanged = np.eye(outputs.shape[1])
    blend = unchanged.copy()
    blend[-CORRECTIONS:, neural.LEVELS] = PEOPLE_SHARE * classes_of(np.eye(5)).T  # Each level takes its class's.
    classes = np.sign([row["level"] for row in calibration]) + 1
    temperature = _temperature((outputs @ blend)[:, neural.LEVELS], classes)
    blend[:, neural.LEVELS] /= temperature
    # The levels toward a coin are added to the text's, and take back both changes, which were not fitted to coins.
    blend[:, neural.TARGET_LEVELS] += unchanged[:, neural.LEVELS] - blend[:, neural.LEVELS]

    layer = student.network.get_layer("outputs")
    kernel, bias = (weight @ blend for weight in layer.get_weights())
    bias[neural.SPAM] -= _spam_threshold(outputs[:, neural.SPAM], np.array([row["spam"] for row in calibration]))
    layer.set_weights([kernel, bias])
    manifest = student.manifest | {"temperature": round(temperature, 3)}
    save(folder, student.network, student.vocabulary, student.table, manifest, texts)


def _temperature(logits: np.ndarray, truth: np.ndarray) -> float:
    def loss(temperature: float) -> float:
        chances = classes_of(neural.chances(logits / temperature))
        return -np.log(chances[np.arange(len(truth)), truth]).mean()

    return float(minimize_scalar(loss, bounds=(0.5, 3)).x)


def _spam_threshold(logits: np.ndarray, truth: np.ndarray) -> float:
    """The lowest logit above which the wanted share is spam, and never less than even odds."""
    order = np.argsort(-logits)
    precision = truth[order].cumsum() / np.arange(1, len(order) + 1)
    precise = np.flatnonzero(precision >= SPAM_PRECISION)
    return max(0.0, float(logits[order[precise.max(initial=0)]]))
