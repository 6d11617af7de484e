"""Scoring texts on request. Nothing is stored."""

from collections.abc import Callable, Sequence
from itertools import accumulate, groupby
from typing import Any, Literal, NotRequired, TypedDict

from apps.core.errors import Invalid
from apps.documents.records import MAX_TEXT_LENGTH
from apps.sentiment import editions

CONTEXTS = ("crypto", "general")
CONTEXT_HELP = "general reads texts as posts from a network on any subject: only those about crypto name coins."
MAX_TEXTS = 1_000
MAX_CHARACTERS = 2_000_000
_AT_ONCE = 50_000  # characters

Label = Literal["negative", "neutral", "positive"]
LABELS: dict[int, Label] = {-1: "negative", 0: "neutral", 1: "positive"}


class Probabilities(TypedDict):
    negative: float
    neutral: float
    positive: float


class CoinScore(TypedDict):
    symbol: str
    score: float
    label: Label


class CoinResult(TypedDict):
    symbol: str
    score: float
    label: Label | None


class Term(TypedDict):
    """A word or phrase that drove the score. Offsets count code points in the text as sent."""

    term: str
    start: int
    end: int
    weight: float


class ScoreResult(TypedDict):
    """Labels and `level` are null where the scorer does not read the `language` (ISO 639-1)."""

    score: float
    label: Label | None
    level: int | None
    probabilities: Probabilities
    coins: list[CoinResult]
    spam: bool
    language: str | None
    event: str
    scorer: str
    lexicon_version: int
    terms: NotRequired[list[Term]]
    tree: NotRequired[dict[str, Any] | None]


class TextScorer:
    """One scorer with the lexicon and coins as they stand now."""

    def __init__(self, scorer: str | None = None) -> None:
        edition = editions.describe(scorer)
        self._reader = editions.reader_for(edition)
        self._origin = {"scorer": edition.scorer, "lexicon_version": edition.lexicon_version}

    def score(self, texts: Sequence[str], *, context: str = "crypto", explain: bool = False) -> list[ScoreResult]:
        readings = self._reader.read(texts, contexts=[context] * len(texts), explain=explain)
        results: list[Any] = readings.results(**self._origin)
        return results


def score_texts(
    texts: Sequence[str],
    *,
    scorer: str | None = None,
    context: str = "crypto",
    explain: bool = False,
    between: Callable[[], None] = lambda: None,
) -> list[ScoreResult]:
    """Score the texts of one request. `between` is called after each part of them, and may raise to stop."""
    if len(texts) > MAX_TEXTS:
        raise Invalid(f"Send at most {MAX_TEXTS:,} texts.", field="texts")
    if max(map(len, texts), default=0) > MAX_TEXT_LENGTH or sum(map(len, texts)) > MAX_CHARACTERS:
        message = f"A text may have {MAX_TEXT_LENGTH:,} characters, and all together {MAX_CHARACTERS:,}."
        raise Invalid(message, field="texts")
    reader, results = TextScorer(scorer), []
    for _, part in groupby(zip(texts, accumulate(map(len, texts)), strict=True), lambda pair: pair[1] // _AT_ONCE):
        results += reader.score([text for text, _ in part], context=context, explain=explain)
        between()
    return results
