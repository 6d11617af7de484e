"""Giving each headline, as it arrives, the story that it most likely reports, or a new one."""

import json
import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from heapq import nlargest
from importlib.resources import files
from operator import mul
from typing import NamedTuple

from ml.stories.terms import Terms, Vector

HOUR = 3600
QUIET = 24 * HOUR
"""A story takes no report from further than this before its first or after its last."""
LONGEST = 72 * HOUR
NO_EVENT = 0
_CANDIDATES, _REMEMBERED, _RAREST_TERMS, _NEWEST_POSTINGS = 5, 8, 8, 100


class Report(NamedTuple):
    time: int
    terms: Terms
    event: int
    language: str | None


@dataclass(eq=False)
class Story:
    id: int
    first: int
    last: int
    size: int = 0
    words: Counter[str] = field(default_factory=Counter)
    """The sum of its reports' vectors. Its product with another, over `size`, is their mean similarity."""
    names: Counter[str] = field(default_factory=Counter)
    numbers: Counter[str] = field(default_factory=Counter)
    coins: Counter[str] = field(default_factory=Counter)
    events: Counter[int] = field(default_factory=Counter)
    languages: set[str | None] = field(default_factory=set)
    newest: deque[Report] = field(default_factory=lambda: deque(maxlen=_REMEMBERED))

    def is_open_at(self, time: int) -> bool:
        return max(self.first - QUIET, self.last - LONGEST) <= time <= min(self.last + QUIET, self.first + LONGEST)


class Weights(NamedTuple):
    """Of two logistic regressions, and the log-odds at which a report joins a story."""

    same_language: list[float]
    any_language: list[float]
    threshold: float


class Stories:
    """The stories around some time. The cost of a report does not grow with their number."""

    def __init__(self, weights: Weights | None = None) -> None:
        self._weights = weights or shipped_weights()
        self.by_id: dict[int, Story] = {}
        self._holding: defaultdict[str, deque[Story]] = defaultdict(lambda: deque(maxlen=_NEWEST_POSTINGS))

    def match(self, report: Report) -> int | None:
        """The id of the story that it belongs to, if there is one."""
        odds, story_id = max(
            ((self._log_odds(report, one), one.id) for one in self.candidates(report)), default=(0, None)
        )
        return story_id if odds > self._weights.threshold else None

    def add(self, report: Report, story_id: int) -> None:
        story = self.by_id.setdefault(story_id, Story(story_id, report.time, report.time))
        for term in report.terms.words.keys() - story.words.keys():
            self._holding[term].append(story)
        story.first, story.last, story.size = (
            min(story.first, report.time),
            max(story.last, report.time),
            story.size + 1,
        )
        for total, part in zip((story.words, story.names, story.numbers, story.coins), report.terms, strict=True):
            total.update(part)
        story.events[report.event] += 1
        story.languages.add(report.language)
        story.newest.append(report)

    def candidates(self, report: Report) -> Iterator[Story]:
        words, shared = report.terms.words, defaultdict[Story, float](float)
        for term in {*nlargest(_RAREST_TERMS, words, words.__getitem__), *report.terms.names}:
            for story in self._holding.get(term, ()):
                shared[story] += words[term] * story.words[term] / story.size
        still_open = (story for story in shared if story.is_open_at(report.time))
        return iter(nlargest(_CANDIDATES, still_open, lambda story: (round(shared[story], 9), story.id)))

    def _log_odds(self, report: Report, story: Story) -> float:
        if report.language in story.languages:
            return sum(map(mul, self._weights.same_language, features(report, story)))
        return sum(map(mul, self._weights.any_language, features_in_any_language(report, story)))


def features(report: Report, story: Story) -> list[float]:
    mean = _product(report.terms.words, story.words) / story.size
    nearest = max(_product(report.terms.words, other.terms.words) for other in story.newest)
    both_vague = (report.event == NO_EVENT) * story.events[NO_EVENT] / story.size
    return [mean, math.sqrt(mean), nearest, nearest**2, mean * both_vague, *features_in_any_language(report, story)]


def features_in_any_language(report: Report, story: Story) -> list[float]:
    terms, size = report.terms, story.size
    names = _product(terms.names, story.names) / size
    number = max((story.numbers[one] for one in terms.numbers), default=0) / size
    coin = max((story.coins[one] for one in terms.coins), default=0) / size
    # Predictions and opinions report no happening, so two that are worded alike are still two.
    is_vague, vague_share = report.event == NO_EVENT, story.events[NO_EVENT] / size
    return [
        1,
        names,
        math.sqrt(names),
        math.log1p(sum(name in story.names for name in terms.names)),
        number,
        bool(terms.numbers and story.numbers and not number),
        coin,
        bool(terms.coins and story.coins and not coin),
        (not is_vague) * story.events[report.event] / size,
        is_vague,
        vague_share,
        is_vague * vague_share,
        math.log(size),
        math.log1p(max(report.time - story.last, story.first - report.time, 0) / HOUR),
    ]


def _product(vector: Vector, other: Vector | Counter[str]) -> float:
    return math.fsum(vector[term] * other[term] for term in vector.keys() & other.keys())


@cache
def shipped_weights() -> Weights:
    return Weights(**json.loads((files("ml.stories") / "weights.json").read_bytes()))
