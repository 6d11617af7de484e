"""Reading stored documents for the workbench. Nothing read here is kept, so erased text is gone at once."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from apps.core import clock
from apps.documents import reading
from apps.documents.records import full_text
from apps.markets.coins import MARKET_ID
from apps.sentiment.storage import selections
from apps.sentiment.storage.mentions import SCORE_UNIT
from ml.text.phrases import Phrases
from ml.text.tokens import spans, tokens, words

_AT_ONCE = 200
_CONTEXT = 90


class Text(NamedTuple):
    """A document that is in the series and not erased."""

    id: int
    text: str
    shared: bool
    """False if its source forbids showing it: then it may be counted, and no more."""
    published: int
    source: str
    score: float
    counted: bool
    """Not a copy, not spam, and in a language that the scorer reads."""

    @property
    def published_at(self) -> datetime:
        return clock.from_epoch(self.published)


class LexiconExcerpt(TypedDict):
    """The stretch of a text around a term, which lies at [start, end) in it."""

    text: str
    start: int
    end: int


def read(ids: Sequence[int] | NDArray, *, shared_only: bool = False, at_once: int = _AT_ONCE) -> Iterator[Text]:
    """In the order given, and fetched only as they are asked for."""
    for at in range(0, len(ids), at_once):
        part = list(map(int, ids[at : at + at_once]))
        scored = {pk: rest for pk, coin, *rest in selections.scores(part) if coin == MARKET_ID}
        columns = ("title", "text", "shown", "published_at", "source_name")
        found = {}
        for pk, title, text, shown, published, source in reading.fields(
            list(scored), *columns, where="shown" if shared_only else "erased_at IS NULL"
        ):
            score, weight = scored[pk]
            found[pk] = Text(pk, full_text(title, text), bool(shown), published, source, score / SCORE_UNIT, weight > 0)
        yield from (found[pk] for pk in part if pk in found)


def shuffled(ids: Iterable[int], most: int) -> NDArray:
    """Up to `most` of them in a random order, the same on every call, so that any first few are a fair sample."""
    random = np.random.default_rng(0)
    if isinstance(ids, range):
        return ids.start + random.choice(len(ids), min(most, len(ids)), replace=False)
    pool = np.sort(np.fromiter(ids, np.int64))
    return random.choice(pool, min(most, len(pool)), replace=False)


class Finder:
    """Finds terms where an override of them would apply."""

    def __init__(self, terms: Iterable[str]) -> None:
        self._phrases = Phrases({" ".join(words(term)): True for term in terms}, across_commas=True)

    def holds(self, text: str) -> bool:
        return any(self._phrases.find(tokens(text)))

    def excerpt(self, text: str) -> LexiconExcerpt:
        """Around the first term in a text that holds one."""
        first, last, _ = next(self._phrases.find(tokens(text)))
        where = spans(text)
        start, end = where[first][0], where[last - 1][1]
        before, after = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
        if start > _CONTEXT:
            before = "… " + before.split(" ", 1)[-1]
        if len(text) > end + _CONTEXT:
            after = after.rsplit(" ", 1)[0] + " …"
        return LexiconExcerpt(text=before + text[start:end] + after, start=len(before), end=len(before) + end - start)
