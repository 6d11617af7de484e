"""Scoring parcels. Any number of workers can do this at once; nothing is visible until a batch publishes it."""

import numpy as np
from django.db import transaction
from numpy.typing import NDArray

from apps.core import jobs, locks
from apps.documents.models import Parcel
from apps.sentiment import editions
from apps.sentiment.models import Edition, ScoredParcel
from apps.sentiment.storage import mentions

_LOCKS = 64


def score_pending(*, wait: bool = False) -> int:
    """Score every parcel that no one else is scoring, and return how many. `wait` also waits for the others."""
    done = 0
    while pending := list(Parcel.objects.filter(scored=None).order_by("pk").values_list("pk", flat=True)[:_LOCKS]):
        edition = editions.wanted()
        scored = sum(_score_parcel(pk, edition, wait=False) for pk in pending)
        if not scored and not wait:
            break
        done += scored or _score_parcel(pending[0], edition, wait=True)
        jobs.nudge("publish")
    return done


def _score_parcel(pk: int, edition: Edition, *, wait: bool) -> bool:
    with locks.held(f"parcel-{pk % _LOCKS}", wait=wait) as free:
        parcel = Parcel.objects.filter(pk=pk, scored=None).first() if free else None
        if parcel is None:
            return False
        found = mentions.join([])
        if parcel.documents:
            found = mentions.score_documents(parcel.documents, edition, editions.reader_for(edition))
        times = found["published_at"] if len(found) else np.zeros(1, np.int64)
        with transaction.atomic():
            # An abandoned import may have been discarded meanwhile.
            if Parcel.objects.select_for_update().filter(pk=pk).values_list("pk"):
                ScoredParcel.objects.create(
                    parcel=parcel,
                    edition=edition,
                    first_time=times.min(),
                    last_time=times.max(),
                    mentions=found.tobytes(),
                )
        return True


def staged(scored: ScoredParcel, edition: Edition) -> NDArray:
    """A parcel's mentions under this edition. If it was scored under another, all but erased texts are read again."""
    found = np.frombuffer(scored.mentions, mentions.MENTION)
    if scored.edition_id != edition.pk:
        fresh = mentions.score_documents(np.unique(found["document_id"]), edition, editions.reader_for(edition))
        found = mentions.join([found[~np.isin(found["document_id"], fresh["document_id"])], fresh])
        scored.edition, scored.mentions = edition, found.tobytes()
        scored.save(update_fields=["edition", "mentions"])
    return found
