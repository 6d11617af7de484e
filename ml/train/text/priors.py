"""What is known of each word before training: its meaning to other models, its company and its valence."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from ml.text.encoding import SPECIAL
from ml.text.lexicon import base_lexicon
from ml.train.text.teachers import english_networks
from ml.train.text.vocabulary import Words

_CONTEXTS = 8000


def corpus_priors(chosen: Words, english: Sequence[list[str]]) -> np.ndarray:
    valence = np.array([base_lexicon().get(word, 0) / 2 for word in chosen.vocabulary.words[: chosen.english]])
    return _for_english(chosen, np.column_stack([3 * _company(chosen, english), valence.clip(0), valence.clip(max=0)]))


def teachers_priors(chosen: Words) -> np.ndarray:
    """Each word's vectors in the English networks."""
    tables = []
    for scorer in english_networks():
        rows = [scorer.vocabulary.rows[word] for word in chosen.spellings[: chosen.english]]
        tables.append(scorer.table[rows].astype(np.float32))
    return _for_english(chosen, 9 * _main_axes(np.column_stack(tables), 160))


def pretrained_priors(chosen: Words, english: np.ndarray, multilingual: np.ndarray) -> np.ndarray:
    multilingual[: len(SPECIAL)] = 0
    return np.column_stack([_for_english(chosen, 4 * english), 4 * multilingual])


def pretrained_pieces() -> list[str]:
    from ml.train.text import pretrained

    return pretrained.pieces()


def pretrained_vectors(english_words: list[str], words: list[str], work: Path) -> tuple[np.ndarray, np.ndarray]:
    from ml.train.text import pretrained

    vectors, pieces = pretrained.english_vectors(english_words)
    # A word in many pieces is one that the encoder does not really know.
    english = normalize(_main_axes(normalize(vectors), 128)) / np.sqrt(pieces)[:, None]
    return english, _main_axes(_multilingual_vectors(words, work).astype(np.float32), 128)


def _multilingual_vectors(words: list[str], work: Path) -> np.ndarray:
    """The slowest step, so its results are kept word by word for later runs."""
    from ml.train.text import pretrained

    path, known = work / "word-vectors.npz", {}
    if path.exists():
        with np.load(path) as stored:
            known = dict(zip(stored["words"].tolist(), stored["vectors"], strict=True))
    if missing := [word for word in words if word not in known]:
        known.update(zip(missing, pretrained.multilingual_vectors(missing), strict=True))
        aside = path.with_name("partial.npz")
        np.savez(aside, words=list(known), vectors=np.stack(list(known.values())))
        aside.replace(path)
    return np.stack([known[word] for word in words])


def _for_english(chosen: Words, priors: np.ndarray) -> np.ndarray:
    """A row for every word, with zeros for foreign and special ones."""
    words = chosen.vocabulary.words
    padded = np.zeros((len(words), priors.shape[1]), np.float32)
    padded[len(SPECIAL) : len(priors)] = priors[len(SPECIAL) :]
    padded[[word in chosen.foreign for word in words]] = 0
    return padded


def _main_axes(vectors: np.ndarray, count: int) -> np.ndarray:
    """The directions that vary most, half whitened, with a mean squared length of 1."""
    centred = vectors - vectors.mean(0)
    variance, axes = np.linalg.eigh(centred.T @ centred)
    reduced = centred @ axes[:, -count:] / variance[-count:] ** 0.25
    return reduced / np.sqrt((reduced**2).sum(1).mean())


def _company(chosen: Words, texts: Sequence[list[str]]) -> np.ndarray:
    """Positive pointwise mutual information with the words up to three places away, factorised."""
    size, row_of = chosen.english, chosen.vocabulary.rows
    rows = np.fromiter((row_of[token] for text in texts for token in (*text, *["<pad>"] * 3)), np.int32)
    counts = sparse.csr_array((size, _CONTEXTS), dtype=np.float32)
    for gap in (1, 2, 3):
        for word, context in ((rows[gap:], rows[:-gap]), (rows[:-gap], rows[gap:])):
            kept = (word > 0) & (word < size) & (context > 0) & (context < _CONTEXTS)
            weights = np.full(kept.sum(), 1 / gap, np.float32)
            counts += sparse.csr_array((weights, (word[kept], context[kept])), shape=counts.shape)
    by_word, by_context, cells = counts.sum(1), counts.sum(0) ** 0.75, counts.tocoo()
    cells.data = np.log(cells.data * by_context.sum() / by_word[cells.row] / by_context[cells.col]).clip(min=0)
    cells.eliminate_zeros()
    left, strength, _ = randomized_svd(cells.tocsr(), 96, n_iter=3, random_state=0)
    return normalize(left * np.sqrt(strength))
