"""Bringing published mentions from one edition to the next, touching only the documents that can differ."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from apps.core import sql
from apps.documents import search
from apps.documents.reading import DOCUMENTS
from apps.lexicon import versions
from apps.sentiment import editions
from apps.sentiment.models import Batch, Edition
from apps.sentiment.storage import mentions
from apps.sentiment.writing import buckets, engagement, weighting
from ml.text.coins import search_terms
from ml.text.reader import Reader
from ml.text.tokens import words

_AT_ONCE = 10_000
_RESCORED = ("spam", "known", "score", "label")


def rescore(batch: Batch, previous: Edition) -> None:
    edition = batch.edition
    if (previous.scorer, previous.folder, previous.generation) != (edition.scorer, edition.folder, edition.generation):
        ids = _documents("erased_at IS NULL")
    else:
        ids = in_time_order(_touched(previous, edition))
    Batch.objects.filter(pk=batch.pk).update(to_rescore=len(ids), rescored=0)
    for at in range(0, len(ids), _AT_ONCE):
        buckets.amend(batch, *rescored(ids[at : at + _AT_ONCE], edition, editions.reader_for(edition)), arrival=False)
        Batch.objects.filter(pk=batch.pk).update(rescored=min(at + _AT_ONCE, len(ids)))
    if previous.multipliers != edition.multipliers:
        reweigh(batch, _documents("mature AND erased_at IS NULL"))


def rescored(ids: NDArray, edition: Edition, reader: Reader) -> tuple[NDArray, NDArray]:
    """Mentions as they are, and as they would be with these documents read again. Nothing is stored."""
    old = mentions.of_documents(ids)
    new = mentions.score_documents(np.unique(old["document_id"]), edition, reader)
    old = old[np.isin(old["document_id"], new["document_id"])]
    _, in_old, in_new = np.intersect1d(mentions.keys(old), mentions.keys(new), return_indices=True)
    _, first = np.unique(old["document_id"], return_index=True)
    new["engagement"] = old["engagement"][first][np.searchsorted(old["document_id"][first], new["document_id"])]
    kept = old[in_old]
    moved = (kept["spam"] != new["spam"][in_new]) | (kept["known"] != new["known"][in_new])
    for name in _RESCORED:
        kept[name] = new[name][in_new]
    new[in_new] = kept

    # Where a mention came, went or changed its right to count, its neighbours' weights can change too.
    unsettled = mentions.join([np.delete(old, in_old), np.delete(new, in_new), kept[moved]])
    if len(unsettled):
        days = np.unique(mentions.days_of(unsettled))
        others = mentions.of_days(days)
        others = others[~np.isin(others["document_id"], old["document_id"])]
        on_days = np.isin(mentions.days_of(new), days)
        old = mentions.join([old, others])
        new = mentions.join([new[~on_days], weighting.set_weights(mentions.join([new[on_days], others]))])
    return old, new


def reweigh(batch: Batch, ids: NDArray) -> None:
    for at in range(0, len(ids), _AT_ONCE):
        old = mentions.of_documents(ids[at : at + _AT_ONCE])
        new = old.copy()
        engagement.weigh(new, batch.edition.multipliers)
        buckets.amend(batch, old, new, arrival=False)


def holding(terms: Iterable[str]) -> set[int]:
    """Ids of the documents that may hold any of these terms."""
    return {pk for term in terms for pk in search.candidates(words(term))}


def in_time_order(ids: Iterable[int]) -> NDArray:
    return _documents(sql.among("id"), sql.integers(ids))


def _touched(previous: Edition, edition: Edition) -> set[int]:
    before, after = (set(versions.overrides_of(one.lexicon_version)) for one in (previous, edition))
    old_coins, new_coins = (set(editions.coins_of(one).values()) for one in (previous, edition))
    terms = {override.term for override in before ^ after}
    ids = holding(terms.union(*map(search_terms, old_coins ^ new_coins)))
    for symbol in {coin.symbol for coin in old_coins} ^ {coin.symbol for coin in new_coins}:
        ids.update(_documents("implied_coin = %s", symbol).tolist())
    return ids


def _documents(condition: str, *parameters: str) -> NDArray:
    """Ids in time order, so that each step revises few days."""
    found = np.concatenate([np.zeros((0, 2), np.int64), *_pages(condition, parameters)])
    return found[np.argsort(found[:, 1], kind="stable"), 0]


def _pages(condition: str, parameters: tuple[str, ...]) -> Iterator[NDArray]:
    query = f"SELECT id, published_at FROM {DOCUMENTS} d WHERE {condition} AND id > %s ORDER BY id LIMIT 500000"
    last = 0
    while page := sql.rows(query, [*parameters, last]):
        yield np.array(page, np.int64)
        last = page[-1][0]
