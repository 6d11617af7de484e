"""Listing and searching the shipped terms and a version's overrides as one lexicon."""

from functools import cache
from typing import Literal, TypedDict, get_args

from apps.core.errors import Invalid
from apps.lexicon import versions
from apps.lexicon.changes import Key
from apps.lexicon.models import MAX_TERM_LENGTH
from ml.text.lexicon import base_lexicon, crypto_lexicon
from ml.text.tokens import join, words

PAGE_SIZE = 1_000
MAX_PAGE_SIZE = 50_000

Origin = Literal["override", "crypto", "vader"]
ORIGINS: tuple[Origin, ...] = get_args(Origin)


class LexiconTermRow(TypedDict):
    """A valence in force. `coin` and `kind` limit an override, and `base` is the shipped valence."""

    term: str
    valence: float
    coin: str | None
    kind: str | None
    origin: Origin
    base: float | None


class LexiconPage(TypedDict):
    """Some of a version's terms, out of the `count` that match."""

    version: int
    count: int
    results: list[LexiconTermRow]


def page_of_terms(
    *, version: int | None = None, q: str = "", origin: str | None = None, limit: int = PAGE_SIZE, offset: int = 0
) -> LexiconPage:
    if not 0 < limit <= MAX_PAGE_SIZE:
        raise Invalid(f"Ask for 1 to {MAX_PAGE_SIZE:,} terms.", field="limit")
    if offset < 0:
        raise Invalid("An offset cannot be negative.", field="offset")
    version = versions.current_number() if version is None else version
    rows = find_terms(versions.state_of(version), q=q, origin=origin)
    return LexiconPage(version=version, count=len(rows), results=rows[offset : offset + limit])


def find_terms(state: versions.State, *, q: str = "", origin: str | None = None) -> list[LexiconTermRow]:
    """Overrides, then crypto terms, then VADER's. With `q`, those that contain it, closest first."""
    if origin and origin not in ORIGINS:
        raise Invalid(f"The origins are {', '.join(ORIGINS)}.", field="origin")
    if len(q) > MAX_TERM_LENGTH:
        raise Invalid(f"A search may have {MAX_TERM_LENGTH} characters.", field="q")
    base, wanted = base_lexicon(), join(words(q)) or q.strip()
    entries: list[tuple[Key, float, Origin]] = [(key, state[key], "override") for key in sorted(state, key=Key.order)]
    entries += [entry for entry in _shipped() if entry[0] not in state]
    rows = [
        LexiconTermRow(term=term, valence=valence, coin=coin, kind=kind, origin=source, base=base.get(term))
        for (term, coin, kind), valence, source in entries
        if wanted in term and source == (origin or source)
    ]
    if wanted:
        rows.sort(key=lambda row: (row["term"] != wanted, f" {wanted}" not in f" {row['term']}"))
    return rows


@cache
def _shipped() -> list[tuple[Key, float, Origin]]:
    base, crypto = base_lexicon(), crypto_lexicon()
    terms = sorted(base, key=lambda term: (term not in crypto, not term[0].isalpha(), term))
    return [(Key(term), base[term], "crypto" if term in crypto else "vader") for term in terms]
