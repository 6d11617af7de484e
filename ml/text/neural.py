"""The `neural` and `lstm` scorers: a table of word vectors and a network served by ONNX Runtime.

A model's folder holds `manifest.json`, `words.npz` (vocabulary and 8-bit vectors), `network.onnx`, and `weights.npz`,
the network's full-precision weights, which only fine-tuning reads. A model of format 1 reads English, and gives levels
and spam. One of format 2 names its languages, and also gives levels toward a marked coin, and the event.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from ml.text.batches import PassageBatch
from ml.text.encoding import MultilingualVocabulary, Vocabulary
from ml.text.scorers import EVENTS, Passage, Prediction, Scorer

VOCABULARIES = {1: Vocabulary, 2: MultilingualVocabulary}  # By format
SHIPPED = Path(__file__).with_name("models")
STEPS = 32  # A vector's unit in the 8-bit table.

# The columns of a served network's output, all logits.
LEVELS, SPAM, TARGET_LEVELS, EVENT = slice(0, 5), 5, slice(6, 11), slice(11, 11 + len(EVENTS))

_BATCH_TOKENS = 1536  # Keeps a batch in the processor's cache.


def read_manifest(folder: Path, architecture: str) -> dict[str, Any]:
    manifest = json.loads((folder / "manifest.json").read_text())
    if manifest.get("format") not in VOCABULARIES or manifest.get("architecture") != architecture:
        raise ValueError(f"{folder} does not hold a {architecture} model of format 1 or 2.")
    return manifest


def read_words(folder: Path, manifest: dict[str, Any]) -> tuple[Vocabulary, np.ndarray]:
    with np.load(folder / "words.npz") as stored:
        words = stored["words"].tobytes().decode().split(" ")
        return VOCABULARIES[manifest["format"]](words), stored["vectors"]


def network_input(vocabulary: Vocabulary, table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Word vectors, with the cues in the last columns, which the table leaves free."""
    vectors = table.take(rows, axis=0)
    vectors[..., -vocabulary.cue_count :] = np.stack(vocabulary.cues(rows), axis=-1).view(np.int8) * STEPS
    return vectors


class NeuralScorer(Scorer):
    """A convolutional network."""

    name: ClassVar[str] = "neural"
    architecture: ClassVar[str] = "cnn"
    reads_text = False

    def __init__(self, folder: Path | None = None) -> None:
        import onnxruntime

        self.folder = Path(folder or SHIPPED / self.name)
        self.manifest = read_manifest(self.folder, self.architecture)
        self.languages = tuple(self.manifest.get("languages", self.languages))
        self.reads_targets = self.manifest["format"] > 1
        self.vocabulary, self.table = read_words(self.folder, self.manifest)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            self.folder / "network.onnx", options, providers=["CPUExecutionProvider"]
        )

    def predict(self, passages: Sequence[Passage]) -> Prediction:
        logits = self.logits(passages)
        spam = 1 / (1 + np.exp(-logits[:, SPAM].clip(-30, 30)))
        if not self.reads_targets:
            return Prediction(chances(logits[:, LEVELS]), spam)
        events = logits[:, EVENT].argmax(1)
        return Prediction(chances(logits[:, LEVELS]), spam, events, chances(logits[:, TARGET_LEVELS]))

    def logits(self, passages: Sequence[Passage]) -> np.ndarray:
        logits = np.empty((len(passages), EVENT.stop if self.reads_targets else SPAM + 1))
        for members, rows in self.vocabulary.encode(PassageBatch.of(passages)):
            vectors = network_input(self.vocabulary, self.table, rows)
            at_once = _BATCH_TOKENS // rows.shape[1]
            for start in range(0, len(rows), at_once):
                logits[members[start : start + at_once]] = self._run(vectors[start : start + at_once])
        return logits

    def _run(self, vectors: np.ndarray) -> np.ndarray:
        # A lone row goes through other matrix kernels, which round differently.
        batch = vectors.repeat(2, axis=0) if len(vectors) == 1 else vectors
        return self._session.run(None, {"vectors": batch})[0][: len(vectors)]


class LstmScorer(NeuralScorer):
    """An LSTM in place of the convolutions."""

    name = "lstm"
    architecture = "lstm"


def chances(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits.clip(-30, 30))
    return odds / odds.sum(1, keepdims=True)
