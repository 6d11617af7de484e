"""The networks in Keras, and their training loop."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from ml.text.batches import PassageBatch
from ml.text.encoding import UNKNOWN, Vocabulary
from ml.text.neural import STEPS
from ml.text.scorers import Passage
from ml.train.text.examples import COLUMNS, Example

log = logging.getLogger(__name__)

CUES = Vocabulary.cue_count
INPUT_WIDTH = 128
WORD_WIDTH = INPUT_WIDTH - CUES
LIMIT = 127 / STEPS  # The largest value that the 8-bit table holds.
# The outputs are five levels and spam, which are served, then three corrections toward how people label.
SERVED, OUTPUTS = 6, 9


class Convolution(layers.Layer):
    """Over three places. Unlike Keras's own, its kernel is a matrix, which Muon trains, and it exports as one step."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def build(self, shape: Any) -> None:
        self.kernel = self.add_weight(shape=(3 * shape[-1], self.width), initializer="glorot_uniform")
        self.bias = self.add_weight(shape=(self.width,), initializer="zeros")

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        sums = tf.nn.conv2d(inputs, tf.reshape(self.kernel, (3, 1, -1, self.width)), 1, "SAME")
        return tf.nn.relu(tf.nn.bias_add(sums, self.bias))


class Windows(layers.Layer):
    """Three convolutions with skips, from (texts, length, INPUT_WIDTH) to (texts, length, 1, width)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.near, self.far, self.last = (Convolution(width) for _ in range(3))
        self.summary = [layers.Dense(width, activation="relu"), layers.Dense(width)]

    def build(self, _: tuple[int, ...]) -> None:
        self.near.build((INPUT_WIDTH,))
        for layer in (self.far, self.last, *self.summary):
            layer.build((None, self.width))

    def call(self, vectors: tf.Tensor) -> tf.Tensor:
        texts = tf.shape(vectors)[0]
        features = self.near(tf.reshape(vectors, (texts, -1, 1, INPUT_WIDTH)))
        # Folding the text into two columns dilates the window, and is far faster than TensorFlow's own way.
        folded = tf.reshape(features, (texts, -1, 2, self.width))
        features = tf.reshape(folded + self.far(folded), (texts, -1, 1, self.width))
        # The last window also sees a summary of the whole text.
        summary = self.summary[1](self.summary[0](tf.reduce_max(features, (1, 2))))
        return features + self.last(features + tf.reshape(summary, (-1, 1, 1, self.width)))


def build_network(architecture: str, width: int) -> keras.Model:
    """From word vectors (texts, length, INPUT_WIDTH) to the output columns."""
    vectors = keras.Input((None, INPUT_WIDTH), name="vectors")
    if architecture == "cnn":
        features = Windows(width)(vectors)
        pools = [layers.GlobalMaxPooling2D(), layers.GlobalAveragePooling2D()]
    else:
        features = layers.LSTM(width, return_sequences=True)(vectors)
        pools = [layers.GlobalMaxPooling1D(), layers.GlobalAveragePooling1D()]
    pooled = layers.Concatenate()([pool(features) for pool in pools])
    hidden = layers.Dense(128, activation="relu", name="hidden")(pooled)
    return keras.Model(vectors, layers.Dense(OUTPUTS, name="outputs")(hidden))


class WordVectors(keras.layers.Layer):
    """A projection of what is already known of each word, plus a part of its own.

    The projection learns from every text, so a word seen twice in training still lands beside its synonyms.
    """

    def __init__(self, priors: np.ndarray | None, start: np.ndarray) -> None:
        super().__init__()
        self.own = self.add_weight(shape=start.shape, initializer="zeros")
        self.own.assign(start)
        self.priors = None if priors is None else tf.constant(priors, tf.float32)
        if priors is not None:
            self.projection = self.add_weight(shape=(priors.shape[1], WORD_WIDTH), initializer="glorot_uniform")

    def call(self, rows: tf.Tensor) -> tf.Tensor:
        vectors = tf.gather(self.own.value, rows)
        if self.priors is not None:
            vectors += tf.gather(self.priors, rows) @ self.projection
        return ops.clip(vectors, -LIMIT, LIMIT)

    def table(self) -> np.ndarray:
        return self(tf.range(self.own.shape[0])).numpy()


def _log_chances(outputs: tf.Tensor) -> tf.Tensor:
    """One column for each column of a target."""
    levels = ops.log_softmax(outputs[:, :5])
    negative, positive = ops.logsumexp(levels[:, :2], axis=1), ops.logsumexp(levels[:, 3:], axis=1)
    classes = ops.stack([negative, levels[:, 2], positive], axis=1)
    people = ops.log_softmax(classes + outputs[:, 6:])
    side, spam = people[:, 2] - people[:, 0], outputs[:, 5]
    both = ops.log_sigmoid(ops.stack([-side, side, -spam, spam], axis=1))
    return ops.concatenate([levels, classes, people, both], axis=1)


def _batches(
    groups: list[tuple[np.ndarray, ...]], size: int, word_dropout: float, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, ...]]:
    picks = [
        (group, part)
        for group in groups
        for part in np.array_split(rng.permutation(len(group[0])), -(-len(group[0]) // size))
    ]
    for n in rng.permutation(len(picks)):
        (rows, cues, targets, droppable), part = picks[n]
        dropped = droppable[part] & (rng.random(rows[part].shape) < word_dropout)
        yield np.where(dropped, UNKNOWN, rows[part]).astype(np.int32), cues[part], targets[part]


def fit(
    network: keras.Model,
    words: WordVectors,
    vocabulary: Vocabulary,
    examples: Sequence[Example],
    *,
    epochs: int,
    rate: float,
    word_rate: float,
    batch_size: int = 192,
    seed: int = 0,
) -> None:
    """Muon for the network, and for words a step that touches only the rows in the batch."""
    rng, targets = np.random.default_rng(seed), np.stack([example.target for example in examples])
    groups: list[tuple[np.ndarray, ...]] = []
    for members, rows in vocabulary.encode(PassageBatch.of([Passage("", item.tokens) for item in examples])):
        # Hiding a word of a very short text, a negation or a marked coin would change what it says.
        droppable = (rows > 3) & (rows.shape[1] > 8) & ~vocabulary.is_structural(rows)
        known = np.where(rows < words.own.shape[0], rows, UNKNOWN)
        groups.append((known, np.stack(vocabulary.cues(rows), -1), targets[members], droppable))
    steps = epochs * sum(-(-len(group[0]) // batch_size) for group in groups)
    dense = network.trainable_variables + [weight for weight in words.trainable_variables if weight is not words.own]
    optimizer = keras.optimizers.Muon(rate, weight_decay=0.05, adam_beta_2=0.99, exclude_layers=["outputs"])
    optimizer.build(dense)
    history = tf.Variable(tf.fill((words.own.shape[0],), 1e-6))

    signature = [
        tf.TensorSpec((None, None), tf.int32),
        tf.TensorSpec((None, None, CUES), tf.bool),
        tf.TensorSpec((None, COLUMNS)),
        tf.TensorSpec(()),
    ]

    @tf.function(input_signature=signature, autograph=False)
    def step(rows: tf.Tensor, cues: tf.Tensor, target: tf.Tensor, pace: tf.Tensor) -> tf.Tensor:
        distinct, places = tf.unique(tf.reshape(rows, [-1]))
        with tf.GradientTape() as tape:
            table = words(distinct)
            noisy = tf.gather(tf.nn.dropout(table, 0.1), tf.reshape(places, tf.shape(rows)))
            outputs = network(tf.concat([noisy, tf.cast(cues, tf.float32)], 2), training=True)
            loss = -tf.reduce_sum(target * _log_chances(outputs)) / batch_size
        by_word, *gradients = tape.gradient(loss, [table, *dense])
        optimizer.learning_rate = rate * pace
        optimizer.apply(gradients, dense)
        # Adagrad, with one running sum a word
        sums = tf.gather(history, distinct) + tf.reduce_mean(by_word**2, 1)
        history.scatter_update(tf.IndexedSlices(sums, distinct))
        words.own.value.scatter_sub(tf.IndexedSlices(word_rate * pace * by_word / tf.sqrt(sums)[:, None], distinct))
        return loss

    done = 0
    for epoch in range(epochs):
        losses = []
        for batch in _batches(groups, batch_size, 0.04, rng):
            done += 1
            losses.append(float(step(*batch, min(done / (0.03 * steps), 1.0, 1.4 * (1.005 - done / steps)))))
        log.info("epoch %d: loss %.4f", epoch + 1, np.mean(losses))
