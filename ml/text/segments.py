"""Joins the characters of Chinese, Japanese and Korean into words."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

from ml.text.tokens import is_cjk

LONGEST_WORD = 10
_UNKNOWN_CHARACTER = 16.0  # Costs more than the rarest word.


class Segmenter:
    """Finds the likeliest way to cut a run of characters, taking a word's chance from its rank (Zipf's law)."""

    def __init__(self, words: Sequence[str]) -> None:
        """`words` come commonest first. Those of other scripts are ignored."""
        own = [word for word in words if not word.isascii() and is_cjk(word[0])]
        self._costs = {word: math.log(10 * (rank + 30)) for rank, word in enumerate(own)}

    def split(self, run: str) -> list[str]:
        # For each length of the run's beginning: the cost of its best cut, and where that cut's last word starts.
        costs, starts = [0.0], [0]
        for end in range(1, len(run) + 1):
            best, best_start = costs[end - 1] + _UNKNOWN_CHARACTER, end - 1
            for start in range(max(end - LONGEST_WORD, 0), end):
                cost = self._costs.get(run[start:end])
                if cost is not None and costs[start] + cost < best:
                    best, best_start = costs[start] + cost, start
            costs.append(best)
            starts.append(best_start)
        words, end = [], len(run)
        while end:
            words.append(run[starts[end] : end])
            end = starts[end]
        return words[::-1]

    def join(self, tokens: Sequence[str]) -> Iterator[tuple[str, int]]:
        """Each word, and how many of the tokens it takes."""
        for in_cjk, run in groupby(tokens, is_cjk):
            if in_cjk:
                yield from ((word, len(word)) for word in self.split("".join(run)))
            else:
                yield from ((token, 1) for token in run)
