"""Finding the news documents that have entered the series, for grouping."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from apps.core import sql
from apps.documents import reading
from apps.sentiment.storage import batches, changes
from apps.stories.models import Progress

_AT_ONCE = 20_000


def queue_new() -> None:
    """Repeating it after a crash queues nothing twice."""
    batch, progress = batches.visible_batch(), Progress.objects.first()
    if batch == (progress.batch if progress else 0):
        return
    has_log = changes.reaches_back_to(progress.batch if progress else 0)
    for ids, live in _logged(progress.batch if progress else 0, batch) if has_log else _all_documents():
        news = reading.fields(ids, "published_at", where="kind = 'news'")
        rows = [(pk, published, live) for pk, published in news]
        sql.insert("stories_waiting", ("document", "published_at", "live"), rows, "ON CONFLICT DO NOTHING")
    Progress.objects.update_or_create(pk=1, defaults={"batch": batch})


def _logged(after: int, batch: int) -> Iterator[tuple[NDArray, bool]]:
    for changed in changes.between(after, batch):
        for what in (changes.ARRIVED, changes.BACKFILLED):
            if len(ids := changed.documents["id"][changed.documents["what"] == what]):
                yield ids, what == changes.ARRIVED


def _all_documents() -> Iterator[tuple[NDArray, bool]]:
    ids = reading.id_range()
    for first in ids[::_AT_ONCE]:
        yield np.arange(first, min(first + _AT_ONCE, ids.stop)), False
