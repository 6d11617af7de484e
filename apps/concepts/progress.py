"""When the concepts had read each batch. They trail sentiment by a second or so, and `as_of` replays that."""

from datetime import datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.concepts.models import BatchRead
from apps.core import clock, sql
from apps.sentiment.models import Batch
from apps.sentiment.storage import batches

MOST_AT_ONCE = 500
_MILLISECOND = timedelta(milliseconds=1)
_SLIGHTLY_AHEAD = timedelta(seconds=3)


def last(moment: datetime | None = None) -> BatchRead:
    """The newest entry, or the newest that was visible at a moment. Before the first, it is one for batch 0."""
    entries = BatchRead.objects.filter(visible_at__lte=moment) if moment else BatchRead.objects.all()
    never = clock.from_epoch(0)
    return entries.order_by("visible_at", "batch").last() or BatchRead(0, never, never)


def visible_batch() -> int:
    """The newest batch that the served concepts show."""
    return last(clock.now()).batch


def unread(after: int, batch: int, limit: int = MOST_AT_ONCE) -> list[tuple[int, Any]]:
    """Ids and stamps of the batches from just after one up to another that is visible."""
    found = Batch.objects.filter(pk__gt=after, pk__lte=batch, visible_at__isnull=False).order_by("pk")
    return list(found.values_list("pk", "visible_at")[:limit])


def next_stamp() -> datetime:
    """A moment just ahead, as for a batch, and after every entry's."""
    moment = max(clock.now() + batches.COMMIT_TIME, last().visible_at + _MILLISECOND)
    return clock.from_milliseconds(clock.milliseconds(moment))


def record(read: list[tuple[int, datetime]]) -> None:
    """Each batch gets a millisecond of its own, so that there is an `as_of` for every first vintage."""
    first = next_stamp()
    BatchRead.objects.bulk_create(
        BatchRead(batch=batch, batch_at=stamp, visible_at=first + at * _MILLISECOND)
        for at, (batch, stamp) in enumerate(read)
    )


def is_ahead(entry: BatchRead) -> bool:
    """Whether it was stamped by a clock that was fast."""
    return entry.visible_at > clock.now() + _SLIGHTLY_AHEAD


def pull_back(moment: datetime) -> None:
    BatchRead.objects.filter(batch_at__gt=moment).update(batch_at=moment)
    BatchRead.objects.filter(visible_at__gt=moment).update(visible_at=moment)


def read_at(moments: NDArray) -> NDArray:
    """For moments in epoch milliseconds: when all that was visible then had been read. It is never earlier."""
    asked, which = np.unique(moments, return_inverse=True)
    entry = "SELECT visible_at FROM concepts_batchread WHERE batch_at <= asked.value"
    entry += " ORDER BY batch_at DESC, batch DESC LIMIT 1"
    found = sql.rows(
        f"SELECT coalesce(({entry}), 0) FROM {sql.listed('asked')} ORDER BY asked.value", [sql.integers(asked)]
    )
    return np.maximum(moments, np.array(found, np.int64).reshape(-1)[which].reshape(moments.shape))
