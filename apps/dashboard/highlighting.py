"""Texts cut into pieces, so that a template can mark their driving words and still escape everything."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from apps.documents.models import Source
from apps.documents.records import full_text
from apps.insights import key_words
from apps.sentiment.reading.listing import DocumentRow
from apps.sentiment.reading.texts import Term

_MOST_MARKED = 4
"""Terms come strongest first. Marking them all would colour most of a headline."""


class Piece(NamedTuple):
    text: str
    weight: float = 0


def pieces(text: str, terms: Sequence[Term], start: int = 0, end: int | None = None) -> Iterator[Piece]:
    """`text[start:end]`, in order. Of terms that overlap, the earlier is marked."""
    end = len(text) if end is None else end
    for term in sorted(terms, key=lambda term: term["start"]):
        if start <= term["start"] and term["end"] <= end:
            yield Piece(text[start : term["start"]])
            yield Piece(text[term["start"] : term["end"]], term["weight"])
            start = term["end"]
    yield Piece(text[start:end])


def cards(rows: Sequence[DocumentRow], coin: str | None = None) -> list[dict[str, Any]]:
    """Documents as pages show them: their opening, marked for what it says of `coin`, unless they bring `terms`."""
    explained = key_words.explain([row["id"] for row in rows if "terms" not in row], coin)
    credits = dict(Source.objects.filter(name__in={row["source"] for row in rows}).values_list("name", "credit"))
    found = []
    for row in rows:
        title, text = row["title"] or "", row["text"] or ""
        shown = key_words.opening(title, text)
        terms: Any = explained[row["id"]][1] if row["id"] in explained else row.get("terms", [])
        terms = [term for term in terms[:_MOST_MARKED] if abs(term["weight"]) >= abs(terms[0]["weight"]) / 3]
        heading = min(len(title), len(shown))
        found.append(
            {
                **row,
                **next((own for own in row["coins"] if own["symbol"] == coin), {}),
                "coins": sorted(row["coins"], key=lambda own: own["symbol"] != coin),
                "heading": list(pieces(shown, terms, 0, heading)) if title else [],
                "body": list(pieces(shown, terms, heading + bool(title))) if len(shown) > heading else [],
                "cut": len(shown) < len(full_text(title, text)),
                "link": row["url"] if _is_web_address(row["url"] or "") else "",
                "credit": credits.get(row["source"], ""),
            }
        )
    return found


def _is_web_address(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))
