"""Bringing mentions from one edition to the next, touching only the documents that can differ."""

from collections.abc import Iterable

import numpy as np
from django.db import transaction
from numpy.typing import NDArray

from apps.documents import reading, search
from apps.documents.models import Document
from apps.lexicon import versions
from apps.markets.coins import MARKET_ID
from apps.sentiment import editions
from apps.sentiment.models import Batch, Edition, RescoringPart, ScoringFailure
from apps.sentiment.storage import batches, mentions
from ml.text.coins import search_terms
from ml.text.tokens import words

PART_SIZE = 5_000
_SCORED = ("gone", "spam", "known", "language", "event", "score", "label", "bits", "guard", "author")


def plan(batch: Batch, previous: Edition) -> None:
    """Share out the documents to be read again, in time order, so that each part falls on few days."""
    if editions.same_model(previous, batch.edition):
        found = reading.in_time_order(ids=_touched(previous, batch.edition), where="erased_at IS NULL")
    else:
        found = reading.in_time_order(where="erased_at IS NULL")
    parts = [found[at : at + PART_SIZE] for at in range(0, len(found), PART_SIZE)]
    with transaction.atomic():
        for part in parts:
            RescoringPart.objects.create(
                batch=batch, first_time=part[0, 1], last_time=part[-1, 1], documents=part[:, 0].tolist()
            )
        batch.to_rescore = len(found)
        batch.save(update_fields=["to_rescore"])


def rescored(batch: Batch, held: NDArray, fresh: NDArray) -> NDArray:
    """`held` with fresh readings of some of its documents, as a new array. What they first added stays as it was."""
    fresh = mentions.take(fresh, np.isin(fresh["document_id"], held["document_id"]))
    new = mentions.join([held])
    new["gone"] |= np.isin(held["document_id"], fresh["document_id"])
    in_held, in_fresh = mentions.match(held, fresh)
    for name in _SCORED:
        new[name][in_held] = fresh[name][in_fresh]
    # Release 0.1.0 knew no events.
    new["first_event"][in_held] = np.where(held["first_event"] == mentions.NO_EVENT, new["event"], held["first_event"])[
        in_held
    ]

    added = mentions.take(fresh, np.delete(np.arange(len(fresh)), in_fresh))
    ids, first = np.unique(held["document_id"], return_index=True)
    for name in ("engagement", "tiebreak", "late"):
        added[name] = held[name][first][np.searchsorted(ids, added["document_id"])]
    # Only a coin or a document that has never been scored is scored here for the first time.
    tracked = [MARKET_ID, *batches.tracked_since(np.unique(added["coin"]).tolist(), batch.before)]
    was_scored = np.isin(added["document_id"], held["document_id"][held["coin"] == MARKET_ID])
    added["first_part"][was_scored & np.isin(added["coin"], tracked)] = mentions.ABSENT
    return mentions.join([new, added])


def holding(terms: Iterable[str]) -> set[int]:
    """Ids of the documents that may hold any of these terms."""
    return {pk for term in terms for pk in search.candidates(words(term))}


def _touched(previous: Edition, edition: Edition) -> set[int]:
    before, after = (set(versions.overrides_of(one.lexicon_version)) for one in (previous, edition))
    old_coins, new_coins = (set(editions.coins_of(one).values()) for one in (previous, edition))
    terms = {override.term for override in before ^ after}
    ids = holding(terms.union(*map(search_terms, old_coins ^ new_coins)))
    ids.update(ScoringFailure.objects.values_list("pk", flat=True))
    symbols = {coin.symbol for coin in old_coins} ^ {coin.symbol for coin in new_coins}
    sources = set(previous.general_sources) ^ set(edition.general_sources)
    documents = Document.objects.values_list("pk", flat=True)
    ids.update(documents.filter(implied_coin__in=symbols).iterator(), documents.filter(source__in=sources).iterator())
    return ids
