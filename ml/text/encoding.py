"""Turns tokens into what the networks read. Training and serving share it."""

import re
import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from ml.text.batches import PassageBatch, starts_of
from ml.text.caches import WordCache
from ml.text.clauses import APART
from ml.text.lexicon import CONTRASTS, NEGATIONS
from ml.text.scorers import COIN, HIDDEN, OTHER_COIN
from ml.text.segments import Segmenter
from ml.text.tokens import STOPS, fold, is_cjk, word_set

SPECIAL = ("<pad>", HIDDEN, COIN, OTHER_COIN)
PAD, UNKNOWN, TARGET, OTHER = range(len(SPECIAL))
# Unknown words are hashed to rows after the vocabulary's. They all start as the unknown word, and fine-tuning can then
# teach new slang without storing it.
SPARE_ROWS = 8192

_NUMBER = re.compile(r"(\d[\d,]*)(\.[\d.,]*)?(\D{0,2})")
_STRETCHED = re.compile(r"(.)\1{2,}")
_NEGATION, _CONTRAST, _BREAK = 1, 2, 3
_CLAUSE_ENDS = STOPS | {",", ";", ":"}
_CJK_CHARACTER = -1  # Stands for a row until the characters are joined into words.

# Only negations that come before what they deny. The network learns the others, such as ない and değil, as words.
_FOREIGN_NEGATIONS = word_set("não nunca jamás nem ni sin sem не нет без никогда 不 未 没 没有 不会 并未 尚未 无法")
_FOREIGN_CONTRASTS = word_set("pero porém но однако ama ancak fakat 但 但是 然而 しかし 하지만 지만")
_FOREIGN_APART = word_set("mientras enquanto тогда пока iken 而 一方 반면")


def shape(token: str) -> str:
    """Numbers keep only their size and unit, so that no price level of the past reads as good or bad."""
    if token != "0" and (match := _NUMBER.fullmatch(token)):
        digits = min(len(match[1].replace(",", "")), 7)
        return "9" * digits + ("." if match[2] else "") + match[3]
    return token


