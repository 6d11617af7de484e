"""Which batch readers see, and making one visible."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np
from django.db import transaction
from numpy.typing import NDArray

from apps.core import clock, sql
from apps.sentiment import editions
from apps.sentiment.models import CURRENT, Batch, Edition, TrackedCoin

VISIBLE_BATCH = "SELECT id FROM sentiment_batch WHERE visible_at <= %s ORDER BY visible_at DESC, id DESC LIMIT 1"
"""Takes epoch milliseconds."""

COMMIT_TIME = timedelta(milliseconds=200)
_MILLISECOND = timedelta(milliseconds=1)
_ROOM_FOR_LIVE_BATCHES = 10**8
_SLIGHTLY_AHEAD = timedelta(seconds=3)


def visible_batch(as_of: datetime | None = None) -> int:
    """The newest batch that readers could see at that time, or now; 0 if there was none."""
    found = sql.rows(VISIBLE_BATCH, [clock.milliseconds(min(as_of, clock.now()) if as_of else clock.now())])
    return found[0][0] if found else 0


def visible_at_each(moments: NDArray) -> NDArray:
    """The same for many times, in epoch milliseconds."""
    distinct, which = np.unique(moments, return_inverse=True)
    query = f"SELECT coalesce(({VISIBLE_BATCH % 'asked.value'}), 0) FROM {sql.listed('asked')} ORDER BY asked.value"
    return np.array(sql.rows(query, [sql.integers(distinct)]), np.int64).reshape(-1)[which]


def newest() -> Batch | None:
    """The newest that is whole, though it may not be visible yet."""
    return Batch.objects.filter(base=None).defer("days").last()


def rewrite() -> Batch | None:
    """The import, withdrawal or rescoring that is being written."""
    return Batch.objects.filter(visible_at=None, base__isnull=False).first()


def begin(kind: str, edition: Edition, last: Batch | None) -> Batch:
    """The caller holds the series lock, and `last` is the newest batch."""
    after = last.pk if last else 0
    if not last and not rewrite():
        track_coins(list(editions.coins_of(edition)), 0)
    if kind == Batch.Kind.LIVE:
        return Batch.objects.create(pk=after + 1, edition=edition)
    return Batch.objects.create(pk=after + _ROOM_FOR_LIVE_BATCHES, kind=kind, edition=edition, base=after, merged=after)


def stamp(batch: Batch, previous: datetime | None) -> None:
    """Make a whole batch visible from a moment just ahead, so that no reader can have seen that moment without it.

    It is a transaction of its own, which therefore commits in time however large the batch.
    """
    with transaction.atomic():
        moment = clock.now() + COMMIT_TIME
        moment = max(moment, previous + _MILLISECOND) if previous else moment
        if batch.kind != Batch.Kind.LIVE:
            # No one is waiting by the millisecond for these, whose time is printed on every row of the history.
            moment = moment.replace(microsecond=0) + timedelta(seconds=1)
        batch.visible_at = clock.from_milliseconds(clock.milliseconds(moment))
        batch.save(update_fields=["visible_at"])


def stamp_before(batch: Batch) -> datetime | None:
    return Batch.objects.filter(pk__lt=batch.pk).order_by("-pk").values_list("visible_at", flat=True).first()


def wait_until_visible() -> None:
    if (batch := newest()) and batch.visible_at:
        clock.wait_until(min(batch.visible_at, clock.now() + _SLIGHTLY_AHEAD))


def is_stamped_ahead(batch: Batch) -> bool:
    """Whether its stamp came from a clock that was fast."""
    return batch.visible_at is not None and batch.visible_at > clock.now() + _SLIGHTLY_AHEAD


@transaction.atomic
def pull_back_stamps() -> None:
    """Make batches that were stamped in the future visible now. No reader with this clock has seen them yet."""
    moment = clock.now() + COMMIT_TIME
    ahead = Batch.objects.filter(visible_at__gt=moment).order_by("pk").values_list("visible_at", flat=True)
    first, last = ahead.first(), ahead.last()
    # Otherwise a machine that starts up in the wrong year would flatten all the history that it has.
    if first and last and last - moment > timedelta(days=1) and last - first > timedelta(hours=1):
        raise RuntimeError(f"The series run on to {last:%Y-%m-%d %H:%M} UTC. Is this machine's clock slow?")
    Batch.objects.filter(visible_at__gt=moment).update(visible_at=moment)


def times_and_editions(ids: NDArray) -> tuple[NDArray, NDArray]:
    """For each of these batches, its stamp in epoch milliseconds and its edition. Batch 0 has 0 for both."""
    query = f"SELECT id, visible_at, edition_id FROM sentiment_batch WHERE {sql.among('id')} ORDER BY id"
    found = np.array([(0, 0, 0), *sql.rows(query, [sql.integers(np.unique(ids))])], np.int64)
    at = np.searchsorted(found[:, 0], ids)
    return found[at, 1], found[at, 2]


def withdrawals() -> list[int]:
    return list(Batch.objects.filter(kind=Batch.Kind.WITHDRAWAL).values_list("pk", flat=True))


def rewrites(after: int, batch: int, *, limit: int) -> list[tuple[int, str]]:
    """Id and kind of the last rewrites from just after one batch up to a visible one, oldest first."""
    found = Batch.objects.filter(pk__gt=after, pk__lte=batch).exclude(kind=Batch.Kind.LIVE).order_by("-pk")
    return list(found.values_list("pk", "kind")[:limit])[::-1]


def edition_labels(ids: NDArray) -> dict[int, tuple[str, int]]:
    """Each edition's scorer and lexicon version."""
    query = f"SELECT id, scorer, lexicon_version FROM sentiment_edition WHERE {sql.among('id')}"
    return {pk: (scorer, version) for pk, scorer, version in sql.rows(query, [sql.integers(ids)])}


def is_before_upgrade(batch: int) -> bool:
    """Whether release 0.1.0 wrote later batches. It kept no five-minute buckets and no earlier versions of mentions."""
    return Batch.objects.filter(pk__gt=batch).values_list("edition__fingerprint", flat=True).first() == ""


def track_coins(coins: Sequence[int], batch: int) -> None:
    """Record the coins of a batch's edition. Those of the very first batch have batch 0."""
    tracked = TrackedCoin.objects.filter(until=CURRENT)
    before = set(tracked.values_list("coin", flat=True))
    tracked.filter(coin__in=before.difference(coins)).update(until=batch)
    TrackedCoin.objects.bulk_create(TrackedCoin(coin=coin, batch=batch) for coin in coins if coin not in before)


def tracked_since(coins: Sequence[int], batch: int) -> dict[int, int]:
    """For those of the coins whose history is there in a batch: since when, in epoch milliseconds, or 0."""
    return dict(
        sql.rows(
            "SELECT coin, coalesce(visible_at, 0) FROM sentiment_trackedcoin t LEFT JOIN sentiment_batch b"
            f" ON b.id = t.batch WHERE {sql.among('coin')} AND t.batch <= %s AND until > %s",
            [sql.integers(coins), batch, batch],
        )
    )
