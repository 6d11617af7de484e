"""Lets admins' overrides steer any scorer without retraining it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ml.text.lexicon import NEGATED, Override
from ml.text.negation import is_negated_in
from ml.text.phrases import Phrases
from ml.text.scorers import HIDDEN, scores_of
from ml.text.tokens import words

# A valence of this size moves 63% of the way to its side; 2 or more decides a neutral text.
_SCALE = 2.4


class Overridden(str):
    """A hidden token that remembers the valence of the term it starts."""

    valence: float

    def __new__(cls, valence: float) -> "Overridden":
        token = super().__new__(cls, HIDDEN)
        token.valence = valence
        return token


class Match(NamedTuple):
    start: int
    end: int
    valence: float
    push: float  # The valence after negation.


class OverrideFinder:
    def __init__(self, overrides: Sequence[Override]) -> None:
        by_term = defaultdict(list)
        for override in sorted(overrides, key=lambda item: (item.coin is None, item.kind is None)):
            if term := " ".join(words(override.term)):
                by_term[term].append(override)
        self._by_term = by_term
        self._scopes: dict[tuple[str | None, str | None], Phrases[float]] = {}
        self._coins = {override.coin.upper() for override in overrides if override.coin}
        self._kinds = {override.kind for override in overrides}
        self.first_words = frozenset(term.split(" ")[0] for term in by_term)

    def find(self, tokens: list[str], *, coin: str | None, kind: str | None, language: str | None) -> list[Match]:
        # Coins and kinds that no override names share one scope.
        symbol = coin.upper() if coin else None
        scope = (symbol if symbol in self._coins else None, kind if kind in self._kinds else None)
        if scope not in self._scopes:
            self._scopes[scope] = self._phrases(*scope)
        return [
            Match(start, end, valence, valence * NEGATED if is_negated_in(language, tokens, start, end) else valence)
            for start, end, valence in self._scopes[scope].find(tokens)
        ]

    def _phrases(self, coin: str | None, kind: str | None) -> Phrases[float]:
        """For each term, the narrowest override that applies."""
        valences = {
            term: override.valence
            for term, overrides in self._by_term.items()
            for override in reversed(overrides)
            if (not override.coin or override.coin.upper() == coin) and (not override.kind or override.kind == kind)
        }
        return Phrases(valences, across_commas=True)


def hide(tokens: list[str], matches: Sequence[Match]) -> list[str]:
    hidden = tokens.copy()
    for start, end, valence, _ in matches:
        hidden[start:end] = [Overridden(valence), *[HIDDEN] * (end - start - 1)]
    return hidden


def steer(kept: np.ndarray, hidden: np.ndarray, pushes: np.ndarray) -> np.ndarray:
    """Push each text's chances toward its overrides' side.

    `kept` is the scorer's reading with the terms in view and `hidden` without them. The push starts from whichever lies
    further its way: so it never moves a text backwards, and can overturn a meaning that the scorer has learnt.
    """
    ahead = (scores_of(hidden) - scores_of(kept)) * pushes >= 0
    levels = np.where(ahead[:, None], hidden, kept)
    down = pushes < 0
    levels[down] = levels[down, ::-1]
    share = 1 - np.exp(-np.abs(pushes) / _SCALE)
    opposed, jump = levels[:, 0] + levels[:, 1], share**2 / 2
    won = levels[:, 2] * share + opposed * jump
    strong = (won + levels[:, 3]) * np.clip((np.abs(pushes) - 2) / 2.5, 0, 0.8)
    moved = levels * (1 - share[:, None])
    moved[:, 2] += opposed * (share - jump)
    moved[:, 3] = levels[:, 3] + won - strong
    moved[:, 4] = levels[:, 4] + strong
    moved[down] = moved[down, ::-1]
    return moved
