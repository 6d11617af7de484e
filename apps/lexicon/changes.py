"""One edit to the lexicon: what it may be, and the form in which it is kept."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from apps.core.errors import Invalid
from apps.documents.records import KINDS
from apps.lexicon.models import MAX_TERM_LENGTH
from apps.markets.coins import symbols_by_ticker
from apps.tables.rows import shown
from ml.text.tokens import MARKS, STOPS, URL, USER, join, tokens, words

MAX_VALENCE = 4
MAX_TERM_WORDS = 8
MAX_CHANGES = 20_000

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_WRAPPING = re.compile(r"""^[\s"'$#]+|[\s"'.,!?]+$""")


class Key(NamedTuple):
    """What an override applies to."""

    term: str
    coin: str | None = None
    kind: str | None = None

    def __str__(self) -> str:
        limits = ", ".join(filter(None, (self.coin, self.kind)))
        return f"{self.term} ({limits})" if limits else self.term

    def order(self) -> tuple[str, str, str]:
        return self.term, self.coin or "", self.kind or ""


class Change(NamedTuple):
    term: str
    valence: float | None
    """None removes the override."""
    coin: str | None = None
    kind: str | None = None

    @property
    def key(self) -> Key:
        return Key(self.term, self.coin, self.kind)


def clean_all(changes: Sequence[Change]) -> list[Change]:
    """The changes of one request, each once. An error names its change by position."""
    if not 0 < len(changes) <= MAX_CHANGES:
        raise Invalid(f"Send 1 to {MAX_CHANGES:,} changes.", field="changes")
    coins, cleaned = symbols_by_ticker(), dict[Key, Change]()
    for position, change in enumerate(changes):
        try:
            change = clean(change, coins)
            if cleaned.setdefault(change.key, change) != change:
                raise Invalid(f"An earlier change gives {shown(change.key)} another valence.", field="term")
        except Invalid as error:
            raise Invalid(str(error), field=f"changes[{position}].{error.field}") from None
    return list(cleaned.values())


def clean(change: Change, coins: Mapping[str, str]) -> Change:
    """`coins` has the symbols by ticker."""
    term, valence = clean_term(change.term), change.valence
    coin = (change.coin or "").strip().lstrip("$").upper() or None
    kind = (change.kind or "").strip().lower() or None
    if valence is not None and not -MAX_VALENCE <= valence <= MAX_VALENCE:
        raise Invalid(f"A valence runs from -{MAX_VALENCE} to {MAX_VALENCE}, not {valence:g}.", field="valence")
    # An override outlives its coin's retirement, and must stay removable.
    if coin and coin not in coins and valence is not None:
        raise Invalid(f"Unknown coin {shown(coin)}.", field="coin")
    if kind and kind not in KINDS:
        raise Invalid(f"Unknown kind {shown(kind)}. The kinds are {', '.join(KINDS)}.", field="kind")
    return Change(term, None if valence is None else round(valence, 4) + 0.0, coin and coins.get(coin, coin), kind)


def clean_term(text: str) -> str:
    """The term as scorers read it. One that would match something else than it says is refused."""
    too_long = f"A term may have {MAX_TERM_LENGTH} characters and {MAX_TERM_WORDS} words."
    if len(text) > MAX_TERM_LENGTH:
        raise Invalid(too_long, field="term")
    read = tokens(text)
    places = [place for place, token in enumerate(read) if token not in MARKS]
    parts = [read[place] for place in places]
    term = join(parts)
    if len(term) > MAX_TERM_LENGTH or len(term.split(" ")) > MAX_TERM_WORDS:
        problem = too_long
    elif not term or words(term) != parts:
        problem = f"{shown(text)} has no word or emoji that scorers read."
    elif URL in parts or USER in parts:
        problem = "A term cannot hold a link or a handle: scorers read them all alike."
    elif not STOPS.isdisjoint(read[places[0] : places[-1]]):
        problem = "A term cannot run past the end of a sentence or line. Add each one by itself."
    elif _is_mostly_punctuation(text, term):
        problem = (
            f"Scorers skip most punctuation, so {shown(text)} would match {shown(term)}. If you mean that, write that."
        )
    else:
        return term
    raise Invalid(problem, field="term")


def _is_mostly_punctuation(text: str, term: str) -> bool:
    """As are `-50%`, `c++` and `(-:o`, of which scorers keep `50`, `c` and `o`."""
    dropped = len(_PUNCTUATION.findall(_WRAPPING.sub("", text))) > len(_PUNCTUATION.findall(term))
    return dropped and term.isascii() and sum(map(str.isalpha, term)) < 3