class Vocabulary:
    """Gives every token a row: its own, that of a close spelling, or a spare one. Models of format 1 use this one."""

    cue_count = 4
    # A text is padded to a length that its own length alone decides, so that its batch cannot change its result.
    # Each is even, since the network folds a text in two.
    lengths = np.array([*range(4, 32, 4), *range(32, 81, 8)])

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self.rows = WordCache(self._row)
        self._own_rows = dict(zip(self.words, range(len(self.words)), strict=True))
        self._roles = np.zeros(len(words) + SPARE_ROWS, np.int8)
        for role, group in self._words_by_role().items():
            self._roles[[self._own_rows[word] for word in group if word in self._own_rows]] = role

    @cached_property
    def segmenter(self) -> Segmenter:
        return Segmenter(self.words)

    def encode(self, passages: PassageBatch) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each padded length, which passages have it and their rows (passages, length). Overlong ones are cut."""
        rows, starts = self.flat_rows(passages)
        rows = np.append(rows, np.int32(PAD))
        sizes = np.diff(starts)
        groups = np.searchsorted(self.lengths[:-1], sizes)
        for group in np.flatnonzero(np.bincount(groups)):
            members = np.flatnonzero(groups == group)
            places = np.arange(self.lengths[group])
            positions = np.where(places < sizes[members, None], starts[members, None] + places, -1)
            yield members, rows[positions]

    def flat_rows(self, passages: PassageBatch) -> tuple[np.ndarray, np.ndarray]:
        """The rows of all the passages end to end, and where each passage starts."""
        rows = np.fromiter(map(self.rows.__getitem__, passages.words), np.int32, len(passages.words))
        return rows[passages.ids], passages.starts

    def is_structural(self, rows: np.ndarray) -> np.ndarray:
        """Negations, contrasts and the ends of clauses."""
        return self._roles[rows] > 0

    def cues(self, rows: np.ndarray) -> list[np.ndarray]:
        """What a short window cannot see, as flags for each word: a negation earlier in the clause, a "but" before,
        a "but" to come, and being in the first clause."""
        roles = self._roles[rows]
        last_break = _last_place(roles >= _CONTRAST)
        last_contrast = _last_place(roles == _CONTRAST)
        return [
            _last_place(roles == _NEGATION) > last_break,
            last_contrast > 0,
            last_contrast < last_contrast[:, -1:],
            last_break == 0,
        ]

    def _words_by_role(self) -> dict[int, frozenset[str]]:
        return {_NEGATION: NEGATIONS, _BREAK: _CLAUSE_ENDS, _CONTRAST: CONTRASTS}

    def _row(self, token: str) -> int:
        for spelling in self._spellings(token):
            if spelling in self._own_rows:
                return self._own_rows[spelling]
        return len(self.words) + zlib.crc32(token.encode()) % SPARE_ROWS

    def _spellings(self, token: str) -> Iterator[str]:
        yield shape(token)
        if _STRETCHED.search(token):
            yield _STRETCHED.sub(r"\1\1", token)  # moooon
            yield _STRETCHED.sub(r"\1", token)  # dumppp
        for size in range(min(len(token) - 1, 16), self._shortest_stem(token) - 1, -1):
            yield token[:size]

    def _shortest_stem(self, token: str) -> int:
        return max(len(token) - 3, 5)


class MultilingualVocabulary(Vocabulary):
    """For models of format 2. Its words have no accents, it joins CJK characters into words, and its cues also say
    where each word stands from the coin being judged."""

    cue_count = 8
    lengths = np.array([*range(4, 24, 2), 24, 28, *range(32, 81, 8)])

    def flat_rows(self, passages: PassageBatch) -> tuple[np.ndarray, np.ndarray]:
        rows, starts = super().flat_rows(passages)
        is_first = np.zeros(len(rows) + 1, bool)
        is_first[starts] = True
        continues = np.zeros(len(rows), bool)
        continues[1:] = (rows[1:] == rows[:-1]) & ~is_first[1:-1]

        # A coin or a hidden term is one word, however many tokens it has.
        kept = ~continues | (rows > OTHER)
        in_cjk = rows == _CJK_CHARACTER
        run_starts = np.flatnonzero(in_cjk & ~continues)
        run_ends = np.flatnonzero(in_cjk & ~np.append(continues[1:], False)) + 1
        for start, end in zip(run_starts.tolist(), run_ends.tolist(), strict=True):
            run = "".join([passages.words[i] for i in passages.ids[start:end].tolist()])
            for word in self.segmenter.split(run):
                rows[start] = super()._row(word)
                kept[start] = True
                start += len(word)
        return rows[kept], starts_of(kept)[starts]

    def cues(self, rows: np.ndarray) -> list[np.ndarray]:
        """Also: the target came before, the last coin named was the target, or was another, and the target is later in
        this clause."""
        is_target = rows == TARGET
        last_target, last_other = _last_place(is_target), _last_place(rows == OTHER)
        is_break = self._roles[rows] >= _CONTRAST
        target_follows = _last_place(is_target[:, ::-1]) > _last_place(is_break[:, ::-1])
        return [
            *super().cues(rows),
            last_target > 0,
            last_target > last_other,
            last_other > last_target,
            target_follows[:, ::-1],
        ]

    def _words_by_role(self) -> dict[int, frozenset[str]]:
        return {
            _NEGATION: NEGATIONS | set(map(fold, _FOREIGN_NEGATIONS)),
            _BREAK: _CLAUSE_ENDS | APART | _FOREIGN_APART,
            _CONTRAST: CONTRASTS | set(map(fold, _FOREIGN_CONTRASTS)),
        }

    def _row(self, token: str) -> int:
        row = self._own_rows.get(token)
        if row is not None and token.isascii():
            return row
        return _CJK_CHARACTER if is_cjk(token) else super()._row(fold(token))

    def _shortest_stem(self, token: str) -> int:
        """Russian and Turkish endings are long."""
        return max((len(token) + 1) // 2, 5)


def _last_place(flags: np.ndarray) -> np.ndarray:
    """For each word, the place of the last flagged word up to it, counting from 1; or 0."""
    return np.maximum.accumulate(flags * np.arange(1, flags.shape[1] + 1, dtype=np.int8), axis=1)
