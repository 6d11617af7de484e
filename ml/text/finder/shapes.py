"""What the finder knows of a token without its context: a hash of the word, and how it is written."""

import re
from collections.abc import Iterable
from enum import IntEnum
from zlib import crc32

import numpy as np
from xxhash import xxh3_64_intdigest

from ml.text.batches import TokenBatch
from ml.text.caches import WordCache
from ml.text.tokens import is_cjk


class Shape(IntEnum):
    EDGE = 0  # Before the first token of a text, or after the last
    OTHER = 1  # A mark, an emoji, a link or a user
    NUMBER = 2
    LOWER = 3
    TITLE = 4
    CAPITALS = 5
    MIXED = 6  # stETH, PayPal
    CASHTAG = 7
    HASHTAG = 8
    HANGUL = 9
    KATAKANA = 10
    HAN = 11  # And hiragana


SHAPES = 16

_AMOUNT = re.compile(r"\d+([kmbtxhds]|[bmt]n|st|nd|rd|th)?", re.IGNORECASE)  # But not 1INCH or 2Z


def hashes_of(words: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(xxh3_64_intdigest, map(str.encode, words)), np.uint64).view(np.int64)


class Tokens:
    """Arrays over the positions of a batch. Each has one more item, `edge`, which stands for what is outside a text."""

    def __init__(self, batch: TokenBatch) -> None:
        self.batch, self.edge = batch, len(batch.ids)
        self.word_by_id = hashes_of(batch.words)
        self.word = np.append(self.word_by_id[batch.ids], 0)
        self._form = np.append(batch.map_forms(_forms.__getitem__, np.int32), 0)
        self.shape = self._form & 15
        self.joined = np.append(~batch.after_space, False)

    def length(self, positions: np.ndarray) -> np.ndarray:
        """Letters, up to 7. It is 0 for a word that is not ASCII, or starts with a digit."""
        return self._form[positions] >> 4 & 7

    def ending(self, positions: np.ndarray) -> np.ndarray:
        """A hash of the last three letters."""
        return self._form[positions] >> 7

    def near(self, positions: np.ndarray, distance: int) -> np.ndarray:
        """The positions so far away in the same text, or else `edge`."""
        moved, text = positions + distance, self.batch.text_of[positions]
        inside = moved >= self.batch.starts[text] if distance < 0 else moved < self.batch.starts[text + 1]
        return np.where(inside, moved, self.edge)


def _describe(form: str) -> int:
    """Shape, length and ending in one number."""
    word = form.lstrip("$#").removesuffix(".X").removesuffix(".x")
    length = min(len(word), 7) if word.isascii() and word[:1].isalpha() else 0
    ending = crc32(word[-3:].lower().encode(errors="replace")) & 0xFFFF
    return ending << 7 | length << 4 | _shape(form, word)


_forms = WordCache(_describe)


def _shape(form: str, word: str) -> Shape:
    if is_cjk(word):
        return Shape.HANGUL if word >= "가" else Shape.KATAKANA if "ァ" <= word <= "ー" else Shape.HAN
    if word[:1].isdigit() and (not word.isalnum() or _AMOUNT.fullmatch(word)):
        return Shape.NUMBER
    if not word[:1].isalnum() or "/" in word:
        return Shape.OTHER
    if form[0] in "$#":
        return Shape.CASHTAG if form[0] == "$" else Shape.HASHTAG
    if word.isupper():
        return Shape.CAPITALS
    return Shape.LOWER if word == word.lower() else Shape.TITLE if word[1:].islower() else Shape.MIXED
