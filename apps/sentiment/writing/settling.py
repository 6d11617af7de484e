"""Storing changed mentions together with all that follows from them: other mentions' copy flags and weights.

A quiet day is simply worked out whole. A busy one has an index, which finds the few documents that a new one bears on.
Both run the same rules from `weighting`, and each can be repeated, so a rewrite that was cut off just does it again.
"""

import numpy as np
from numpy.typing import NDArray

from apps.markets.coins import MARKET_ID
from apps.sentiment.models import Batch
from apps.sentiment.storage import mentions, neighbours
from apps.sentiment.storage.mentions import take
from apps.sentiment.writing import buckets, weighting
from apps.sentiment.writing.locking import step
from ml.text import copies

BUSY = 500
"""Documents from which a day has an index."""
_AT_ONCE = 500
_MOST_ADDED = 3_000
"""Past this many new documents a rewrite, which holds up no one, is quicker to work out their day whole."""
_BEAR_ON_INDEX = ("gone", "bits", "guard", "tiebreak", "author")
_BEAR_ON_WEIGHTS = (*_BEAR_ON_INDEX, "spam", "known", "label")


def settle(batch: Batch, old: NDArray, new: NDArray, *, arriving: bool = False, whole_days: bool = False) -> None:
    """Replace all the mentions of some documents. `new` has every one that `old` has, if only as `gone`.

    `arriving` says that no document's signature differs from what the batch's index of its day has for it.
    `whole_days` works out the weights of all their days, even where nothing that bears on those has changed.
    """
    in_old, in_new = mentions.match(old, new)
    day = mentions.days_of(new)

    def days_changed_in(names: tuple[str, ...]) -> NDArray:
        changed = new["coin"] != mentions.NOWHERE
        if not whole_days:
            changed[in_new] &= np.any([old[name][in_old] != new[name][in_new] for name in names], axis=0)
        # A day that the batch comes back to may have been left half done, or added to by a live batch.
        return np.unique(day[changed | np.isin(day, batch.days)])

    days, to_index = days_changed_in(_BEAR_ON_WEIGHTS), days_changed_in(_BEAR_ON_INDEX)
    if batch.kind != Batch.Kind.LIVE and not set(batch.days).issuperset(days.tolist()):
        batch.days = np.union1d(np.array(batch.days, np.int64), days).tolist()
        batch.save(update_fields=["days"])

    def on(some_days: NDArray) -> tuple[NDArray, NDArray]:
        wanted = np.isin(day, some_days)
        return (old, new) if wanted.all() else (take(old, np.isin(mentions.days_of(old), some_days)), take(new, wanted))

    _store(batch, *on(np.setdiff1d(day, days)))
    indexed = neighbours.builders(days, batch.pk) if len(days) else {}
    for one, builder in indexed.items() if arriving else ():
        ids = np.unique(new["document_id"][day == one])
        if batch.kind == Batch.Kind.LIVE or (builder == batch.pk and len(ids) <= _MOST_ADDED):
            days = days[days != one]
            for at in range(0, len(ids), _AT_ONCE):
                with step():
                    some = take(new, np.isin(new["document_id"], ids[at : at + _AT_ONCE]))
                    _settle_by_index(batch, neighbours.Index(one, builder), some)
    if len(days):
        _settle_whole(batch, days, on(days)[1], set(indexed), to_index)


def _settle_whole(batch: Batch, days: NDArray, changed: NDArray, indexed: set[int], to_index: NDArray) -> None:
    old = mentions.latest_of_days(days, batch.before, batch.pk)
    new = mentions.join([take(old, ~np.isin(old["document_id"], changed["document_id"])), changed])
    weighting.set_weights(new)
    documents = take(new, (new["coin"] == MARKET_ID) & ~new["gone"])
    day = mentions.days_of(documents)
    with_documents, sizes = np.unique(day, return_counts=True)
    busy = indexed.intersection(days.tolist()).union(with_documents[sizes >= BUSY].tolist())
    for one in busy.intersection(to_index.tolist()):
        drop_index(one, batch.pk, batch.pk)
        for rows in neighbours.pages(one, batch.pk, take(documents, day == one)):
            with step():
                neighbours.insert(rows)
    _store(batch, old, new)


