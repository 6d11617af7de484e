"""Rewrites: batches that take many transactions, for an import, a withdrawal or a rescoring. One runs at a time.

Live batches go on meanwhile and know nothing of it. It is written against the batch that was newest when it began, its
*base*, some days at a time. Then it takes in what the live batches changed, until so little is left that it can do the
rest under the series lock, and be stamped. If its writer dies, the next goes on from the last day that was finished.
"""

from collections.abc import Callable, Iterator

import numpy as np
from django.db.models import Exists, Min, OuterRef, Q, QuerySet
from numpy.typing import NDArray

from apps.core import clock, locks
from apps.documents import reading
from apps.documents.models import Parcel
from apps.sentiment import editions
from apps.sentiment.models import Batch, Change, Edition, RescoringPart, ScoredParcel
from apps.sentiment.storage import batches, changes, coverage, mentions, neighbours, revisions
from apps.sentiment.writing import arrivals, extraction, merging, recovery, rescoring, scoring, settling, withdrawing
from apps.sentiment.writing.locking import series_lock, step

_AT_ONCE = 30_000
"""Mentions worked on together, unless one day has more."""
_IN_MEMORY = 1_000_000
"""Mentions gathered in one pass over the parcels, which need not be in time order."""
_FEW_LEFT, _MOST_ROUNDS = 200, 20
_WORTH_A_HELPER = 30_000
_DAYS = 2**32 // clock.DAY
_ABANDONED = -1
_NO_DOCUMENTS = np.zeros((0, 2), np.int64)


def rewrite(*, wait: bool = False, report: Callable[[str], None] = lambda _: None) -> None:
    """Do every rewrite that is due. Returns at once if another process is at it, or waits."""
    with locks.held("rewrite", wait=wait) as free:
        while free and (batch := _next()):
            try:
                _write(batch, report)
            except _Abandoned:
                _discard(batch)


def is_due() -> bool:
    return Batch.objects.filter(merged__isnull=False).exists() or _edition_is_due() or _whole_parcels() is not None


def abandon() -> bool:
    """Give up the rescoring that is under way or due, and say if there was one. Its writer undoes what it has done."""
    batch = batches.rewrite()
    given_up = {batch.edition_id} if batch and batch.kind == Batch.Kind.RESCORING else set()
    given_up |= {editions.wanted().pk} if _edition_is_due() else set()
    return Edition.objects.filter(pk__in=given_up).update(abandoned=True) > 0


class _Abandoned(Exception):
    pass


def _check_wanted(batch: Batch) -> None:
    """A rescoring also ends if yet another model is wanted. Smaller changes wait for it, or it might never finish."""
    if batch.kind == Batch.Kind.RESCORING:
        given_up = (
            batch.written_to == _ABANDONED or Edition.objects.filter(pk=batch.edition_id, abandoned=True).exists()
        )
        if given_up or not editions.same_model(batch.edition, editions.wanted()):
            raise _Abandoned


def _edition_is_due() -> bool:
    return (published := editions.published()) is not None and published != editions.wanted()


def _whole_parcels() -> QuerySet[Parcel] | None:
    """Those of the oldest import or withdrawal that has finished, and is scored to the end."""
    waiting = Parcel.objects.filter(~scoring.LIVE, scored__batch=None)
    groups = waiting.filter(scoring.FINISHED).values_list("brought_by", "withdrawal").annotate(first=Min("pk"))
    for brought_by, withdrawal, first in groups.order_by("first"):
        own, holds_it_up = waiting.filter(withdrawal=withdrawal), Q(scored=None)
        if withdrawal:
            # What is to be withdrawn must have been published first, or it would be published after.
            earlier = Parcel.objects.filter(scoring.LIVE | scoring.FINISHED, pk__lt=first, source=OuterRef("source"))
            holds_it_up |= Q(Exists(earlier))
        else:
            own = own.filter(brought_by=brought_by)
        if not own.filter(holds_it_up).exists():
            return own
    return None


