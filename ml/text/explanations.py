"""Finds the terms that drove a score, by hiding each in turn and seeing how far the score moves."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ml.text import articles
from ml.text.content import is_content
from ml.text.lexicon import NEGATIONS, base_phrases
from ml.text.mentions import Mention
from ml.text.overrides import Match
from ml.text.scorers import HIDDEN, Passage, Scorer, scores_of
from ml.text.tokens import is_cjk, spans
from ml.text.whole_words import word_sizes

MOST_TERMS = 12
_MOST_SENTENCES = 6  # Of a long text, only those that moved its score most are searched.
# Hiding a coin's name or "the" moves a network's score too, but explains nothing. These small words do.
_TURNING = NEGATIONS | {"up", "above", "below", "under", "over", "off"}


def explain(
    scorer: Scorer,
    passage: Passage,
    overrides: Sequence[tuple[Match, float]],
    coins: Sequence[Mention],
    is_target: bool = False,
) -> list[dict[str, Any]]:
    """Terms by falling weight. `overrides` are the matches hidden in the passage, each with its weight.

    With `is_target`, they explain the score toward the passage's marked coin.
    """
    text, tokens = passage
    where = spans(text)
    found = [(match.start, match.end, weight) for match, weight in overrides if weight]
    if tokens:
        own = _weigh(scorer, passage, where, {i for coin in coins for i in range(coin.start, coin.end)}, is_target)
        floor = max(0.02, 0.15 * max((abs(weight) for _, _, weight in own), default=0))
        found += [term for term in own if abs(term[2]) >= floor]
    found.sort(key=lambda term: -abs(term[2]))
    terms = []
    for first, last, weight in found[:MOST_TERMS]:
        start, end = where[first][0], where[last - 1][1]
        terms.append({"term": text[start:end], "start": start, "end": end, "weight": round(weight, 4)})
    return terms


def _weigh(
    scorer: Scorer, passage: Passage, where: list[tuple[int, int]], names: set[int], is_target: bool
) -> list[tuple[int, int, float]]:
    text, tokens = passage

    def without(start: int, end: int, first: int, last: int) -> Passage:
        rest = text[where[start][0] : where[first][0]] + " " + text[where[last - 1][1] : where[end - 1][1]]
        return Passage(rest, tokens[start:first] + [HIDDEN] * (last - first) + tokens[last:end])

    def predict(passages: list[Passage]) -> np.ndarray:
        found = scorer.predict(passages)
        return found.target_levels if is_target and found.target_levels is not None else found.levels

    parts = articles.split(passage, scorer.max_tokens)
    levels = np.asarray(predict(parts), float)
    shares, scores = articles.weights(levels), scores_of(levels)
    edges = np.cumsum([0, *(len(part.tokens) for part in parts)]).tolist()
    trials = [
        (n, edges[n] + first, edges[n] + last)
        for n in np.argsort(-np.abs(shares * scores), kind="stable")[:_MOST_SENTENCES].tolist()
        for first, last in _terms(parts[n].tokens)
        if not names.issuperset(range(edges[n] + first, edges[n] + last))
    ]
    if not trials:
        return []
    changed = predict([without(edges[n], edges[n + 1], first, last) for n, first, last in trials])
    part = [n for n, _, _ in trials]
    # Near -1 and 1 a score hardly moves, so the change is taken in log-odds and scaled back.
    odds = np.arctanh(0.99 * scores[part])
    scale = np.divide(scores[part], odds, out=np.ones(len(part)), where=odds != 0)
    weights = np.clip((odds - np.arctanh(0.99 * scores_of(changed))) * scale, -1, 1) * shares[part]
    return [(first, last, weight) for (_, first, last), weight in zip(trials, weights.tolist(), strict=True)]


def _terms(tokens: list[str]) -> list[tuple[int, int]]:
    """Lexicon phrases, runs of one token (🚀🚀🚀) and single words."""
    phrase_ends = {start: end for start, end, _ in base_phrases().find(tokens)}
    found, start, done = [], 0, 0
    for word, size in word_sizes(tokens):
        if start >= done:
            done = phrase_ends.get(start, start + size)
            while size == 1 and done < len(tokens) and tokens[done] == word and not is_cjk(word):
                done += 1
            if start in phrase_ends or word in _TURNING or is_content(word):
                found.append((start, done))
        start += size
    return found
