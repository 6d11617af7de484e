"""Teaches a trained network new labels, using only what ships in the package."""

import math
import random
import tempfile
from collections.abc import Sequence
from pathlib import Path

import keras
import numpy as np
from scipy.special import expit

from ml.text import articles, neural
from ml.text.scorers import LABELS, Passage, classes_of, load_scorer
from ml.train.text import generated
from ml.train.text.corpus import written_rows
from ml.train.text.examples import (
    EVENT,
    TOWARD_COIN,
    Example,
    as_passages,
    label_target,
    level_target,
    shown,
    soft_targets,
)
from ml.train.text.fitting import Dropout, WordVectors, fit
from ml.train.text.saving import eight_bit_table, load_network, save

_GENERATED, _WRITTEN = 1500, 1000
_FEWEST_SHOWINGS = 600  # A handful of labels is repeated, so that it is not lost among the rehearsed texts.


def finetune(
    scorer: str, base: Path | None, texts: Sequence[str], levels: Sequence[int], rehearse: Sequence[str], output: Path
) -> None:
    """Write a model that `load_scorer(scorer, output)` opens, of the base's format. It holds no word of the texts.

    `scorer` is "neural" or "lstm" and `base` its model's folder, or None for the shipped one. Against forgetting, the
    base's answers are rehearsed on `rehearse` and on the project's own sentences. `output` must be new or empty.
    """
    if not texts or len(texts) != len(levels) or not set(levels) <= {-2, -1, 0, 1, 2}:
        raise ValueError("Fine-tuning needs at least one text, and a level from -2 to 2 for each.")
    if output.exists() and any(output.iterdir()):
        raise ValueError(f"{output} is not empty.")
    old = load_scorer(scorer, base)
    if not isinstance(old, neural.NeuralScorer):
        raise ValueError(f"Only neural and lstm can be fine-tuned here, not {scorer}.")

    new = _new_examples(old, texts, levels)
    taught = {tuple(example.tokens) for example in new}
    familiar = [tokens for tokens in _familiar_passages(old, rehearse) if tuple(tokens) not in taught]
    examples = new * math.ceil(_FEWEST_SHOWINGS / len(new)) + _own_answers(old, familiar)

    keras.utils.set_random_seed(0)
    vocabulary, network = old.vocabulary, load_network(old.folder, old.manifest)
    words = WordVectors.from_table(old.table[:, : -vocabulary.cue_count] / np.float32(neural.STEPS))
    fit(network, words, vocabulary, examples, epochs=3, rate=1e-4, word_rate=0.08, dropout=Dropout(), batch_size=64)

    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        aside = Path(scratch) / "model"
        manifest = old.manifest | {"fine_tuned_on": old.manifest.get("fine_tuned_on", 0) + len(new)}
        samples = [example.tokens for example in examples[:: len(examples) // 2000 + 1]]
        save(aside, network, vocabulary, eight_bit_table(vocabulary, words.table()), manifest, samples)
        aside.replace(output)


def _new_examples(old: neural.NeuralScorer, texts: Sequence[str], levels: Sequence[int]) -> list[Example]:
    examples = []
    for views, level in zip(shown(texts, old), levels, strict=True):
        target = level_target(level)
        if len(views.coins) == 1:  # Series use the score toward the coin.
            target = target + label_target(LABELS[np.sign(level) + 1], TOWARD_COIN) / 2
        examples.append(Example(views.whole, target))
    return examples


def _familiar_passages(old: neural.NeuralScorer, rehearse: Sequence[str]) -> list[list[str]]:
    written = [row["text"] for row in written_rows() if row["language"] in old.languages]
    texts = [*rehearse, *random.Random(0).sample(written, min(_WRITTEN, len(written)))]
    texts += [text for text, _ in generated.sentences(_GENERATED)]
    passages = []
    for views in shown(texts, old):
        passages += [part.tokens for part in articles.split(Passage("", views.whole), old.max_tokens)[:2]]
        passages += list(views.coins.values())[1:2]
    return passages


def _own_answers(old: neural.NeuralScorer, passages: list[list[str]]) -> list[Example]:
    logits = old.logits(as_passages(passages))
    targets = soft_targets(neural.chances(logits[:, neural.LEVELS]), expit(logits[:, neural.SPAM]))
    if old.reads_targets:
        targets[:, TOWARD_COIN] = classes_of(neural.chances(logits[:, neural.TARGET_LEVELS])) / 2
        targets[:, EVENT] = neural.chances(logits[:, neural.EVENT])
    return list(map(Example, passages, targets))