def _next() -> Batch | None:
    for batch in Batch.objects.filter(merged__isnull=False, base=None):
        _tidy(batch)
    if unfinished := batches.rewrite():
        return unfinished
    if _edition_is_due():
        # A scorer that cannot work must fail here, before a batch is bound to it.
        extraction.check(editions.reader_for(wanted := editions.wanted()))
        with step():
            return batches.begin(Batch.Kind.RESCORING, wanted, batches.newest())
    if (parcels := _whole_parcels()) is None:
        return None
    kind = Batch.Kind.WITHDRAWAL if parcels.exclude(withdrawal=None).exists() else Batch.Kind.IMPORT
    with step():
        batch = batches.begin(kind, scoring.live_edition(), batches.newest())
        ScoredParcel.objects.filter(parcel__in=parcels).update(batch=batch)
    return batch


def _write(batch: Batch, report: Callable[[str], None]) -> None:
    _check_wanted(batch)
    previous = editions.published() or batch.edition
    if batch.kind == Batch.Kind.RESCORING:
        report("Rescoring")
        if not batch.to_rescore and not batch.written_to:
            rescoring.plan(batch, previous)
        with scoring.helpers((batch.to_rescore - batch.rescored) // _WORTH_A_HELPER):
            while scoring.score_parts(wait=True, seconds=2):
                _check_wanted(batch)
        _check_wanted(batch)
    report("Publishing")
    _write_days(batch, previous)
    for _ in range(_MOST_ROUNDS):
        _check_wanted(batch)
        if merging.take_in_live_batches(batch) <= _FEW_LEFT:
            break
    with series_lock():
        last = recovery.newest_batch()
        merging.take_in_live_batches(batch)
        with step():
            _record_coverage(batch)
            if batch.kind == Batch.Kind.RESCORING:
                batches.track_coins(list(editions.coins_of(batch.edition)), batch.pk)
            batch.base = None
            batch.save(update_fields=["base"])
        batches.stamp(batch, last.visible_at if last else None)


def _write_days(batch: Batch, previous: Edition) -> None:
    withdrawn, recounted, others = _named_documents(batch, previous)
    named = np.concatenate([withdrawn, recounted, others])
    named = named[named[:, 1] >= batch.written_to]
    named = named[np.argsort(named[:, 1], kind="stable")]
    sizes = np.bincount(named[:, 1] // clock.DAY, minlength=_DAYS)
    for part in _staged(batch, batch.written_to):
        sizes += np.bincount(part["published_at"] // clock.DAY, minlength=_DAYS)
    # One changed document can have its whole day loaded, so what the day already holds counts too.
    with_stored = sizes.copy()
    for day, count in mentions.count_by_day(np.flatnonzero(sizes) * clock.DAY).items():
        with_stored[day] += count
    for start, end in merging.day_ranges(sizes, _IN_MEMORY):
        gathered = mentions.join(list(_staged(batch, start, end)))
        gathered = mentions.take(gathered, np.argsort(gathered["published_at"]))
        times = np.ascontiguousarray(gathered["published_at"])
        for edges in merging.day_ranges(with_stored, _AT_ONCE, start, end):
            _check_wanted(batch)
            fresh = gathered[slice(*np.searchsorted(times, edges))]
            ids = named[slice(*np.searchsorted(named[:, 1], edges)), 0]
            old = mentions.latest(np.union1d(fresh["document_id"], ids), batch.before, batch.pk)
            new = _changed(batch, old, fresh, withdrawn[:, 0], np.intersect1d(ids, recounted[:, 0]))
            settling.settle(batch, old, new, whole_days=previous.fingerprint != batch.edition.fingerprint)
            if batch.kind == Batch.Kind.WITHDRAWAL:
                withdrawing.correct_past(batch, np.unique(mentions.days_of(new)))
            batch.written_to = edges[1]
            batch.save(update_fields=["written_to"])
    batch.written_to = 2**62
    batch.save(update_fields=["written_to"])


def _changed(batch: Batch, old: NDArray, fresh: NDArray, withdrawn: NDArray, recounted: NDArray) -> NDArray:
    """What some documents' mentions are to become, before their weights are settled."""
    if batch.kind == Batch.Kind.RESCORING:
        new = rescoring.rescored(batch, old, fresh)
    else:
        new = arrivals.admitted(batch, old, fresh)
    arrivals.recount(batch, new, recounted)
    if batch.kind == Batch.Kind.WITHDRAWAL:
        withdrawing.withdraw(new, withdrawn)
        backfill = new["late"] & np.isin(new["document_id"], recounted)
        new["first_engagement"][backfill] = new["engagement"][backfill]
    return new


def _named_documents(batch: Batch, previous: Edition) -> tuple[NDArray, NDArray, NDArray]:
    """Ids and times of documents that get no fresh reading: those to withdraw, to reweigh, and only to look at."""
    if batch.kind == Batch.Kind.RESCORING:
        reweigh = previous.multipliers != batch.edition.multipliers
        new_rules = previous.fingerprint != batch.edition.fingerprint
        return (
            _NO_DOCUMENTS,
            reading.in_time_order(where="mature AND erased_at IS NULL") if reweigh else _NO_DOCUMENTS,
            reading.in_time_order(where="erased_at IS NOT NULL") if new_rules else _NO_DOCUMENTS,
        )
    parcels = list(Parcel.objects.filter(scored__batch=batch).values_list("withdrawn", "recounted", "source"))
    withdrawn = reading.in_time_order(ids=[pk for ids, _, _ in parcels for pk in ids])
    recounted = reading.in_time_order(ids=[pk for _, ids, _ in parcels for pk in ids])
    followers = withdrawing.compared_with(withdrawn, sorted({source for *_, source in parcels}))
    return withdrawn, np.concatenate([recounted, followers]), _NO_DOCUMENTS


def _staged(batch: Batch, start: int, end: int = 2**62) -> Iterator[NDArray]:
    """The batch's fresh mentions from a stretch of time."""
    model = RescoringPart if batch.kind == Batch.Kind.RESCORING else ScoredParcel
    overlapping = model.objects.filter(batch=batch, first_time__lt=end, last_time__gte=start)
    for pk in overlapping.order_by("pk").values_list("pk", flat=True):
        one = model.objects.get(pk=pk)
        if isinstance(one, ScoredParcel):
            found = scoring.staged(one, batch.edition)
        else:
            found = np.frombuffer(one.mentions, mentions.MENTION)
        yield mentions.take(found, (found["published_at"] >= start) & (found["published_at"] < end))


def _record_coverage(batch: Batch) -> None:
    parcels = Parcel.objects.filter(scored__batch=batch).defer("documents", "withdrawn", "recounted")
    withdrawals = set(parcels.exclude(withdrawal=None).values_list("withdrawal__source", "withdrawal__undone"))
    days = [coverage.forget(batch, source=source, brought_by=undone) for source, undone in withdrawals]
    changes.log_buckets(batch, np.concatenate([*days, coverage.record(batch, parcels.iterator())]))


def _tidy(batch: Batch) -> None:
    """What can wait until the batch is visible."""
    recovery.newest_batch()
    if batch.merged:  # Otherwise it was the very first, and replaced nothing.
        for changed in changes.of_batch(batch.pk):
            with step():
                revisions.mark_replaced(batch.pk, changed.buckets)
        for day, builder in neighbours.builders(batch.days, batch.pk).items():
            settling.drop_index(day, 0, builder - 1)
    _delete_parts(batch)
    batches.wait_until_visible()
    for pk in list(ScoredParcel.objects.filter(batch=batch).values_list("pk", flat=True)):
        with step():
            ScoredParcel.objects.filter(pk=pk).delete()
            Parcel.objects.filter(pk=pk).only("pk").delete()
    Batch.objects.filter(pk=batch.pk).update(merged=None, days=[])


def _discard(batch: Batch) -> None:
    # Whatever is left of it is never finished, even if it comes to be wanted again.
    Batch.objects.filter(pk=batch.pk).update(written_to=_ABANDONED)
    for changed in changes.of_batch(batch.pk):
        with step():
            mentions.discard(batch.pk, changed.documents["id"])
            revisions.discard(batch.pk, changed.buckets)
    for day in batch.days:
        settling.drop_index(day, batch.pk, batch.pk)
    _delete_parts(batch)
    with step():
        Change.objects.filter(batch=batch).delete()
        Batch.objects.filter(pk=batch.pk).delete()


def _delete_parts(batch: Batch) -> None:
    for pk in list(RescoringPart.objects.filter(batch=batch).values_list("pk", flat=True)):
        RescoringPart.objects.filter(pk=pk).delete()
