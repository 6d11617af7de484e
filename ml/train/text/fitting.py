"""The training loop: Muon for the network, and for word vectors a step that touches only the words in the batch."""

import logging
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf
from scipy import sparse

from ml.text.encoding import OTHER, UNKNOWN, Vocabulary
from ml.text.neural import STEPS
from ml.train.text.examples import COLUMNS, Example, as_passages
from ml.train.text.network import INPUT_WIDTH, log_chances

log = logging.getLogger(__name__)

LIMIT = 127 / STEPS  # The largest value that the 8-bit table holds.


class Dropout(NamedTuple):
    """What share of each is hidden in a step."""

    words: float = 0.04
    parts: float = 0.0
    values: float = 0.1


class WordVectors:
    """Each word's vector is a weighted sum of `parts`, plus a projection of what was known of it before.

    The projection learns from every text, so a word seen twice in training still lands beside its synonyms.
    """

    def __init__(self, parts: np.ndarray, weights: sparse.csr_array, priors: np.ndarray) -> None:
        """`parts` is (parts, width), `weights` (words, parts) and `priors` (words, any)."""
        self.parts, self.weights, self.priors = parts, weights, priors
        start = keras.initializers.GlorotUniform()((priors.shape[1], parts.shape[1]))
        self.projection = keras.Variable(start, name="projection")
        self._squared_gradients = np.full(len(parts), 1e-6, np.float32)

    @classmethod
    def from_table(cls, vectors: np.ndarray) -> "WordVectors":
        weights = sparse.eye_array(len(vectors), format="csr", dtype=np.float32)
        return cls(vectors, weights, np.zeros((len(vectors), 1), np.float32))

    def table(self) -> np.ndarray:
        return (self.weights @ self.parts + self.priors @ self.projection.numpy()).clip(-LIMIT, LIMIT)

    def update(self, weights: sparse.csr_array, gradients: np.ndarray, rate: float) -> None:
        """Adagrad with one running sum a part, given the weights and gradients of some words."""
        used, columns = np.unique(weights.indices, return_inverse=True)
        by_part = sparse.csr_array((weights.data, columns, weights.indptr), (len(gradients), len(used))).T @ gradients
        self._squared_gradients[used] += (by_part**2).mean(1)
        self.parts[used] -= by_part * (rate / np.sqrt(self._squared_gradients[used]))[:, None]


class _Group(NamedTuple):
    """Examples of one padded length."""

    rows: np.ndarray
    cues: np.ndarray
    targets: np.ndarray
    droppable: np.ndarray


def fit(
    network: keras.Model,
    words: WordVectors,
    vocabulary: Vocabulary,
    examples: Sequence[Example],
    *,
    epochs: int,
    rate: float,
    word_rate: float,
    dropout: Dropout,
    batch_size: int = 256,
) -> None:
    rng = np.random.default_rng(0)
    groups = list(_groups(vocabulary, examples, len(words.priors)))
    steps = epochs * sum(_batch_count(group, batch_size) for group in groups)
    variables = [*network.trainable_variables, words.projection]
    optimizer = keras.optimizers.Muon(rate, weight_decay=0.05, adam_beta_2=0.99, exclude_layers=["outputs"])
    optimizer.build(variables)

    signature = [
        tf.TensorSpec((None, INPUT_WIDTH - vocabulary.cue_count)),
        tf.TensorSpec((None, words.priors.shape[1])),
        tf.TensorSpec((None, None), tf.int32),
        tf.TensorSpec((None, None, vocabulary.cue_count), tf.bool),
        tf.TensorSpec((None, COLUMNS)),
        tf.TensorSpec(()),
    ]

    @tf.function(input_signature=signature, autograph=False)
    def step(
        sums: tf.Tensor, priors: tf.Tensor, places: tf.Tensor, cues: tf.Tensor, targets: tf.Tensor, pace: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """`sums` and `priors` have a row for each distinct word, and `places` point at those rows."""
        with tf.GradientTape() as tape:
            tape.watch(sums)
            table = tf.clip_by_value(sums + priors @ words.projection, -LIMIT, LIMIT)
            vectors = tf.gather(tf.nn.dropout(table, dropout.values), places)
            chances = log_chances(network(tf.concat([vectors, tf.cast(cues, tf.float32)], 2), training=True))
            loss = -tf.reduce_sum(targets[:, : chances.shape[1]] * chances) / batch_size
        by_word, *gradients = tape.gradient(loss, [sums, *variables])
        optimizer.learning_rate = rate * pace
        optimizer.apply(gradients, variables)
        return loss, by_word

    done = 0
    for epoch in range(epochs):
        losses = []
        for rows, cues, targets in _batches(groups, batch_size, dropout.words, rng):
            done += 1
            # A short warm-up, a plateau, and a straight fall over the last 70%
            pace = min(done / (0.03 * steps), 1.0, 1.4 * (1.005 - done / steps))
            distinct, places = np.unique(rows, return_inverse=True)
            weights = words.weights[distinct]
            weights.data *= (rng.random(weights.nnz) >= dropout.parts) / np.float32(1 - dropout.parts)
            places = places.reshape(rows.shape).astype(np.int32)
            loss, by_word = step(weights @ words.parts, words.priors[distinct], places, cues, targets, pace)
            words.update(weights, by_word.numpy(), word_rate * pace)
            losses.append(float(loss))
        log.info("epoch %d: loss %.4f", epoch + 1, np.mean(losses))


def _groups(vocabulary: Vocabulary, examples: Sequence[Example], trained_rows: int) -> Iterator[_Group]:
    targets = np.stack([example.target for example in examples])
    for members, rows in vocabulary.encode(as_passages([example.tokens for example in examples])):
        # Hiding a word of a very short text, a negation or a marked coin would change what it says.
        droppable = (rows > OTHER) & (rows.shape[1] > 8) & ~vocabulary.is_structural(rows)
        cues = np.stack(vocabulary.cues(rows), axis=-1)
        yield _Group(np.where(rows < trained_rows, rows, UNKNOWN), cues, targets[members], droppable)


def _batch_count(group: _Group, size: int) -> int:
    return (len(group.rows) + size - 1) // size


def _batches(
    groups: list[_Group], size: int, word_dropout: float, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    batches = [
        (group, members)
        for group in groups
        for members in np.array_split(rng.permutation(len(group.rows)), _batch_count(group, size))
    ]
    for number in rng.permutation(len(batches)):
        group, members = batches[number]
        rows = group.rows[members]
        dropped = group.droppable[members] & (rng.random(rows.shape) < word_dropout)
        yield np.where(dropped, UNKNOWN, rows), group.cues[members], group.targets[members]
