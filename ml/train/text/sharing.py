"""Which words learn together.

In training a word's vector is a weighted sum of parts: one of its own, some that it shares with words spelt like it,
and the whole vectors of its English translations. So a label on "plunges" also teaches 暴跌 and "обвалился".
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ml.text.content import STOP_WORDS
from ml.text.tokens import fold, is_cjk, words
from ml.train.text.vocabulary import Words

_STEM = 5  # Letters
_SPELLING_WEIGHT, _RELATIVE_WEIGHT = 0.6, 0.7


def spelling_parts(vocabulary: Sequence[str]) -> sparse.csr_array:
    """(words, parts): each word's own part, then those of its beginning and its end."""
    columns: dict[str, int] = {}
    cells = [(row, row, 1.0) for row in range(len(vocabulary))]
    for row, word in enumerate(vocabulary):
        for key in _spelling_keys(word):
            cells.append((row, len(vocabulary) + columns.setdefault(key, len(columns)), _SPELLING_WEIGHT))
    return _matrix(cells, (len(vocabulary), len(vocabulary) + len(columns)))


def translations(chosen: Words, glossary: Sequence[tuple[str, str, str]]) -> sparse.csr_array:
    """(words, words): the English words of each foreign one, or of the glossary's term nearest to it in spelling."""
    vocabulary = chosen.vocabulary
    english_rows: dict[str, list[int]] = defaultdict(list)
    for english, _, term in glossary:
        parts = words(term)
        if len(parts) == 1 or all(map(is_cjk, parts)):
            rows = [vocabulary.rows[word] for word in words(english)]
            english_rows[fold("".join(parts))] += [row for row in rows if 0 <= row < chosen.english]
    by_beginning: dict[str, list[int]] = defaultdict(list)
    for term, rows in english_rows.items():
        for size in range(_STEM, len(term) + 1):
            by_beginning[term[:size]] += rows

    cells = []
    for row, word in enumerate(vocabulary.words):
        if word in chosen.foreign:
            own = english_rows.get(word)
            rows = own or _of_relatives(word, english_rows, by_beginning)
            weight = 1.0 if own else _RELATIVE_WEIGHT
            cells += [(row, other, weight / len(rows)) for other in rows if other != row]
    return _matrix(cells, (len(vocabulary.words),) * 2)


def _of_relatives(word: str, by_term: dict[str, list[int]], by_beginning: dict[str, list[int]]) -> list[int]:
    """The translations of the terms inside a CJK word, or of those that begin as an inflected word does."""
    if is_cjk(word[0]):
        for size in range(len(word) - 1, 1, -1):
            inside = [word[start : start + size] for start in range(len(word) - size + 1)]
            if rows := [row for term in inside for row in by_term.get(term, ())]:
                return rows
        return []
    for size in range(len(word), max(_STEM, len(word) // 2 + 1) - 1, -1):
        if word[:size] in by_beginning:
            return by_beginning[word[:size]]
    return []


def _spelling_keys(word: str) -> list[str]:
    if is_cjk(word[0]):
        pairs = [word[:2], word[-2:]] if len(word) > 1 else []
        return list(dict.fromkeys([*word[:4], *pairs]))
    if not word.isalpha() or word in STOP_WORDS or len(word) < 4:
        return []
    return [f"{word[:4]}-", f"{word[: _STEM + 1]}--"] + ([f"-{word[-4:]}"] if len(word) > 6 else [])


def _matrix(cells: list[tuple[int, int, float]], shape: tuple[int, int]) -> sparse.csr_array:
    rows, columns, weights = np.array(cells).reshape(-1, 3).T
    return sparse.csr_array((weights.astype(np.float32), (rows.astype(int), columns.astype(int))), shape=shape)
