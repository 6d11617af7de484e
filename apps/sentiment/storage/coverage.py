"""Which sources were active in each hour, and which of them covered it.

A day's coverage is revised like a bucket. It has one row for each source, with a bit for each hour.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from django.db import transaction
from numpy.typing import NDArray

from apps.core import clock
from apps.core.clock import DAY, HOUR
from apps.documents.models import Parcel
from apps.sentiment.models import Batch, SourceSpan
from apps.sentiment.storage import revisions

SOURCE, KINDS, ACTIVE, COVERED, PROMPTLY_ACTIVE, PROMPTLY_COVERED, COVERED_IN_TIME = range(7)
"""Columns. "Promptly" is known within a day of the hour's end, and "in time" before its end."""
WIDTH, DTYPE = 7, "<i4"


@transaction.atomic
def record(batch: Batch, parcels: Iterable[Parcel]) -> None:
    now = clock.epoch(clock.now())
    marks: defaultdict[int, dict[int, list[int]]] = defaultdict(dict)
    for source, kinds, start, end, covered in _spans(parcels):
        for day in range(start // DAY * DAY, end, DAY):
            hours = _hours(day, start, end)
            prompt, in_time = hours & _hours(day, now - DAY, 2**40), hours & _hours(day, now, 2**40)
            mark = [source, kinds, hours, hours * covered, prompt, prompt * covered, in_time * covered]
            _merge(marks[day], mark)
    before = revisions.newest(revisions.COVERAGE, DAY, list(marks))
    changed = {}
    for day, sources in marks.items():
        for held in np.frombuffer(before.get(day, b""), DTYPE).reshape(-1, WIDTH).tolist():
            _merge(sources, held)
        packed = np.array(sorted(sources.values()), DTYPE).tobytes()
        if packed != before.get(day):
            changed[day] = packed
    revisions.write(batch.pk, revisions.COVERAGE, DAY, changed, replacing=[day for day in changed if day in before])


def _merge(sources: dict[int, list[int]], mark: list[int]) -> None:
    held = sources.get(mark[SOURCE])
    sources[mark[SOURCE]] = [a | b for a, b in zip(held, mark, strict=True)] if held else mark


def _hours(day: int, start: int, end: int) -> int:
    """A bit for each hour of the day that overlaps [start, end)."""
    first, last = min(max((start - day) // HOUR, 0), 24), min(max(-((day - end) // HOUR), 0), 24)
    return max((1 << last) - (1 << first), 0)


def _spans(parcels: Iterable[Parcel]) -> Iterator[tuple[int, int, int, int, bool]]:
    days: defaultdict[int, set[int]] = defaultdict(set)
    kinds: defaultdict[int, int] = defaultdict(int)
    for parcel in parcels:
        for start, end, covered in parcel.spans:
            if start < end:
                yield parcel.source_id, parcel.kinds, start, end, covered
        if parcel.days:
            days[parcel.source_id].update(parcel.days)
            kinds[parcel.source_id] |= parcel.kinds
    for source, covered_days in days.items():
        for day in covered_days:
            yield source, kinds[source], day, day + DAY, True
        # A source that is not polled is active from the first day it ever covered to the last.
        first, last = min(covered_days), max(covered_days)
        span = SourceSpan.objects.get_or_create(source=source, defaults={"first_day": first, "last_day": last})[0]
        for start, end in ((first, span.first_day), (span.last_day, last), (first, last)):
            if start < end:
                yield source, kinds[source], start, end, False
        span.first_day, span.last_day = min(first, span.first_day), max(last, span.last_day)
        span.save()


def shares(starts: range, batch: int, kinds: int, *, first: bool) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """For each bucket: the share covered, whether that was learnt late, when it was known, and under which edition.

    `first` leaves out what was learnt late, wherever anything was covered promptly.
    """
    days = range(starts.start // DAY * DAY, starts.stop, DAY)
    held = revisions.read(revisions.COVERAGE, days, batch, WIDTH, DTYPE)
    place = (held.start - days.start) // DAY
    asked = held.rows[:, KINDS] & kinds > 0
    rows, day = held.rows[asked], place[held.owner[asked]]
    per_day = DAY // starts.step
    within = (starts.start - days.start) // starts.step + np.arange(len(starts))

    def hours(column: int) -> NDArray:
        if per_day == 1:
            return np.bincount(day, np.bitwise_count(rows[:, column]), len(days))
        bits = rows[:, column, None] >> np.arange(24) & 1
        return np.bincount((day[:, None] * 24 + np.arange(24)).ravel(), bits.ravel(), len(days) * 24)[within]

    covered, active, prompt = hours(COVERED), hours(ACTIVE), hours(PROMPTLY_COVERED)
    if first:
        covered, active = np.where(prompt, prompt, covered), np.where(prompt, hours(PROMPTLY_ACTIVE), active)
    visible_at, edition = np.zeros((2, len(days)), np.int64)
    visible_at[place], edition[place] = held.visible_at, held.edition
    ends = np.arange(starts.start, starts.stop, starts.step) + starts.step
    known_at = np.where(
        hours(COVERED_IN_TIME), np.minimum(ends, visible_at[within // per_day]), visible_at[within // per_day]
    )
    return covered / np.maximum(active, 1), prompt == 0, known_at, edition[within // per_day]
