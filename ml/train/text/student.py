"""Trains a shipped network on labels, the teacher's answers and generated examples, then calibrates it."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import keras
import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from ml.text.batches import PassageBatch
from ml.text.encoding import Vocabulary
from ml.text.neural import STEPS, network_input
from ml.text.scorers import Passage, classes_of
from ml.train.text import generated, targeted
from ml.train.text.corpus import Corpus, Row
from ml.train.text.examples import PEOPLE, SIDES, Example, labelled, shown
from ml.train.text.lessons import PEOPLE_LABELLED
from ml.train.text.network import OUTPUTS, WORD_WIDTH, WordVectors, build_network, fit
from ml.train.text.saving import eight_bit_table, save

WIDTHS, EPOCHS = {"cnn": 96, "lstm": 64}, {"cnn": 6, "lstm": 2}
RATE, WORD_RATE = 2.5e-3, 0.04
HELD_OUT = 2500
PEOPLE_SHARE = 0.6  # How much of the correction toward people's labels the served output takes
SPAM_PRECISION = 0.9


@dataclass
class Student:
    architecture: str
    width: int
    vocabulary: Vocabulary
    table: np.ndarray
    network: keras.Model

    def outputs(self, texts: Sequence[list[str]]) -> np.ndarray:
        """Five levels, spam and the corrections, as logits."""
        outputs = np.zeros((len(texts), OUTPUTS), np.float32)
        for members, rows in self.vocabulary.encode(PassageBatch.of([Passage("", item) for item in texts])):
            for start in range(0, len(rows), 512):
                vectors = network_input(self.vocabulary, self.table, rows[start : start + 512]) / np.float32(STEPS)
                outputs[members[start : start + 512]] = self.network.predict_on_batch(vectors)
        return outputs


def split_held_out(corpus: Corpus) -> tuple[list[Row], list[Row]]:
    """Model-labelled train rows: those to learn from, and those kept for calibration."""
    rows = corpus.train("crypto-model-labelled")
    random.Random(0).shuffle(rows)
    return rows[HELD_OUT:], rows[:HELD_OUT]


def all_examples(corpus: Corpus, distilled: list[Example], banned: Sequence[list[str]] = ()) -> list[Example]:
    """Labels, the teacher's answers and generated examples, less any whose tokens are among `banned`."""
    examples = distilled + labelled(split_held_out(corpus)[0] + corpus.train("extra") + corpus.train("unsure"))
    examples += labelled(corpus.train("crypto-stocktwits"), SIDES)
    examples += labelled([row for name in PEOPLE_LABELLED for row in corpus.train(name)], PEOPLE, 1.5)
    examples += labelled(corpus.train("finance-tweets"), PEOPLE, 0.3)
    examples += labelled([row for row in corpus.train("finance-news") if row["label"] != "neutral"], SIDES, 0.5)
    examples += targeted.about_coins(corpus.train("mentions-model-labelled") + corpus.train("extra-coins"))
    examples += targeted.about_companies(corpus.train("finance-entities-sentfin"), 0.3)
    tests = set(map(tuple, banned))
    return [
        example
        for example in examples + generated.examples(16_000) + generated.slang()
        if tuple(example.tokens) not in tests
    ]


def train(
    architecture: str,
    vocabulary: Vocabulary,
    priors: np.ndarray,
    examples: Sequence[Example],
    seed: int = 0,
) -> Student:
    keras.utils.set_random_seed(seed)
    network = build_network(architecture, WIDTHS[architecture])
    words = WordVectors(priors, np.zeros((len(priors), WORD_WIDTH), np.float32))
    mixed = targeted.anonymised(examples, 0.2)
    fit(network, words, vocabulary, mixed, epochs=EPOCHS[architecture], rate=RATE, word_rate=WORD_RATE, seed=seed)
    return Student(architecture, WIDTHS[architecture], vocabulary, eight_bit_table(vocabulary, words.table()), network)


def publish(student: Student, held_out: Sequence[Row], folder: Path) -> None:
    """Fold the corrections, a temperature and the spam threshold into the last layer, and save the model."""
    texts = [shown(row["text"]) for row in held_out]
    blend = np.eye(OUTPUTS)
    blend[[6, 6, 7, 8, 8], range(5)] = PEOPLE_SHARE
    outputs = student.outputs(texts) @ blend
    temperature = _temperature(outputs[:, :5], np.sign([row["level"] for row in held_out]) + 1)
    blend[:, :5] /= temperature

    layer = student.network.get_layer("outputs")
    kernel, bias = (weight @ blend for weight in layer.get_weights())
    bias[5] -= _spam_threshold(outputs[:, 5], np.array([row["spam"] for row in held_out]))
    layer.set_weights([kernel, bias])
    manifest = {"architecture": student.architecture, "width": student.width, "temperature": round(temperature, 3)}
    save(folder, student.network, student.vocabulary, student.table, manifest, texts)


def _temperature(logits: np.ndarray, truth: np.ndarray) -> float:
    def loss(temperature: float) -> float:
        chances = classes_of(np.exp(log_softmax(logits / temperature, axis=1)))
        return -np.log(chances[np.arange(len(truth)), truth]).mean()

    return float(minimize_scalar(loss, bounds=(0.5, 3)).x)


def _spam_threshold(logits: np.ndarray, truth: np.ndarray) -> float:
    """The lowest logit above which the wanted share is spam, and never less than even odds."""
    order = np.argsort(-logits)
    precise = np.flatnonzero(truth[order].cumsum() / np.arange(1, len(order) + 1) >= SPAM_PRECISION)
    return max(0.0, float(logits[order[precise.max(initial=0)]]))
