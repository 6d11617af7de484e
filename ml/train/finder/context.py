"""Learns where a coin's name fits in a sentence. It needs no labels, since most names are unmistakable."""

import numpy as np

from ml.text.batches import tokenise
from ml.text.coins import default_coins
from ml.text.finder.features import Evidence
from ml.text.finder.model import Model, slots
from ml.text.finder.shapes import Shape
from ml.text.finder.terms import Terms
from ml.train.finder.examples import Examples
from ml.train.finder.logistic import fit, matrix_of

_POSTS = 120_000
_MOST_OF_A_TERM = 8000  # Or the model would learn where "bitcoin" fits.
_MOST_OF_A_WORD = 150  # Or it would learn where "the" does.


def fit_context(examples: Examples, model: Model) -> np.ndarray:
    chance = np.random.default_rng(0)
    posts = [row["text"][:400] for row in examples.crypto if row["kind"] != "news"]
    texts = [row["text"][:400] for row in examples.crypto if row["kind"] == "news"]
    texts += [posts[i] for i in chance.permutation(len(posts))[:_POSTS]]
    texts += [row.text for row in examples.labelled if row.group not in ("en", "forty", "words")]
    evidence = Evidence(tokenise(texts), Terms(default_coins(), model), model)
    tokens, candidates = evidence.tokens, evidence.candidates

    coins = candidates.where(candidates.is_likely)
    coins = coins.where(_thinned(coins.key, _MOST_OF_A_TERM, chance))
    is_word = tokens.shape >= Shape.LOWER
    is_word[candidates.where(candidates.is_likely | (candidates.coin >= 0)).positions()] = False
    words = np.flatnonzero(is_word)
    words = words[_thinned(tokens.word[words], _MOST_OF_A_WORD, chance)]
    words = np.sort(chance.permutation(words)[: 3 * len(coins)])

    features = evidence.context_features(np.append(coins.start, words), np.append(coins.end, words + 1))
    labels = np.arange(len(coins) + len(words)) < len(coins)
    return fit(matrix_of(slots(features)), labels, np.ones(len(labels)), c=0.15, least=4)


def _thinned(keys: np.ndarray, most: int, chance: np.random.Generator) -> np.ndarray:
    """Chooses about `most` of each key's items."""
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return chance.random(len(keys)) * counts[inverse] < most
