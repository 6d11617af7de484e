"""What pretrained encoders know of single words. Needs the `teacher` extra (PyTorch and transformers).

They are far too slow to serve, but they put a word near its synonyms and translations.
"""

import unicodedata
from collections.abc import Sequence
from itertools import groupby

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
_AT_ONCE = 256


def pieces() -> list[str]:
    """The multilingual encoder's words and parts of words, commonest first. `▁` marks the start of a word."""
    numbers = AutoTokenizer.from_pretrained(MULTILINGUAL).get_vocab()
    return sorted(numbers, key=numbers.__getitem__)


def multilingual_vectors(words: Sequence[str]) -> np.ndarray:
    """The encoder's vector for each word as a text of its own."""
    torch.set_num_threads(1)
    encoder = AutoModel.from_pretrained(MULTILINGUAL).eval()
    ids = AutoTokenizer.from_pretrained(MULTILINGUAL)(list(map(_spelling, words)))["input_ids"]
    vectors = np.zeros((len(words), encoder.config.hidden_size), np.float16)
    by_length = sorted(range(len(words)), key=lambda i: len(ids[i]))
    with torch.inference_mode():
        for _, group in groupby(by_length, key=lambda i: len(ids[i])):
            members = list(group)
            for start in range(0, len(members), _AT_ONCE):
                batch = members[start : start + _AT_ONCE]
                vectors[batch] = encoder(torch.tensor([ids[i] for i in batch])).last_hidden_state.mean(1).numpy()
    return vectors


def english_vectors(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The mean of each word's pieces in the English encoder's input table, and how many pieces it has."""
    table = AutoModel.from_pretrained(ENGLISH).embeddings.word_embeddings.weight.detach().numpy()
    ids = AutoTokenizer.from_pretrained(ENGLISH)(list(map(_spelling, words)), add_special_tokens=False)["input_ids"]
    ids = [row or [0] for row in ids]
    return np.stack([table[row].mean(0) for row in ids]), np.array(list(map(len, ids)))


def _spelling(word: str) -> str:
    """An emoji goes by its name."""
    return unicodedata.name(word).lower() if len(word) == 1 and unicodedata.category(word) == "So" else word
