"""Builds what a scorer is shown: a whole text, or the part of it about one coin."""

from collections.abc import Sequence
from typing import NamedTuple

from ml.text.clauses import APART, Span, focus, lists
from ml.text.mentions import Mention
from ml.text.scorers import COIN, OTHER_COIN, Passage
from ml.text.tokens import join, written

_SHORT = 80  # Tokens; a longer text about one coin is about that coin throughout.


class Excerpt(NamedTuple):
    passage: Passage
    original: list[str]  # Its tokens before coins were marked, for finding overrides.


def whole(text: str, tokens: list[str], mentions: Sequence[Mention]) -> Passage:
    """The text, with coins that have a word for a name (Optimism, Stellar) marked as coins."""
    if as_words := [mention for mention in mentions if mention.is_word]:
        tokens = tokens.copy()
        _mark(tokens, as_words, COIN)
    return Passage(text, tokens)


def excerpts(text: str | None, tokens: list[str], mentions: Sequence[Mention]) -> dict[str, Excerpt | None]:
    """For each coin in order of mention, the part about it, or None where that is the whole text.

    Without `text`, the parts have only their tokens.
    """
    found: dict[str, Excerpt | None] = {mention.symbol: None for mention in mentions}
    together = APART.isdisjoint(tokens)
    if len(found) == 1 and (together or len(tokens) > _SHORT):
        return found
    groups = lists(tokens, mentions)
    if len(groups) == 1 and together:
        return found
    marked = tokens.copy()
    forms = None if text is None else written(text)
    _mark(marked, mentions, OTHER_COIN)
    made: dict[tuple[Mention, ...], Excerpt] = {}
    for symbol, (clauses, own_mentions) in focus(tokens, groups).items():
        if len(own_mentions) == len(mentions) and sum(end - start for start, end in clauses) == len(tokens):
            continue
        if (key := tuple(own_mentions)) not in made:
            _mark(marked, own_mentions, COIN)
            shown, original = _within(marked, clauses), _within(tokens, clauses)
            _mark(marked, own_mentions, OTHER_COIN)
            made[key] = Excerpt(Passage("" if forms is None else join(_within(forms, clauses)), shown), original)
        found[symbol] = made[key]
    return found


def _mark(tokens: list[str], mentions: Sequence[Mention], mark: str) -> None:
    for start, end, _, _ in mentions:
        tokens[start:end] = [mark] * (end - start)


def _within(tokens: list[str], clauses: list[Span]) -> list[str]:
    kept: list[str] = []
    for start, end in clauses:
        kept += tokens[start:end]
    return kept
