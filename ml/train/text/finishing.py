"""A short last pass that restores what the long training crowds out: plain English opinion, negation and contrast."""

import random

import numpy as np

from ml.text.neural import STEPS
from ml.train.text import generated, teachers
from ml.train.text.corpus import Row
from ml.train.text.examples import CLASSES, COLUMNS, LEVELS, PEOPLE, SIDES, TOWARD_COIN, Example, shown
from ml.train.text.fitting import Dropout, WordVectors, fit
from ml.train.text.network import log_chances
from ml.train.text.saving import eight_bit_table, network_outputs
from ml.train.text.student import Student

_ENGLISH, _FOREIGN = 50_000, 12_000


def finish(student: Student, english: list[Row], foreign: list[Row]) -> None:
    """Templates and the English teachers are learnt again, while the student rehearses its own other answers."""
    rng = random.Random(0)
    english_texts = [row["text"] for row in rng.sample(english, min(_ENGLISH, len(english)))]
    foreign_texts = [row["text"] for row in rng.sample(foreign, min(_FOREIGN, len(foreign)))]
    passages = [rng.choice([views.whole, *views.coins.values()]) for views in shown(english_texts + foreign_texts)]

    weights = np.ones(COLUMNS, np.float32)
    weights[LEVELS] = weights[CLASSES] = weights[PEOPLE] = 0.5
    weights[SIDES], weights[TOWARD_COIN] = 0.3, 2
    outputs = network_outputs(student.network, student.vocabulary, student.table, passages)
    targets = weights * np.exp(log_chances(outputs))
    sentiment = np.s_[: len(english_texts), : PEOPLE.stop]
    targets[sentiment] = 0.3 * targets[sentiment] + 0.7 * teachers.sentiment_answers(english_texts)[sentiment]
    examples = list(map(Example, passages, targets)) + generated.examples(len(english_texts) // 4, seed=2)

    vocabulary = student.vocabulary
    vectors = student.table[: len(vocabulary.words), : -vocabulary.cue_count] / np.float32(STEPS)
    words = WordVectors.from_table(vectors)
    fit(student.network, words, vocabulary, examples, epochs=1, rate=6e-4, word_rate=0.02, dropout=Dropout(0, 0, 0.05))
    student.table = eight_bit_table(vocabulary, words.table())
