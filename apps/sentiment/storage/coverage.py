"""Which sources were active in each hour, and which of them covered it.

A day's coverage is revised like a bucket.
It has a row for each source, import and set of kinds, with a bit for each hour.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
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
    own, now = revisions.held(days, batch, WIDTH, DTYPE, only_own=True), clock.epoch(clock.now())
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
    return Timeline(starts, batch, kinds, every=False).at()


class Timeline:
    """The coverage of some buckets in one batch or, with `every`, at each moment up to it, as withdrawals left it."""

    def __init__(self, starts: range, batch: int, kinds: int, *, every: bool) -> None:
        self._starts = starts
        self._ends = (np.arange(len(starts)) + 1) * starts.step + starts.start
        days = range(starts.start // DAY * DAY, starts.start + len(starts) * starts.step, DAY)
        held = (revisions.history if every else revisions.read)([revisions.COVERAGE], days, batch, WIDTH, DTYPE)
        if every:
            held = _without_withdrawn(held)
        time, edition = batches.times_and_editions(held.batch)
        # Position 0 stands for no revision.
        self._key = np.r_[-1, _moment_key(held.start, time)]
        self._time, self._edition = np.r_[0, time], np.r_[0, edition]

        asked = (held.rows[:, KINDS] & kinds) != 0
        rows, owner = held.rows[asked], held.owner[asked]
        # A source counts once, however many of its imports reach a day.
        first = np.flatnonzero(np.diff(owner << 32 | rows[:, SOURCE], prepend=-1))
        rows, owner = np.bitwise_or.reduceat(rows, first) if len(first) else rows, owner[first] + 1

        # Each bucket is made of pieces that lie within one day.
        self._pieces = max(starts.step // DAY, 1)
        self._width = min(max(starts.step, HOUR), DAY)
        self._piece_start = (self._ends - starts.step)[:, None] + np.arange(self._pieces) * DAY
        per_day, hours = DAY // self._width, self._width // HOUR
        self._hours = np.zeros((len(self._key), WIDTH, per_day), np.int32)
        first_hours, one_piece = np.arange(per_day) * hours, (1 << hours) - 1
        counts = np.bitwise_count((rows[:, :, None] >> first_hours) & one_piece)
        revision, first = np.unique(owner, return_index=True)
        if len(first):
            self._hours[revision] = np.add.reduceat(counts, first, dtype=np.int32)

    def at(self, moments: NDArray | None = None, buckets: NDArray | None = None, *, prompt: bool = False) -> Shares:
        """For the buckets at these positions, each at its own moment. By default: all, at the end.

        `prompt` leaves out what was learnt late, wherever anything was covered promptly.
        """
        buckets = np.arange(len(self._ends)) if buckets is None else buckets
        start, end = self._piece_start[buckets], self._ends[buckets] * 1000
        asked = _moment_key(start, _LATEST if moments is None else moments[:, None])
        at = np.searchsorted(self._key, asked, "right") - 1
        at *= _same_day(self._key[at], asked)
        hours = self._hours[at, :, start % DAY // self._width].sum(axis=1)
        covered, active, promptly = hours[:, COVERED], hours[:, ACTIVE], hours[:, PROMPTLY_COVERED]
        if prompt:
            covered, active = (
                np.where(promptly, promptly, covered),
                np.where(promptly, hours[:, PROMPTLY_ACTIVE], active),
            )
        newest = at[np.arange(len(at)), self._time[at].argmax(axis=1)]
        time = self._time[newest]
        in_time = (hours[:, COVERED_IN_TIME] > 0) & (self._starts.step >= HOUR)
        known_at = np.where(in_time, np.minimum(end, time), time)
        return Shares(covered / np.maximum(active, 1), promptly == 0, known_at, self._edition[newest])

    def first_covered(self) -> NDArray:
        """For each bucket, the first moment from its end on at which it was covered; 0 if it has not been."""
        end = self._ends * 1000
        moment, found = end.copy(), np.zeros(len(end), np.int64)
        waiting = np.arange(len(end))
        while len(waiting):
            covered = self.at(moment[waiting], waiting).share > 0
            found[waiting[covered]] = moment[waiting[covered]]
            waiting = waiting[~covered]
            asked = _moment_key(self._piece_start[waiting], moment[waiting, None])
            following = np.searchsorted(self._key, asked, "right") % len(self._key)
            same_day = _same_day(self._key[following], asked)
            moment[waiting] = np.where(same_day, self._time[following], _LATEST).min(axis=1)
            waiting = waiting[moment[waiting] < _LATEST]
        return found


_TIME_BITS = 44
_LATEST = (1 << _TIME_BITS) - 1


def _moment_key(start: NDArray, moment: NDArray | int) -> NDArray:
    """Sorts by day, then by moment."""
    return (start // DAY) << _TIME_BITS | moment


def _same_day(key: NDArray, other: NDArray) -> NDArray:
    return (key >> _TIME_BITS) == (other >> _TIME_BITS)


def _without_withdrawn(held: revisions.Revisions) -> revisions.Revisions:
    """A row that a later revision of its day lacks was withdrawn. Revisions that then change nothing are left out."""
    whose = np.unique(held.rows[:, SOURCE].astype(np.int64) << 32 | held.rows[:, IMPORT], return_inverse=True)[1]
    last_revision = (np.searchsorted(held.bucket, held.bucket, "right") - 1)[held.owner]
    # A row stays if its source and import are in every revision from its own to the day's last.
    place = whose * len(held.bucket) + held.owner
    present, to_come = np.unique(place), last_revision - held.owner
    stays = np.searchsorted(present, place + to_come, "right") - np.searchsorted(present, place) == to_come + 1
    packed = revisions.pack(held.rows[stays], held.owner[stays], np.arange(len(held.bucket)))
    is_first = np.diff(held.bucket, prepend=0) != 0
    kept = [at for at, rows in enumerate(packed) if rows != (b"" if is_first[at] else packed[at - 1])]
    rows, owner = revisions.unpack([packed[at] for at in kept], WIDTH, DTYPE)
    return revisions.Revisions(held.bucket[kept], held.batch[kept], rows, owner)
