"""Concept series. A version's family holds the documents that match it, and sentiment's buckets give the rest."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from apps.concepts import progress, versions
from apps.concepts.models import ConceptVersion
from apps.core import clock
from apps.markets.coins import coin_ids
from apps.sentiment.reading.series import Series, View, statuses, with_nulls
from apps.sentiment.storage import batches, revisions, sums
from apps.sentiment.storage.mentions import SCORE_UNIT

LONGEST_DELAY = 2 * clock.DAY
"""A bucket that first appears longer than this after its end was not seen live."""


class ConceptBucketRow(TypedDict):
    """One coin over [start, end). `mean` is over all `volume` documents, of which `matches` are about the concept."""

    coin: str
    start: datetime
    end: datetime
    volume: int | None
    mean: float | None
    matches: int | None
    status: Literal["open", "closed", "gap", "pending"]
    version: int
    available_at: datetime | None
    usable_at: datetime | None
    backfilled: bool


class Totals(NamedTuple):
    """One entry for each bucket asked for; zeros where there is nothing."""

    volume: NDArray
    matches: NDArray
    weight: NDArray
    score: NDArray

    @classmethod
    def of(cls, every: NDArray, own: NDArray) -> "Totals":
        """From sentiment's sums and the concept's. `matching.with_scores` says what their columns hold."""
        weight = every[..., sums.WEIGHT] - own[..., sums.ENGAGED]
        return cls(every[..., sums.VOLUME], own[..., sums.POSITIVE], weight, own[..., sums.SCORE])

    @property
    def mean(self) -> NDArray:
        return np.divide(
            self.score, self.weight * 1.0 * SCORE_UNIT, np.full(self.score.shape, np.nan), where=self.weight > 0
        )


def totals(version: ConceptVersion, coin_id: int, starts: range) -> Totals:
    """As far as the version has read. `starts` may begin at any hour, and step by any whole number of hours."""
    aligned = starts.start % revisions.stored_interval(starts.step) == 0
    parts = 1 if aligned else starts.step // clock.HOUR
    view = View(
        range(starts.start, starts.start + len(starts) * starts.step, starts.step // parts), batch=version.read_to or 0
    )
    every, subset = view.subsets([coin_id])
    found = Totals.of(every, subset(sums.concept_family(version.pk)))
    return Totals(*(column.reshape(len(starts), parts).sum(axis=1) for column in found))


def series_rows(
    slug: str,
    *,
    coins: Sequence[str] | None,
    starts: range,
    kinds: Sequence[str] | None = None,
    as_of: datetime | None = None,
    first: bool = False,
) -> list[ConceptBucketRow]:
    """Every bucket of every coin, by coin and then by time. A pending one has changes that are not yet read."""
    now = min(as_of, clock.now()) if as_of else clock.now()
    history, symbols = versions.served_up_to(slug, now), coin_ids(coins, market=True)
    ids, read = list(symbols.values()), progress.last(now)
    read_to = read.batch if history[-1].served_at else 0
    # In the millisecond that a batch is read nothing later is pending, so that it gives first vintages exactly.
    just_read = read_to and clock.milliseconds(read.visible_at) == clock.milliseconds(now)
    newest = read_to if just_read else batches.visible_batch(now)
    view = View(starts, kinds=kinds, as_of=as_of and now, first=first, batch=read_to)
    known = shown = view.table(ids, zscores=False)
    pending = known.pending
    if unread := progress.unread(read_to, newest, limit=1):
        shown = View(starts, kinds=kinds, as_of=as_of and now, first=first, batch=newest).table(ids, zscores=False)
        changed = (shown.available_ms >= clock.milliseconds(unread[0][1])) | (shown.raw_volume != known.raw_volume)
        pending = shown.pending | changed

    moment = progress.read_at(known.available_ms)
    served_at = np.array([clock.milliseconds(one.served_at) if one.served_at else 2**62 for one in history])
    chosen, in_hindsight = _choose(served_at, known, moment, starts.step, first=first)
    every, subset = view.subsets(ids)
    own = np.zeros_like(every)
    for at in np.unique(chosen).tolist():
        own[chosen == at] = subset(sums.concept_family(history[at].pk))[chosen == at]
    total = Totals.of(every, own)

    has_time = (known.available_ms > 0) & ~pending & (read_to > 0)
    available = np.maximum(moment, served_at[chosen]) * has_time
    usable = np.where(in_hindsight, known.available_ms, available)
    usable = np.where(known.backfilled, (known.start + starts.step) * 1000, usable) * has_time
    unknown = (shown.gap & ~pending) | (pending & (total.volume == 0))
    columns = {
        "coin": [symbol for symbol in symbols for _ in starts],
        "start": list(map(clock.from_epoch, starts)) * len(ids),
        "end": [clock.from_epoch(start + starts.step) for start in starts] * len(ids),
        "volume": with_nulls(total.volume.ravel(), unknown.ravel()),
        "mean": with_nulls(total.mean.ravel().round(6) + 0.0, total.weight.ravel() <= 0),
        "matches": with_nulls(total.matches.ravel(), unknown.ravel()),
        "status": statuses(Series(*(column.ravel() for column in shown._replace(pending=pending)))),
        "version": np.array([one.number for one in history])[chosen].ravel().tolist(),
        "available_at": [clock.from_milliseconds(at) if at else None for at in available.ravel().tolist()],
        "usable_at": [clock.from_milliseconds(at) if at else None for at in usable.ravel().tolist()],
        "backfilled": ((known.backfilled | in_hindsight) & has_time).ravel().tolist(),
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]  # type: ignore[misc]


def _choose(served_at: NDArray, known: Series, moment: NDArray, step: int, *, first: bool) -> tuple[NDArray, NDArray]:
    """Each bucket's version, as a position, and whether it is a first vintage that no one saw at the time.

    One that was seen live keeps the version that was served then. All else is of the newest.
    """
    closed = first & ~known.open & ~known.backfilled & (moment > 0)
    then = np.searchsorted(served_at, moment, "right") - 1
    live = closed & (then >= 0) & (moment <= (known.start + step + LONGEST_DELAY) * 1000)
    return np.where(live, then, len(served_at) - 1), closed & ~live
