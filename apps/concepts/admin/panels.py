"""What each part of the workbench shows."""

from typing import Any

import numpy as np

from apps.concepts import drafts, highlights, updating, vectors, versions
from apps.concepts.models import Concept
from apps.core import clock
from apps.markets.coins import coin_ids
from apps.sentiment.reading.listing import find_documents
from ml.concepts.relevance import recommend, term_scores
from ml.concepts.scoring import MATCH, Scorer
from ml.text.tokens import words

_LONGEST_TRIAL = 10_000
_VERSIONS_SHOWN = 30
_SIDES = {
    "positive": "What the concept is about. These score 1, and words like them a part of that.",
    "negative": "The opposite pole. These score −1.",
    "irrelevant": "Near misses. These score 0, and damp words like them.",
}


def draft(concept: Concept, editor: str = "") -> dict[str, Any]:
    sets, embedding, last = drafts.draft(concept, editor), vectors.of_concept(concept), versions.newest(concept)
    embeddings = vectors.load(embedding)
    published = drafts.sides(last.words) if last else {}
    sides = [
        {
            "name": name,
            "help": _SIDES[name],
            "words": [
                {"term": term, "known": term in embeddings.positions, "new": published.get(term) != name}
                for term in terms
            ],
        }
        for name, terms in sets._asdict().items()
        if name != "negative" or concept.bipolar
    ]
    groups = [
        [
            {"term": term, "side": "positive" if score > 0 else "negative", "percent": round(abs(score) * 100)}
            for term, score in group
        ]
        for group in recommend(embeddings, sets)
    ]
    return {"sides": sides, "groups": groups, "embedding": embedding}


def status(concept: Concept, editor: str) -> dict[str, Any]:
    listed = concept.versions.select_related("embedding").defer("scores", "embedding__data").order_by("-number")
    # Versions that only moved to new embeddings must not push the admins' own out of sight.
    shown = {*listed[:5], *listed.exclude(author="")[:_VERSIONS_SHOWN], *listed.filter(number=1)}
    newest, *_ = every = sorted(shown, key=lambda version: -version.number)
    return {
        "versions": every,
        "newest": newest,
        "served": versions.get_served(concept.slug),
        "unpublished": len(drafts.changes(newest.words, drafts.draft(concept, editor))),
        "progress": round(updating.progress(newest) * 100) if newest.read_to is None else None,
    }


def _coin_id(symbol: str) -> int:
    return next(iter(coin_ids([symbol], market=True, field="coin").values()))


def history(concept: Concept, symbol: str) -> dict[str, Any]:
    version, coin_id = versions.get_served(concept.slug), _coin_id(symbol)
    weeks = highlights.weeks(version, coin_id)
    if not weeks:
        return {"bars": []}
    # The chart is 100 high and one wide for each week.
    high, low = max(max(week.height for week in weeks), 1e-9), min(min(week.height for week in weeks), 0)
    scale, first = 100 / (high - low), weeks[0].start
    bars = [
        {"week": week, "x": (week.start - first).days // 7, "y": (high - max(week.height, 0)) * scale}
        | {"height": abs(week.height) * scale}
        for week in weeks
    ]
    peaks = [(peak, _of_week(version, coin_id, clock.epoch(peak.start), 2)) for peak in highlights.highest(weeks, 8)]
    ticks = [first + (weeks[-1].start - first) * step / 4 for step in range(5)] if len(weeks) > 4 else [first]
    width = (weeks[-1].start - first).days // 7 + 1
    return {"bars": bars, "width": width, "zero": high * scale, "ticks": ticks, "peaks": peaks}


def _of_week(version: Any, coin_id: int, start: int, limit: int) -> list[highlights.ConceptDocumentRow]:
    return highlights.strongest(version, [coin_id], range(start, start + highlights.WEEK, clock.DAY), limit)


def week(concept: Concept, symbol: str, start: str) -> dict[str, Any]:
    monday = clock.parse_time(start, field="start")
    documents = _of_week(versions.get_served(concept.slug), _coin_id(symbol), clock.epoch(monday), 10)
    return {"start": monday, "documents": documents}


def examples(term: str) -> dict[str, Any]:
    term = " ".join(words(term[: drafts.MAX_TERM_LENGTH]))
    return {"term": term, "documents": find_documents(q=f'"{term}"', limit=4).rows if term else []}


def completions(concept: Concept, typed: str) -> list[str]:
    embeddings, start = vectors.load(vectors.of_concept(concept)), typed.lower().lstrip()
    found = np.array([at for term, at in embeddings.positions.items() if start and term.startswith(start)], int)
    return [embeddings.terms[at] for at in found[np.argsort(-embeddings.texts[found], kind="stable")[:10]]]


def trial(concept: Concept, editor: str, text: str) -> dict[str, Any]:
    """A text under the draft."""
    scorer = Scorer(term_scores(vectors.load(vectors.of_concept(concept)), drafts.draft(concept, editor)))
    found = words(text[:_LONGEST_TRIAL])
    score = scorer.score(found)
    return {"tried": bool(found), "score": score, "matches": abs(score) >= MATCH, "terms": scorer.terms(found).items()}
