"""Teaches a trained network new labels, using only what ships in the package."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import keras
import numpy as np

from ml.text import articles
from ml.text.neural import STEPS, NeuralScorer, read_words
from ml.text.scorers import Passage, load_scorer
from ml.train.text import generated
from ml.train.text.examples import Example, level_target, shown, soft_targets
from ml.train.text.network import WORD_WIDTH, WordVectors, fit
from ml.train.text.saving import eight_bit_table, load_network, save

_GENERATED = 2000
_FEWEST_SHOWINGS = 600  # A handful of labels is repeated, so that it is not lost among the rehearsed texts.


def finetune(
    scorer: str, base: Path | None, texts: Sequence[str], levels: Sequence[int], rehearse: Sequence[str], output: Path
) -> None:
    """Write a model that `load_scorer(scorer, output)` opens. It holds no word of the texts.

    `scorer` is "neural" or "lstm" and `base` its model's folder, or None for the shipped one. Against forgetting, the
    base's answers are rehearsed on `rehearse` and on generated sentences. `output` must be new or empty.
    """
    if not texts or len(texts) != len(levels) or not set(levels) <= {-2, -1, 0, 1, 2}:
        raise ValueError("Fine-tuning needs at least one text, and a level from -2 to 2 for each.")
    if output.exists() and any(output.iterdir()):
        raise ValueError(f"{output} is not empty.")
    old = load_scorer(scorer, base)
    if not isinstance(old, NeuralScorer):
        raise ValueError(f"Only neural and lstm can be fine-tuned here, not {scorer}.")

    new = [Example(shown(text), level_target(level)) for text, level in zip(texts, levels, strict=True)]
    taught = {tuple(example.tokens) for example in new}
    familiar = [
        part.tokens for text in rehearse for part in articles.split(Passage(text, shown(text)), old.max_tokens)[:2]
    ] + [example.tokens for example in generated.examples(_GENERATED)]
    familiar = [tokens for tokens in familiar if tuple(tokens) not in taught]
    answers = old.predict([Passage("", tokens) for tokens in familiar])
    examples = new * -(-_FEWEST_SHOWINGS // len(new)) + list(
        map(Example, familiar, soft_targets(answers.levels, answers.spam))
    )

    keras.utils.set_random_seed(0)
    vocabulary, table = read_words(old.folder, old.manifest)
    network, words = (
        load_network(old.folder, old.manifest),
        WordVectors(None, table[:, :WORD_WIDTH] / np.float32(STEPS)),
    )
    fit(network, words, vocabulary, examples, epochs=3, rate=1e-4, word_rate=0.08, batch_size=64)

    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        aside = Path(scratch) / "model"
        manifest = old.manifest | {"fine_tuned_on": old.manifest.get("fine_tuned_on", 0) + len(new)}
        samples = [example.tokens for example in examples[:: len(examples) // 2000 + 1]]
        save(aside, network, vocabulary, eight_bit_table(vocabulary, words.table()), manifest, samples)
        aside.replace(output)