def drop_index(day: int, first_batch: int, last_batch: int) -> None:
    more = True
    while more:
        with step():
            more = neighbours.drop_some(day, first_batch, last_batch)


class _Surroundings:
    """Changed documents, and as many others as have been asked for: as stored, and as they are to be."""

    def __init__(self, batch: Batch, changed: NDArray, stored: NDArray) -> None:
        self._batch, self.old, self.new = batch, stored, changed

    def load(self, *ids: NDArray) -> NDArray:
        """Returns which of `new` are of these documents."""
        wanted = np.unique(np.concatenate(ids))
        if len(missing := np.setdiff1d(wanted, self.new["document_id"])):
            found = mentions.latest(missing, self._batch.before, self._batch.pk)
            self.old, self.new = mentions.join([self.old, found]), mentions.join([self.new, found])
        return np.isin(self.new["document_id"], wanted)

    def documents(self, *ids: NDArray) -> NDArray:
        these = self.load(*ids)
        return weighting.documents_of(take(self.new, these))


def _settle_by_index(batch: Batch, index: neighbours.Index, changed: NDArray) -> None:
    ids = np.unique(changed["document_id"])
    around = _Surroundings(batch, changed, mentions.latest(ids, batch.before, batch.pk))
    if len(documents := weighting.documents_of(changed)):
        left_behind = _vacate(index, take(documents, np.isin(documents["document_id"], around.old["document_id"])))
        index.add(documents)
        # A later document can change only if it is near one that it is now compared with, or no longer.
        later, other = np.c_[left_behind, np.array(index.after(documents))]
        both = around.documents(later, other)
        positions = (np.searchsorted(both["document_id"], side) for side in (later, other))
        affected = np.union1d(ids, later[copies.are_near(mentions.words_of(both), both["guard"], *positions)])

        context = np.flatnonzero(around.load(affected, index.before(around.documents(affected))))
        copy = weighting.find_copies(take(around.new, context))
        flipped = np.isin(around.new["document_id"][context], affected) & (copy != around.new["copy"][context])
        around.new["copy"][context[flipped]] = copy[flipped]
        ids = np.union1d(ids, around.new["document_id"][context[flipped]])

    by_authors = around.load(ids, index.by_authors_of(around.documents(ids)))
    around.new["weight"][by_authors] = weighting.weights(take(around.new, by_authors))
    _store(batch, around.old, around.new)


def _vacate(index: neighbours.Index, known: NDArray) -> NDArray:
    """A document that passes between a `write` key and the operator leaves its place. Returns its `after` there."""
    known["tiebreak"] ^= neighbours.POSTED
    if not len(known) or not len(moved := take(known, index.holds(known))):
        return np.zeros((2, 0), np.int64)
    pairs = np.array(index.after(moved))
    index.remove(moved)
    return pairs


def _store(batch: Batch, old: NDArray, new: NDArray) -> None:
    """Backfill's first vintage follows the weights that its arrival or withdrawal gives, and not a rescoring's."""
    if not len(new):
        return
    follows = new["first_part"] == mentions.UNDECIDED
    new["first_engagement"][follows] = new["engagement"][follows]
    if batch.kind != Batch.Kind.RESCORING:
        in_old, in_new = mentions.match(old, new)
        reweighed = (old["copy"][in_old] != new["copy"][in_new]) | (old["weight"][in_old] != new["weight"][in_new])
        follows[in_new] |= reweighed & (new["first_part"][in_new] != mentions.ABSENT) & ~new["gone"][in_new]
    new["first_part"][follows] = np.where(new["copy"] | new["spam"], mentions.UNCOUNTED, mentions.COUNTED)[follows]
    new["first_weight"][follows] = new["weight"][follows]
    buckets.amend(batch, old, new)
