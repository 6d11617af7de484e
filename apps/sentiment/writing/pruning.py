"""The daily job that frees the room taken by history past the horizon."""

from datetime import timedelta

from django.conf import settings

from apps.core import clock, locks
from apps.documents import reading
from apps.sentiment.storage import batches, changes, neighbours, old_revisions
from apps.sentiment.writing import settling
from apps.sentiment.writing.locking import step

_INDEXED_FOR = 7 * clock.DAY
"""An older day loses its index, which is built again if a document comes for it."""
_DOCUMENTS_AT_ONCE = 20_000
_RUNS_AT_ONCE = 50


def prune() -> None:
    # A rewrite reads old revisions, the log and the indexes.
    with locks.held("rewrite", wait=True):
        if batches.rewrite():
            return
        for day in neighbours.indexed_days(before=clock.epoch(clock.now()) - _INDEXED_FOR):
            with step():
                settling.drop_index(day, 0, 2**62)
        if horizon := batches.visible_batch(clock.now() - timedelta(days=settings.REVISION_DAYS)):
            _prune_to(horizon)


def _prune_to(horizon: int) -> None:
    after = 0
    while len(buckets := old_revisions.revised_buckets(after, horizon)):
        runs, after = old_revisions.prunable(buckets, horizon), int(buckets[-1])
        for at in range(0, len(runs), _RUNS_AT_ONCE):
            with step():
                for run in runs[at : at + _RUNS_AT_ONCE]:
                    old_revisions.prune_run(*run)
    ids = reading.id_range()
    for at in range(0, len(ids), _DOCUMENTS_AT_ONCE):
        with step():
            old_revisions.prune_mentions(ids[at : at + _DOCUMENTS_AT_ONCE], horizon)
    changes.prune(horizon)
