"""The words that drove stored documents' scores, worked out from their text when asked. Nothing is kept."""

from collections import defaultdict
from collections.abc import Sequence

from apps.documents import reading
from apps.documents.records import full_text
from apps.sentiment import editions
from apps.sentiment.reading.texts import Term
from ml.text.content import is_content
from ml.text.lexicon import base_lexicon, is_negated
from ml.text.tokens import join, tokens, words
from ml.text.whole_words import whole_words

OPENING = 400
"""Only this many characters of a document are searched for words: the cost grows with the square of the length."""

SHOWN_TEXT = [f"CASE WHEN shown THEN substr({part}, 1, {OPENING + 1}) ELSE '' END" for part in ("title", "text")]
"""Columns for as much of a document's title and text as `opening` needs and may be shown."""


def opening(title: str, text: str) -> str:
    """The start of a document, cut between words."""
    whole = full_text(title, text)
    return whole if len(whole) <= OPENING else whole[: OPENING + 1].rsplit(" ", 1)[0][:OPENING]


def explain(ids: Sequence[int], about: str | None = None) -> dict[int, tuple[str, list[Term]]]:
    """Each document's opening and its terms, toward the coin `about` if it names it. Hidden texts are left out."""
    rows = reading.fields(ids, "kind", "implied_coin", *SHOWN_TEXT)
    found = [(pk, kind, coin, text) for pk, kind, coin, *parts in rows if (text := opening(*parts))]
    if not found or (edition := editions.published()) is None:
        return {}
    symbols = {symbol for _, symbol, *_ in edition.coins}
    pks, kinds, coins, texts = zip(*found, strict=True)
    read = editions.reader_for(edition).read(
        texts, kinds=kinds, implied=[coin if coin in symbols else None for coin in coins], explain=True, about=about
    )
    # A word such as "not" drives a score, but alone tells no one what moved the market.
    return {
        pk: (text, [term for term in said["terms"] if _spelling(term)])
        for pk, text, said in zip(pks, texts, read.explanations or (), strict=True)
    }


def shares(text: str, terms: Sequence[Term], *, positive: bool) -> dict[str, float]:
    """How a document's contribution divides among the terms that pushed its way. Any shares add up to 1."""
    weights: defaultdict[str, float] = defaultdict(float)
    for term in terms:
        if (term["weight"] > 0) == positive:
            weights[_name(text, term)] += abs(term["weight"])
    total = sum(weights.values())
    return {name: weight / total for name, weight in weights.items() if weight}


def _spelling(term: Term) -> str:
    """One spelling for a term, such as "🚀" for a run of them. Empty for a mere function word."""
    found = whole_words(term["term"])
    name = found[0] if len(set(found)) == 1 else join(found)
    return name if name != "no" and (name in base_lexicon() or name == "up" or any(map(is_content, found))) else ""


def _name(text: str, term: Term) -> str:
    """Its spelling, with "not" where the text negates it."""
    before = tokens(text[: term["start"]])
    return "not " * is_negated([*before, *words(term["term"])], len(before)) + _spelling(term)
