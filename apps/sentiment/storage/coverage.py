"""Which sources were active in each hour, and which of them covered it.

A day's coverage is revised like a bucket.
It has a row for each source, import and set of kinds, with a bit for each hour.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from apps.core import clock
from apps.core.clock import DAY, HOUR
from apps.documents import reading
from apps.documents.models import Parcel
from apps.sentiment.models import Batch
from apps.sentiment.storage import batches, revisions

SOURCE, KINDS, ACTIVE, COVERED, PROMPTLY_ACTIVE, PROMPTLY_COVERED, COVERED_IN_TIME, IMPORT = range(8)
"""Columns. "Promptly" is known within a day of the hour's end, and "in time" before its end. IMPORT is an id, or 0."""
WIDTH, DTYPE = 8, "<i4"
LONGEST_SILENCE = 14 * DAY
"""A source that is not polled is active between two days on which it brought documents, if they are this close."""
ALL_DAYS = range(0, 2**32, DAY)
_PUBLISHING = 10
"""Seconds from now within which what is recorded will be visible."""

_Rows = dict[tuple[int, int, int], list[int]]


class _Span(NamedTuple):
    source: int
    brought_by: int
    kinds: int
    start: int
    end: int
    covered: bool


def record(batch: Batch, parcels: Iterable[Parcel]) -> NDArray:
    """Add what these parcels cover, and return the keys of the days that changed."""
    now = clock.epoch(clock.now())
    marks: defaultdict[int, _Rows] = defaultdict(dict)
    for source, brought_by, kinds, start, end, covered in _spans(parcels, batch, now):
        for day in range(start // DAY * DAY, end, DAY):
            hours = _hours(day, start, end)
            prompt, in_time = hours & _hours(day, now - DAY, 2**40), hours & _hours(day, now + _PUBLISHING, 2**40)
            mark = [source, kinds, hours, hours * covered, prompt, prompt * covered, in_time * covered, brought_by]
            _merge(marks[day], mark)
    days = revisions.bucket_key(revisions.COVERAGE, DAY, np.array(sorted(marks), np.int64))
    before = revisions.held(days, batch, WIDTH, DTYPE)
    held = _by_day(before)
    for day, rows in held.items():
        for row in rows:
            _merge(marks[day], row)
    return _write(batch, {day: sorted(rows.values()) for day, rows in marks.items()}, before)


def forget(batch: Batch, *, source: int | None, brought_by: int | None) -> NDArray:
    """Take out all that a source or an import covered, and return the keys of the days that changed."""
    before = revisions.read(revisions.COVERAGE, ALL_DAYS, batch.before, WIDTH, DTYPE)
    days = {
        day: [row for row in rows if row[SOURCE] != source and row[IMPORT] != brought_by]
        for day, rows in _by_day(before).items()
    }
    return _write(batch, days, before)


def mark_delayed(batch: Batch, days: NDArray) -> None:
    """A batch that is stamped long after it was written did not cover in time the hours that have ended meanwhile."""
    if not len(days):
        return
    own, now = revisions.made_in(batch.pk, days, WIDTH, DTYPE), clock.epoch(clock.now())
    earlier = _by_day(revisions.read(revisions.COVERAGE, ALL_DAYS, batch.pk - 1, WIDTH, DTYPE))
    changed = _by_day(own)
    for day, rows in changed.items():
        in_time = {_whose(row): row[COVERED_IN_TIME] for row in earlier.get(day, ())}
        for row in rows:
            row[COVERED_IN_TIME] &= _hours(day, now + _PUBLISHING, 2**40) | in_time.get(_whose(row), 0)
    _write(batch, changed, own)


def _by_day(held: revisions.Revisions) -> dict[int, list[list[int]]]:
    starts = held.start.tolist()
    days: dict[int, list[list[int]]] = {day: [] for day in starts}
    for owner, row in zip(held.owner.tolist(), held.rows.tolist(), strict=True):
        days[starts[owner]].append(row)
    return days


def _write(batch: Batch, days: dict[int, list[list[int]]], before: revisions.Revisions) -> NDArray:
    held = _by_day(before)
    changed = sorted(day for day, rows in days.items() if rows != held.get(day))
    keys = revisions.bucket_key(revisions.COVERAGE, DAY, np.array(changed, np.int64))
    if changed:
        among = np.isin(before.bucket, keys)
        before = before._replace(bucket=before.bucket[among], batch=before.batch[among])
        revisions.write(batch, keys, [np.array(days[day], DTYPE).tobytes() for day in changed], before)
    return keys


def _whose(row: list[int]) -> tuple[int, int, int]:
    return row[SOURCE], row[IMPORT], row[KINDS]


def _merge(rows: _Rows, mark: list[int]) -> None:
    key = _whose(mark)
    rows[key] = [a | b for a, b in zip(rows[key], mark, strict=True)] if key in rows else mark


def _hours(day: int, start: int, end: int) -> int:
    """A bit for each hour of the day that overlaps [start, end)."""
    first, last = min(max((start - day) // HOUR, 0), 24), min(max(-((day - end) // HOUR), 0), 24)
    return max((1 << last) - (1 << first), 0)


def _spans(parcels: Iterable[Parcel], batch: Batch, now: int) -> Iterator[_Span]:
    days: defaultdict[tuple[int, int], set[int]] = defaultdict(set)
    kinds: defaultdict[int, int] = defaultdict(int)
    for parcel in parcels:
        source = parcel.source_id
        yield from (_Span(source, 0, parcel.kinds, *span) for span in parcel.spans if span[0] < span[1])
        kinds[source] |= parcel.kinds
        if parcel.days and parcel.withdrawal_id:
            # These documents passed to whoever else had brought them.
            for _, brought_by, time in reading.fields(parcel.documents, "brought_by_id", "published_at"):
                days[source, brought_by or 0].add(time // DAY * DAY)
        elif parcel.days:
            days[source, parcel.brought_by_id or 0].update(parcel.days)

    today = now // DAY * DAY
    for (source, brought_by), covered in days.items():
        yield from (_Span(source, brought_by, kinds[source], day, day + DAY, True) for day in covered)
        if not brought_by:
            # Posts show only a recent silence, so that backdated ones cannot lower the coverage of anyone's history.
            covered = {day for day in covered if today - DAY <= day <= today}
            covered |= _days_covered(source, batch, today) if covered else set()
        for earlier, later in pairwise(sorted(covered)):
            if DAY < later - earlier <= LONGEST_SILENCE:
                yield _Span(source, brought_by, kinds[source], earlier + DAY, later, False)


def _days_covered(source: int, batch: Batch, today: int) -> set[int]:
    """The last day, if it is recent, that a source's posts covered promptly."""
    held = revisions.read(
        revisions.COVERAGE, range(today - LONGEST_SILENCE, today + DAY, DAY), batch.before, WIDTH, DTYPE
    )
    own = (held.rows[:, SOURCE] == source) & (held.rows[:, IMPORT] == 0) & (held.rows[:, PROMPTLY_COVERED] != 0)
    return set(held.start[held.owner[own]][-1:].tolist())


def by_source(days: range, batch: int) -> tuple[NDArray, NDArray]:
    """The ids of the sources that were active on these days, and their rows by source, day and column."""
    held = revisions.read(revisions.COVERAGE, days, batch, WIDTH, DTYPE)
    sources, which = np.unique(held.rows[:, SOURCE], return_inverse=True)
    table = np.zeros((len(sources), len(days), WIDTH), np.int64)
    np.bitwise_or.at(table, (which, (held.start[held.owner] - days.start) // DAY), held.rows)
    return sources, table


class Shares(NamedTuple):
    share: NDArray
    late: NDArray
    """Whether nothing was covered promptly."""
    known_at: NDArray
    """In epoch milliseconds."""
    edition: NDArray


def shares(starts: range, batch: int, kinds: int) -> Shares:
    """The coverage of each bucket in a batch."""
    return Coverage(starts, batch, kinds).latest()


class Coverage:
    """The coverage of some buckets: in one batch, or at earlier moments as it would have been without the withdrawn.

    A day has a revision for each source and hour, so only those that are asked for are read.
    """

    def __init__(self, starts: range, batch: int, kinds: int) -> None:
        self._starts, self._batch, self._kinds = starts, batch, kinds
        self._ends = (starts.start + (np.arange(len(starts)) + 1) * starts.step) * 1000
        # Each bucket is made of pieces that lie within one day.
        pieces = (self._ends // 1000 - starts.step)[:, None] + np.arange(max(starts.step // DAY, 1)) * DAY
        self._days, self._hours = revisions.bucket_key(revisions.COVERAGE, DAY, pieces), pieces % DAY // HOUR
        days = range(starts.start // DAY * DAY, starts.start + len(starts) * starts.step, DAY)
        self._held = revisions.read(revisions.COVERAGE, days, batch, WIDTH, DTYPE)

    def latest(self, *, prompt: bool = False) -> Shares:
        """`prompt` leaves out what was learnt late, wherever anything was covered promptly."""
        return self._shares(self._held, _positions(self._held.bucket, self._days), np.arange(len(self._ends)), prompt)

    def at(self, buckets: NDArray, moments: NDArray) -> Shares:
        """For the buckets at these positions, each at its own time in epoch milliseconds."""
        return self._in_batches(buckets, np.minimum(batches.visible_at_each(moments), self._batch))

    def first_covered(self, buckets: NDArray) -> NDArray:
        """For these buckets, which are covered by now: the first moment from its end on at which each was."""
        low = np.minimum(batches.visible_at_each(self._ends[buckets]), self._batch)
        moments = self._ends[buckets]
        waiting = np.flatnonzero(self._in_batches(buckets, low).share == 0)
        if len(waiting):
            # What is covered stays so, which allows a binary search among the batches that revised these days.
            buckets = buckets[waiting]
            revised = revisions.batches_of(np.unique(self._days[buckets]), self._batch)
            last = np.r_[self._held.batch, 0][_positions(self._held.bucket, self._days[buckets])].max(axis=1)
            low, high = np.searchsorted(revised, low[waiting], "right"), np.searchsorted(revised, last)
            while len(unsure := np.flatnonzero(low < high)):
                middle = (low[unsure] + high[unsure]) // 2
                covered = self._in_batches(buckets[unsure], revised[middle]).share > 0
                high[unsure[covered]], low[unsure[~covered]] = middle[covered], middle[~covered] + 1
            moments[waiting] = batches.times_and_editions(revised[high])[0]
        return moments

    def _in_batches(self, buckets: NDArray, batch: NDArray) -> Shares:
        held, revision = revisions.days_in_force(self._days[buckets], batch[:, None], WIDTH, DTYPE)
        # A row that a later withdrawal's revision of its day lacks was withdrawn.
        stays = np.ones(len(held.rows), bool)
        for withdrawal, left in self._after_withdrawals.items():
            revised = np.isin(held.bucket, left.bucket) & (held.batch < withdrawal)
            stays &= ~revised[held.owner] | np.isin(_day_and_holder(held), _day_and_holder(left))
        return self._shares(held._replace(rows=held.rows[stays], owner=held.owner[stays]), revision, buckets, False)

    @cached_property
    def _after_withdrawals(self) -> dict[int, revisions.Revisions]:
        earlier = [batch for batch in batches.withdrawals() if batch <= self._batch]
        return {batch: revisions.made_in(batch, self._held.bucket, WIDTH, DTYPE) for batch in earlier}

    def _shares(self, held: revisions.Revisions, revision: NDArray, buckets: NDArray, prompt: bool) -> Shares:
        """`revision` has, for each piece of these buckets, the position of its day in `held`, or -1."""
        pieces, which = np.unique(revision * 24 + self._hours[buckets], return_inverse=True)
        hours = self._source_hours(held, *np.divmod(pieces, 24))[which.reshape(revision.shape)].sum(axis=1)
        covered, active, promptly = hours[:, COVERED], hours[:, ACTIVE], hours[:, PROMPTLY_COVERED]
        if prompt:
            covered = np.where(promptly, promptly, covered)
            active = np.where(promptly, hours[:, PROMPTLY_ACTIVE], active)
        time, edition = batches.times_and_editions(np.r_[held.batch, 0][revision].max(axis=1, initial=0))
        in_time = (hours[:, COVERED_IN_TIME] > 0) & (self._starts.step >= HOUR)
        known_at = np.where(in_time, np.minimum(self._ends[buckets], time), time)
        return Shares(covered / np.maximum(active, 1), promptly == 0, known_at, edition)

    def _source_hours(self, held: revisions.Revisions, revision: NDArray, first_hour: NDArray) -> NDArray:
        """For each piece, and each column that has a bit for each hour: how many are set, over all sources."""
        asked = (held.rows[:, KINDS] & self._kinds) != 0
        rows, owner = held.rows[asked], held.owner[asked]
        # A source counts once, however many rows it has.
        first = np.flatnonzero(np.diff(owner << 32 | rows[:, SOURCE], prepend=-1))
        if len(first) < len(rows):
            rows, owner = np.bitwise_or.reduceat(rows, first), owner[first]
        low, high = (np.searchsorted(owner, revision, side) for side in ("left", "right"))
        ends, piece = np.cumsum(high - low), np.repeat(np.arange(len(revision)), high - low)
        one_piece = (1 << min(max(self._starts.step // HOUR, 1), 24)) - 1
        bits = rows[np.arange(len(piece)) + (high - ends)[piece]] >> first_hour[piece, None].astype(np.int32)
        running = np.zeros((len(piece) + 1, WIDTH), np.int32)
        np.cumsum(np.bitwise_count(bits & one_piece), axis=0, out=running[1:])
        return running[ends] - running[ends - (high - low)]


def _positions(known: NDArray, asked: NDArray) -> NDArray:
    """Of each value asked for among those known, which are in order; -1 if it is not there."""
    at = np.searchsorted(known, asked)
    return np.where(np.r_[known, 0][at] == asked, at, -1)


def _day_and_holder(held: revisions.Revisions) -> NDArray:
    """One number for each row. Ids of sources and imports fit in 23 bits."""
    day, rows = held.start[held.owner] // DAY, held.rows.astype(np.int64)
    return day << 46 | rows[:, SOURCE] << 23 | rows[:, IMPORT]
