"""Writes a trained network as a model folder, and reads one back for more training."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import onnx
import tensorflow as tf
from onnxruntime import quantization

from ml.text.encoding import SPARE_ROWS, UNKNOWN, Vocabulary
from ml.text.neural import LEVELS, STEPS, TARGET_LEVELS, network_input
from ml.train.export import export_onnx
from ml.train.text.examples import as_passages
from ml.train.text.network import INPUT_WIDTH, SERVED, build_network


def eight_bit_table(vocabulary: Vocabulary, vectors: np.ndarray) -> np.ndarray:
    """With the spare rows, and free columns for the cues."""
    table = np.zeros((len(vocabulary.words) + SPARE_ROWS, INPUT_WIDTH), np.int8)
    table[: len(vectors), : -vocabulary.cue_count] = (vectors * STEPS).round()
    table[len(vectors) :] = table[UNKNOWN]
    return table


def load_network(folder: Path, manifest: dict[str, Any]) -> keras.Model:
    network = build_network(manifest)
    with np.load(folder / "weights.npz") as stored:
        network.set_weights([stored[name] for name in stored.files])
    return network


def network_outputs(
    network: keras.Model, vocabulary: Vocabulary, table: np.ndarray, texts: Sequence[list[str]]
) -> np.ndarray:
    """Every output column, also those that are not served."""
    forward = tf.function(network, input_signature=[tf.TensorSpec((None, None, INPUT_WIDTH))], autograph=False)
    outputs = np.zeros((len(texts), network.output_shape[1]), np.float32)
    for members, rows in vocabulary.encode(as_passages(texts)):
        for start in range(0, len(rows), 512):
            vectors = network_input(vocabulary, table, rows[start : start + 512]) / np.float32(STEPS)
            outputs[members[start : start + 512]] = forward(vectors)
    return outputs


def served_network(network: keras.Model, manifest: dict[str, Any]) -> keras.Model:
    """From 8-bit vectors to the columns that `ml.text.neural` reads."""
    columns = np.eye(network.output_shape[1], SERVED[manifest["format"]], dtype=np.float32)
    if manifest["format"] > 1:
        columns[LEVELS, TARGET_LEVELS] = np.eye(5)
    vectors = keras.Input((None, INPUT_WIDTH), dtype="int8", name="vectors")
    return keras.Model(vectors, keras.ops.matmul(network(keras.ops.cast(vectors, "float32") * (1 / STEPS)), columns))


def save(
    folder: Path,
    network: keras.Model,
    vocabulary: Vocabulary,
    table: np.ndarray,
    manifest: dict[str, Any],
    samples: Sequence[list[str]],
) -> None:
    """`samples` show the range of values that 8-bit layers must cover. The manifest is written last."""
    folder.mkdir(parents=True, exist_ok=True)
    spelled = np.frombuffer(" ".join(vocabulary.words).encode(), np.uint8)
    np.savez(folder / "words.npz", words=spelled, vectors=table)  # Compression would slow every start.
    np.savez_compressed(folder / "weights.npz", *network.get_weights())
    path = folder / "network.onnx"
    export_onnx(served_network(network, manifest), path)
    if manifest["architecture"] == "cnn":
        batches = [network_input(vocabulary, table, rows) for _, rows in vocabulary.encode(as_passages(samples))]
        _quantise(path, batches)
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n")


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, batches: list[np.ndarray]) -> None:
        self._batches = iter(batches)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(({"vectors": batch} for batch in self._batches), None)


def _quantise(path: Path, batches: list[np.ndarray]) -> None:
    """8-bit convolutions with fixed scales, which keep a text's result independent of its batch."""
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "network.onnx"
        graph = onnx.shape_inference.infer_shapes(onnx.load(path))
        onnx.save(graph, source)
        constants = {constant.name for constant in graph.graph.initializer}
        biases = [node.name for node in graph.graph.node if node.op_type == "Add" and constants & {*node.input}]
        quantization.quantize_static(
            source,
            path,
            _Samples(batches),
            quant_format=quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Add", "Relu", "Transpose", "Reshape", "GlobalAveragePool"],
            nodes_to_exclude=biases,
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # Full 8-bit weights overflow on processors without VNNI.
        )
