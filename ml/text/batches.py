"""The tokens of many texts as flat arrays, so that Python runs once for each distinct word and NumPy does the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ml.text.scorers import Passage
from ml.text.tokens import LONGEST_REMEMBERED, tokens_and_written

Chunk = tuple[tuple[str, ...], tuple[str, ...]]


@dataclass(frozen=True)
class TokenBatch:
    """Text `i` holds the tokens at positions `starts[i]` to `starts[i + 1]`.

    The token at a position is `words[ids[position]]`, and was written as `forms[ids[position]]`. The same word can have
    several ids ("BTC", "$btc", "BTC,"), and ids mean nothing outside their batch.
    """

    texts: Sequence[str]
    words: list[str]
    forms: list[str]
    ids: np.ndarray
    starts: np.ndarray
    after_space: np.ndarray  # For each position, whether a space or the start of the text comes before it.

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def text_of(self) -> np.ndarray:
        """The text that each position belongs to."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def map_words(self, function: Callable[[str], Any], dtype: DTypeLike) -> np.ndarray:
        """`function(token)` for each position. It is called once an id; a dict's `__getitem__` is the fastest kind."""
        return np.fromiter(map(function, self.words), dtype, len(self.words))[self.ids]

    def map_forms(self, function: Callable[[str], Any], dtype: DTypeLike) -> np.ndarray:
        """Like `map_words`, for the tokens with their case and their `$` or `#`."""
        return np.fromiter(map(function, self.forms), dtype, len(self.forms))[self.ids]

    def tokens(self, text: int) -> list[str]:
        """The same as `tokens(texts[text])`."""
        return [self.words[i] for i in self.ids[self.starts[text] : self.starts[text + 1]].tolist()]

    def token_lists(self) -> list[list[str]]:
        """The tokens of every text."""
        flat = np.array(self.words, object)[self.ids].tolist()
        edges = self.starts.tolist()
        return [flat[edges[i] : edges[i + 1]] for i in range(len(self))]


@dataclass(frozen=True)
class PassageBatch(Sequence[Passage]):
    """Passages laid out like a `TokenBatch`. The networks read the arrays; other scorers see a sequence."""

    texts: Sequence[str]
    words: list[str]
    ids: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, passages: Sequence[Passage]) -> "PassageBatch":
        if isinstance(passages, cls):
            return passages
        words = [token for passage in passages for token in passage.tokens]
        sizes = np.array([len(passage.tokens) for passage in passages], np.intp)
        return cls([passage.text for passage in passages], words, np.arange(len(words)), starts_of(sizes))

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            return [self[i] for i in range(len(self))[row]]
        row = range(len(self))[row]
        ids = self.ids[self.starts[row] : self.starts[row + 1]].tolist()
        return Passage(self.texts[row], [self.words[i] for i in ids])


class _ChunkCache(dict[bytes, Chunk]):
    """The tokens of the text between two spaces."""

    def __missing__(self, chunk: bytes) -> Chunk:
        found = tokens_and_written(chunk.decode(errors="surrogatepass"))
        if len(chunk) <= 2 * LONGEST_REMEMBERED:  # Cyrillic takes two bytes a letter.
            if len(self) >= 120_000:
                self.clear()
            self[chunk] = found
        return found


_chunks = _ChunkCache()


def tokenise(texts: Sequence[str]) -> TokenBatch:
    distinct, chunk_ids, chunk_starts = _split_at_spaces(texts)
    chunks = list(map(_chunks.__getitem__, distinct))
    words = [chunk[0] for chunk in chunks]
    forms = [chunk[1] for chunk in chunks]

    # The tokens of the distinct chunks are numbered one after another.
    token_counts = np.fromiter(map(len, words), np.intp, len(words))
    first_ids = token_counts.cumsum() - token_counts
    counts = token_counts[chunk_ids]
    ids = ranges(first_ids[chunk_ids], counts)
    positions = starts_of(counts)
    after_space = np.zeros(len(ids) + 1, bool)
    after_space[positions] = True
    return TokenBatch(
        texts=texts,
        words=list(chain.from_iterable(words)),
        forms=list(chain.from_iterable(forms)),
        ids=ids,
        starts=positions[chunk_starts],
        after_space=after_space[:-1],
    )


def starts_of(sizes: np.ndarray) -> np.ndarray:
    """Where each of some runs starts when they are laid end to end, and then where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.intp)
    np.cumsum(sizes, out=starts[1:])
    return starts


def ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Every `range(start, start + size)`, end to end."""
    offsets = starts_of(sizes)
    return np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])


def _split_at_spaces(texts: Sequence[str]) -> tuple[list[bytes], np.ndarray, np.ndarray]:
    """The distinct chunks, each chunk's number among them, and where each text's chunks start."""
    import pyarrow
    import pyarrow.compute

    # Arrays go in and out as buffers, because `pyarrow.array` and `to_numpy` import pandas where it is installed.
    encoded = [text.encode(errors="surrogatepass") for text in texts]
    offsets = starts_of(np.fromiter(map(len, encoded), np.intp, len(encoded)))
    buffers = [None, pyarrow.py_buffer(offsets), pyarrow.py_buffer(b"".join(encoded))]
    split = pyarrow.compute.split_pattern(pyarrow.Array.from_buffers(pyarrow.large_binary(), len(texts), buffers), " ")
    numbered = split.values.dictionary_encode()
    return numbered.dictionary.to_pylist(), _integers(numbered.indices), _integers(split.offsets)


def _integers(array: Any) -> np.ndarray:
    return np.frombuffer(array.buffers()[1] or b"", np.int32, len(array))
