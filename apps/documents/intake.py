"""Storing documents. Collectors, files and the API all come through `store`."""

from collections.abc import Container, Sequence
from datetime import timedelta
from functools import lru_cache

from django.db import transaction

from apps.core import clock, jobs
from apps.core.errors import Invalid
from apps.core.hashing import keyed_number
from apps.documents import repeats, rows, sources
from apps.documents.identity import document_key
from apps.documents.models import Document, Import, Parcel, Source
from apps.documents.records import (
    EARLIEST,
    KINDS,
    MAX_COUNT,
    MAX_FIELD_LENGTH,
    MAX_PUBLISHER_LENGTH,
    MAX_TEXT_LENGTH,
    METRICS,
    Record,
    Span,
)
from apps.markets.coins import symbols_by_ticker

MATURE_AFTER = clock.DAY
"""Likes counted sooner than this say more about a post's age than about its reception."""
MAX_AHEAD = timedelta(days=1)

_NO_COUNTS = (None,) * len(METRICS)


class Checker:
    """Says why a record cannot be stored."""

    def __init__(self) -> None:
        self._latest = clock.now() + MAX_AHEAD
        self._coins: Container[str] = symbols_by_ticker()

    def problem(self, record: Record) -> Invalid | None:
        if not EARLIEST <= record.published_at <= self._latest:
            when = f"before {EARLIEST.year}" if record.published_at < EARLIEST else "in the future"
            return Invalid(f"The time {record.published_at:%Y-%m-%d %H:%M} is {when}.", field="published_at")
        if not (record.title.strip() or record.text.strip()):
            return Invalid("There is no title or text.", field="text")
        if len(record.title) + len(record.text) > MAX_TEXT_LENGTH:
            return Invalid(f"Title and text are over {MAX_TEXT_LENGTH:,} characters.", field="text")
        if len(record.id) > MAX_FIELD_LENGTH or len(record.url) > MAX_FIELD_LENGTH:
            field = max("id", "url", key=lambda name: len(getattr(record, name)))
            return Invalid(f"The {field} is over {MAX_FIELD_LENGTH:,} characters.", field=field)
        if record.kind and record.kind not in KINDS:
            return Invalid(f"The kind must be one of {', '.join(KINDS)}.", field="kind")
        if record.coin and record.coin.upper() not in self._coins:
            return Invalid(f"Unknown coin {record.coin[:40]!r}.", field="coin")
        if record[-len(METRICS) :] != _NO_COUNTS:
            for name, count in zip(METRICS, record[-len(METRICS) :], strict=True):
                low, high = (0, 1) if name == "upvote_ratio" else (-MAX_COUNT, MAX_COUNT)
                if count is not None and not low <= count <= high:  # type: ignore[operator]
                    return Invalid(f"{name} must be from {low:,} to {high:,}.", field=name)
        return None


def store(
    source: Source, records: Sequence[Record], *, spans: Sequence[Span] | None = None, run: Import | None = None
) -> int:
    """Store the records that are new, queue them for scoring, and return how many there were.

    Records must come from a file reader or have passed a `Checker`. A collector gives the `spans` it polled, and calls
    this in the transaction that moves its cursor; without `spans`, the source covers the days of its new documents.
    """
    now = clock.epoch(clock.now())
    source_id, run_id = source.pk, run and run.pk
    coin = source.coin.symbol if source.coin else ""
    symbols = symbols_by_ticker() if any(record.coin for record in records) else {}
    given: dict[bytes, rows.Row] = {}
    for record in reversed(records):
        key = document_key(record, source_id=None if run else source_id)
        published, counts = int(record.published_at.timestamp()), record[-len(METRICS) :]
        kind = record.kind or source.kind
        # Of a post, such a column names the app that sent it or the person's own channel.
        publisher = _storable(record.publisher[:MAX_PUBLISHER_LENGTH]) if record.publisher and kind == "news" else None
        own = record.coin.upper()
        given[key] = (
            *(key, source_id, run_id, now, kind, published),
            *(_storable(record.title), _storable(record.text), symbols.get(own, own[:15]) or coin),
            *(_storable(record.id), _storable(record.url), publisher, author_hash(record.author)),
            *(*counts, counts != _NO_COUNTS and now - published >= MATURE_AFTER),
        )
    if run and source_id not in run.sources:
        run.sources.append(source_id)
    with transaction.atomic():
        new, taken_over = rows.insert(given.values()), dict[int, rows.Row]()
        if len(new) < len(given):
            for row in new.values():
                del given[row[rows.KEY]]
            added, taken_over = repeats.settle(source, given)
            new |= added
        if source.kind in KINDS and (new or taken_over or spans):
            rows.queue(source, new | taken_over, spans, brought_by=run, recounted=list(taken_over))
    return len(new) + (0 if run else len(taken_over))


@transaction.atomic
def update_engagement(source: Source, records: Sequence[Record]) -> int:
    """Take fresh counts for documents already stored, found by their records' identity. Returns how many changed."""
    counts = {document_key(record, source_id=source.pk): record[-len(METRICS) :] for record in records}
    now, changed = clock.now(), []
    own = Document.objects.filter(key__in=counts, source=source, erased_at=None)
    if source.pk in sources.of_write_keys():
        own = own.filter(sources.NOT_IMPORTED)
    for document in own.only("key", "published_at", "mature", *METRICS):
        before = (*(getattr(document, name) for name in METRICS), document.mature)
        fresh = [old if new is None else new for old, new in zip(before, counts[bytes(document.key)], strict=False)]
        mature = tuple(fresh) != _NO_COUNTS and (now - document.published_at).total_seconds() >= MATURE_AFTER
        if counts[bytes(document.key)] != _NO_COUNTS and (*fresh, mature) != before:
            for name, value in zip((*METRICS, "mature"), (*fresh, mature), strict=True):
                setattr(document, name, value)
            changed.append(document)
    if changed:
        Document.objects.bulk_update(changed, [*METRICS, "mature"], batch_size=200)
        Parcel.objects.create(source=source, kinds=0, recounted=[document.pk for document in changed])
        jobs.nudge("score")
    return len(changed)


@lru_cache(maxsize=20_000)
def author_hash(author: str) -> int | None:
    """Keyed, so that the database does not say who wrote what. A missing author is no one."""
    author = author.strip().removeprefix("@").lower()
    return keyed_number(f"author\0{author}") if author and author != "[deleted]" else None


def _storable(text: str) -> str:
    """PostgreSQL refuses NUL, and both databases refuse half a surrogate pair."""
    return (text if text.isascii() else text.encode(errors="replace").decode()).replace("\0", "")
