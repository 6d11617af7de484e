"""Finishing a batch whose writer died between making it whole and stamping it."""

from apps.sentiment.models import Batch
from apps.sentiment.storage import batches, changes, coverage
from apps.sentiment.writing.locking import series_lock, step


def newest_batch() -> Batch | None:
    """The newest whole batch, stamped. Every writer asks this first, so no other can be without its stamp."""
    with series_lock():
        batch = batches.newest()
        if batch and batch.visible_at is None:
            with step():
                for changed in changes.of_batch(batch.pk):
                    coverage.mark_delayed(batch, changed.buckets[changed.buckets < 0])
            batches.stamp(batch, batches.stamp_before(batch))
        return batch
