"""The vocabulary, and what is known of each word before training: its meaning, company and valence."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from tokenizers import Tokenizer

from ml.text.encoding import SPECIAL, Vocabulary, shape
from ml.text.lexicon import base_lexicon

GENERAL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_FEWEST = 6  # Texts that a word must occur in
_CONTEXTS = 8000


def choose_vocabulary(texts: Sequence[list[str]]) -> Vocabulary:
    counts: Counter[str] = Counter()
    for token, count in Counter(token for text in texts for token in set(text)).items():
        counts[shape(token)] += count
    ranked = sorted(counts, key=lambda word: (-counts[word], word))
    common = [word for word in ranked if counts[word] >= _FEWEST and len(word) <= 24]
    listed = sorted({shape(word) for term in base_lexicon() for word in term.split(" ")})
    return Vocabulary(list(dict.fromkeys([*SPECIAL, *common, *listed])))


def word_priors(vocabulary: Vocabulary, texts: Sequence[list[str]], seen_by_teacher: np.ndarray) -> np.ndarray:
    """`seen_by_teacher` has the teacher's last hidden layer for each word alone."""
    valence = np.array([base_lexicon().get(word, 0) / 2 for word in vocabulary.words])
    parts = [6 * _general(vocabulary.words), 4 * _company(vocabulary, texts), valence.clip(min=0), valence.clip(max=0)]
    priors = np.column_stack([*parts, 5 * _main_axes(seen_by_teacher)]).astype(np.float32)
    priors[: len(SPECIAL)] = 0
    return priors


def _main_axes(vectors: np.ndarray) -> np.ndarray:
    """The 96 directions that vary most, half whitened, with a mean squared length of 1."""
    centred = vectors - vectors.mean(0)
    variance, axes = np.linalg.eigh(centred.T @ centred)
    reduced = centred @ axes[:, -96:] / variance[-96:] ** 0.25
    return reduced / np.sqrt((reduced**2).sum(1).mean())


def _general(words: list[str]) -> np.ndarray:
    """The mean of a word's pieces in MiniLM; an emoji goes by its name."""
    pieces = load_file(hf_hub_download(GENERAL_MODEL, "model.safetensors"))["embeddings.word_embeddings.weight"]
    tokenizer = Tokenizer.from_file(hf_hub_download(GENERAL_MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    names = [unicodedata.name(word, word) if len(word) == 1 and not word.isascii() else word for word in words]
    ids = [tokenizer.encode(name, add_special_tokens=False).ids or [0] for name in names]
    vectors = normalize(np.stack([pieces[row].mean(0) for row in ids]))
    vectors -= vectors.mean(0)
    axes = np.linalg.eigh(vectors.T @ vectors)[1][:, -160:]
    # A word in many pieces is one that the model does not really know.
    return normalize(vectors @ axes) / np.sqrt([[len(row)] for row in ids])


def _company(vocabulary: Vocabulary, texts: Sequence[list[str]]) -> np.ndarray:
    """Positive pointwise mutual information with the words up to three places away, factorised."""
    size = len(vocabulary.words)
    rows = np.fromiter((vocabulary.rows[token] for text in texts for token in (*text, *["<pad>"] * 3)), np.int32)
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
