"""Reads texts of any length: long ones sentence by sentence, with the headline counting most."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ml.text.scorers import Passage, Prediction, Scorer
from ml.text.tokens import NEWLINE, STOPS, join, written

_HEADLINE_SHARE = 0.4
_SHORTEST = 5  # Tokens; less is joined to the next sentence.


def sentences(tokens: list[str], longest: int) -> list[tuple[int, int]]:
    """Start and end of each sentence, cut further where one is longer than `longest`."""
    found, start = [], 0
    for end in [i + 1 for i, token in enumerate(tokens[:-1]) if token in STOPS] + [len(tokens)]:
        is_title = start == 0 and end > 1 and tokens[end - 1] == NEWLINE
        if end - start >= _SHORTEST or end == len(tokens) or is_title:
            found += [(cut, min(cut + longest, end)) for cut in range(start, end, longest)]
            start = end
    return found


def split(passage: Passage, longest: int | None) -> list[Passage]:
    text, tokens = passage
    if longest is None or len(tokens) <= longest:
        return [passage]
    forms = written(text)
    if len(forms) != len(tokens):  # An excerpt, whose text was put together from tokens.
        forms = tokens
    return [Passage(join(forms[start:end]), tokens[start:end]) for start, end in sentences(tokens, longest)]


def weights(levels: np.ndarray) -> np.ndarray:
    """Each sentence's share: a weighted mean cannot saturate. Early sentences and those that take a side count more."""
    place = 1 / (1 + np.arange(len(levels)) / 10)
    place[0] = max(1, place[1:].sum() * _HEADLINE_SHARE / (1 - _HEADLINE_SHARE))
    # Most sentences of any text are neutral, and with equal shares they would drown the few that say something.
    shares = place * (1.05 - levels[:, 2]) ** 2
    return shares / shares.sum()


def predict(scorer: Scorer, passages: Sequence[Passage]) -> Prediction:
    """The scorer's prediction for passages of any length. A long one's event and target are its first sentence's."""
    if not passages:
        return Prediction(np.zeros((0, 5)), np.zeros(0), np.zeros(0, np.intp))
    # A long passage's first sentence takes its place, and the others go at the end.
    shown = list(passages)
    rows_of_long: dict[int, list[int]] = {}
    for i, passage in enumerate(passages):
        if scorer.max_tokens and len(passage.tokens) > scorer.max_tokens:
            shown[i], *rest = split(passage, scorer.max_tokens)
            rows_of_long[i] = [i, *range(len(shown), len(shown) + len(rest))]
            shown += rest
    found = scorer.predict(shown)
    levels = np.array(found.levels, float)
    spam = None if found.spam is None else np.array(found.spam, float)
    for i, rows in rows_of_long.items():
        levels[i] = (weights(levels[rows])[:, None] * levels[rows]).sum(0)
        if spam is not None:
            spam[i] = np.average(spam[rows], weights=[len(shown[row].tokens) for row in rows])
    columns: Any = (levels, spam, found.events, found.target_levels)
    return Prediction._make(None if column is None else column[: len(passages)] for column in columns)
