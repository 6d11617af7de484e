"""Writes a trained network as a model folder, and reads one back for more training."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import onnx
from onnxruntime import quantization

from ml.text.batches import PassageBatch
from ml.text.encoding import SPARE_ROWS, UNKNOWN, Vocabulary
from ml.text.neural import STEPS, network_input
from ml.text.scorers import Passage
from ml.train.export import export_onnx
from ml.train.text.network import CUES, INPUT_WIDTH, SERVED, build_network


def eight_bit_table(vocabulary: Vocabulary, vectors: np.ndarray) -> np.ndarray:
    spare = np.repeat(vectors[[UNKNOWN]], len(vocabulary.words) + SPARE_ROWS - len(vectors), axis=0)
    return np.pad(np.concatenate([vectors, spare]) * STEPS, ((0, 0), (0, CUES))).round().astype(np.int8)


def load_network(folder: Path, manifest: dict[str, Any]) -> keras.Model:
    network = build_network(manifest["architecture"], manifest["width"])
    with np.load(folder / "weights.npz") as stored:
        network.set_weights([stored[name] for name in stored.files])
    return network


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
    np.savez_compressed(folder / "words.npz", words=spelled, vectors=table)
    np.savez_compressed(folder / "weights.npz", *network.get_weights())
    vectors = keras.Input((None, INPUT_WIDTH), dtype="int8", name="vectors")
    served = keras.Model(vectors, network(keras.ops.cast(vectors, "float32") * (1 / STEPS))[:, :SERVED])
    path = folder / "network.onnx"
    export_onnx(served, path)
    if manifest["architecture"] == "cnn":
        _quantise(
            path,
            [
                network_input(vocabulary, table, rows)
                for _, rows in vocabulary.encode(PassageBatch.of([Passage("", item) for item in samples]))
            ],
        )
    (folder / "manifest.json").write_text(json.dumps({"format": 1} | manifest, indent=2) + "\n")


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
