"""Scoring texts from the scores of their terms."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

HEADLINE = 25
"""Words. A longer text needs more of a concept's terms for the same score."""
MATCH = 0.4
"""A text whose score is at least this far from zero is about the concept."""


class Scorer:
    def __init__(self, scores: Mapping[str, float]) -> None:
        self._scores = scores
        lengths: defaultdict[str, set[int]] = defaultdict(set)
        for term in scores:
            lengths[term.partition(" ")[0]].add(term.count(" ") + 1)
        self._lengths = {first: sorted(found, reverse=True) for first, found in lengths.items()}

    def terms(self, words: Sequence[str]) -> dict[str, float]:
        """The scored terms among these words, each once. A word inside a matched phrase counts only as the phrase."""
        found: dict[str, float] = {}
        done = 0
        for at in [at for at, word in enumerate(words) if word in self._lengths]:
            for length in self._lengths[words[at]]:
                if done < at + length <= len(words) and (term := " ".join(words[at : at + length])) in self._scores:
                    found[term], done = self._scores[term], at + length
                    break
        return found

    def score(self, words: Sequence[str]) -> float:
        """In (-1, 1). One filed word gives a headline 0.76, and two 0.96.

        A text that is no match scores 0, or many faint likenesses would add up to a peak with nothing behind it.
        """
        if self._lengths.keys().isdisjoint(words):
            return 0.0
        score = math.tanh(sum(self.terms(words).values()) / math.sqrt(max(len(words) / HEADLINE, 1)))
        return score if abs(score) >= MATCH else 0.0
