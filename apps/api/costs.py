"""What work costs, in REST and GraphQL alike. A unit is about two microseconds of CPU."""

from collections.abc import Callable, Mapping
from typing import Any

from apps.sentiment import editions

Cost = int | Callable[[Mapping[str, Any]], int]
"""A number, or a function of the arguments."""

READ = 2_000
"""Of reading the database at all. Each value returned adds 1."""
BATCHED = 10
"""Of handing one coin its rows, which were read once for all the coins listed."""
COIN_LIST = 10_000
COIN_EDIT = 25_000
STORIES = SCREENER = 10_000
DOCUMENT_SAMPLE = 25_000
"""Drivers and trending read thousands of documents, however few values they return."""
LEXICON_TERMS = 25_000
INDICATORS = 25_000
STRATEGY = 50_000
SCORECARD = 100_000
STRATEGIES = 200_000
ALERT_RULE = 200_000
"""Saving a rule looks up its host and reads a month of each of its coins."""
LEXICON_PREVIEW = 250_000
ANALYSIS = 400_000
"""Topics and causality take seconds."""

_CHARACTER, _EXPLAINED, _TREES = 0.25, 10, 7
_POSTED_DOCUMENT, _EXPORTED_DOCUMENT = 25, 11


def of(cost: Cost, arguments: Mapping[str, Any]) -> int:
    return cost(arguments) if callable(cost) else cost


def of_scoring(request: Mapping[str, Any]) -> int:
    cost = _CHARACTER * sum(map(len, request["texts"]))
    if request.get("explain"):
        cost *= _EXPLAINED
    if (request.get("scorer") or editions.default_scorer()) == "rntn":
        cost *= _TREES
    return READ + int(cost)


def of_posting(request: Mapping[str, Any]) -> int:
    return READ + _POSTED_DOCUMENT * len(request["documents"])


def of_listing(query: Mapping[str, Any]) -> int:
    """No index holds these filters, so a rare match is a long walk."""
    walked = ("label", "events", "languages", "spam", "copy", "min_score", "max_score", "minScore", "maxScore")
    return DOCUMENT_SAMPLE if any(query.get(name) is not None for name in walked) else READ


def of_exporting(query: Mapping[str, Any]) -> int:
    return DOCUMENT_SAMPLE + _EXPORTED_DOCUMENT * query["limit"]
