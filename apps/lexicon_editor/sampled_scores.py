"""Scoring the documents that hold some terms under two lexicons, or as fair a sample of them as time allows."""

import time
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from apps.documents import reading, search
from apps.lexicon import versions
from apps.lexicon_editor import corpus
from apps.sentiment import editions
from apps.sentiment.models import Batch
from apps.sentiment.storage import mentions
from apps.sentiment.writing import extraction

SECONDS = 1.0
AT_ONCE = 500
"""The clock is read after so many, or fewer if they are long, so a busy machine still takes a usable sample."""
MOST_READ = 20_000
_CHARACTERS_AT_ONCE = 100_000
# Past either of these, terms are so common that drawing from all documents is quicker than asking the index.
_MOST_LOOKUPS, _MOST_CANDIDATES = 2_000, 150_000


class Rereading(NamedTuple):
    """Three arrays of the same mentions: as stored, and as read under each lexicon."""

    stored: NDArray
    before: NDArray
    after: NDArray
    scale: float
    """How many documents each one read stands for. It is 1 if none was left out."""


def reread(before: versions.State, after: versions.State, terms: Collection[str]) -> Rereading:
    edition = editions.describe()
    newest = Batch.objects.select_related("edition").last()
    settled = newest and newest.visible_at and newest.edition.digest == edition.digest
    as_stored = versions.state_of(edition.lexicon_version) if settled else None
    readers = [
        None if state == as_stored else editions.reader_for(edition, versions.as_overrides(state))
        for state in (before, after)
    ]
    deadline = time.monotonic() + SECONDS
    pool = _candidates(terms)
    parts: list[list[NDArray]] = [[], [], []]
    looked_at = 0
    for looked_at, ids in _holding(corpus.shuffled(pool, MOST_READ), corpus.Finder(terms)):  # noqa: B007
        stored = mentions.of_documents(ids)
        read = [extraction.score_documents(ids, edition, reader) if reader else stored for reader in readers]
        for part, found in zip(parts, _aligned([stored, *read]), strict=True):
            part.append(found)
        if time.monotonic() > deadline:
            break
    stored, old, new = map(mentions.join, parts)
    return Rereading(stored, old, new, len(pool) / looked_at if looked_at else 1)


def _candidates(terms: Collection[str]) -> Collection[int]:
    if len(terms) > _MOST_LOOKUPS:
        return reading.id_range()
    ids: set[int] = set()
    left = _MOST_CANDIDATES
    for term in terms:
        found = search.candidates(term.split(" "), limit=left + 1)
        left -= len(found)
        if left < 0:
            return reading.id_range()
        ids.update(found)
    return ids


def _holding(order: NDArray, finder: corpus.Finder) -> Iterator[tuple[int, list[int]]]:
    """Groups of the documents that hold a term, each with how many of `order` have been looked at by then."""
    places = {pk: place for place, pk in enumerate(order.tolist(), 1)}
    ids, size = [], 0
    for document in corpus.read(order):
        if finder.holds(document.text):
            ids.append(document.id)
        size += len(document.text)
        if len(ids) >= AT_ONCE or size >= _CHARACTERS_AT_ONCE:
            yield places[document.id], ids
            ids, size = [], 0
    yield len(order), ids


def _aligned(groups: list[NDArray]) -> list[NDArray]:
    """The mentions that all groups have, in one order. They differ while an edit to coins is being rescored."""
    keys = list(map(mentions.keys, groups))
    common = np.intersect1d(np.intersect1d(keys[0], keys[1]), keys[2])
    return [group[np.intersect1d(key, common, return_indices=True)[1]] for group, key in zip(groups, keys, strict=True)]
