"""Remembers what a function says of each word."""

from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")

_MOST_WORDS, _LONGEST_WORD = 100_000, 24


class WordCache(dict[str, Value]):
    """`cache[word]` is `function(word)`. A hit runs no Python code, and is faster than `functools.lru_cache`'s."""

    def __init__(self, function: Callable[[str], Value]) -> None:
        self._function = function

    def __missing__(self, word: str) -> Value:
        value = self._function(word)
        if len(word) <= _LONGEST_WORD:
            if len(self) >= _MOST_WORDS:
                self.clear()
            self[str(word)] = value
        return value
