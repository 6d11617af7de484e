"""The networks in Keras."""

from typing import Any

import keras
import tensorflow as tf
from keras import layers, ops

from ml.text import neural

INPUT_WIDTH = 128
# The outputs are those that are served, then three corrections toward how people label. In format 2 the levels toward
# the marked coin are what to add to the text's own, so that whatever teaches the text's also teaches the coin's.
CORRECTIONS = 3
SERVED = {1: neural.SPAM + 1, 2: neural.EVENT.stop}  # By format
_HIDDEN_WIDTHS = {1: 128, 2: 192}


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


def build_network(manifest: dict[str, Any]) -> keras.Model:
    """From word vectors (texts, length, INPUT_WIDTH) to the output columns."""
    vectors = keras.Input((None, INPUT_WIDTH), name="vectors")
    if manifest["architecture"] == "cnn":
        features = Windows(manifest["width"])(vectors)
        pools = [layers.GlobalMaxPooling2D(), layers.GlobalAveragePooling2D()]
    else:
        features = layers.LSTM(manifest["width"], return_sequences=True)(vectors)
        pools = [layers.GlobalMaxPooling1D(), layers.GlobalAveragePooling1D()]
    pooled = layers.Concatenate()([pool(features) for pool in pools])
    hidden = layers.Dense(_HIDDEN_WIDTHS[manifest["format"]], activation="relu", name="hidden")(pooled)
    return keras.Model(vectors, layers.Dense(SERVED[manifest["format"]] + CORRECTIONS, name="outputs")(hidden))


def log_chances(outputs: tf.Tensor) -> tf.Tensor:
    """One column for each column of a target that the network has."""
    levels = ops.log_softmax(outputs[:, neural.LEVELS])
    classes = _log_classes(levels)
    people = ops.log_softmax(classes + outputs[:, -CORRECTIONS:])
    side, spam = people[:, 2] - people[:, 0], outputs[:, neural.SPAM]
    columns = [levels, classes, people, ops.log_sigmoid(ops.stack([-side, side, -spam, spam], axis=1))]
    if outputs.shape[1] == SERVED[2] + CORRECTIONS:
        toward_coin = ops.log_softmax(outputs[:, neural.LEVELS] + outputs[:, neural.TARGET_LEVELS])
        columns += [_log_classes(toward_coin), ops.log_softmax(outputs[:, neural.EVENT])]
    return ops.concatenate(columns, axis=1)


def _log_classes(levels: tf.Tensor) -> tf.Tensor:
    negative, positive = ops.logsumexp(levels[:, :2], axis=1), ops.logsumexp(levels[:, 3:], axis=1)
    return ops.stack([negative, levels[:, 2], positive], axis=1)
