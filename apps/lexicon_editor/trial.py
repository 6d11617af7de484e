"""Trying a sentence under a lexicon that need not be published."""

from typing import Any, NamedTuple

from apps.core.errors import Invalid
from apps.lexicon import versions
from apps.sentiment import editions

MAX_SENTENCE_LENGTH = 2_000


class Piece(NamedTuple):
    text: str
    weight: float = 0
    """How far it drives the score."""


class Trial(NamedTuple):
    result: dict[str, Any]
    """As `POST score` gives it with `explain`."""
    pieces: list[Piece]
    """The whole sentence, cut at the words that drive its score."""


def try_sentence(text: str, state: versions.State, *, coin: str | None = None, kind: str | None = None) -> Trial:
    """Read it as from a source of this `kind`, and as about `coin` if it names none."""
    if len(text) > MAX_SENTENCE_LENGTH:
        raise Invalid(f"Try at most {MAX_SENTENCE_LENGTH:,} characters.", field="sentence")
    reader = editions.reader_for(editions.describe(), versions.as_overrides(state))
    (result,) = reader.read([text], kinds=[kind] if kind else None, implied=[coin], explain=True).results()
    pieces, done = [], 0
    for term in sorted(result["terms"], key=lambda term: term["start"]):
        if term["start"] >= done:
            pieces += [Piece(text[done : term["start"]]), Piece(term["term"], term["weight"])]
            done = term["end"]
    return Trial(result, [*pieces, Piece(text[done:])])
