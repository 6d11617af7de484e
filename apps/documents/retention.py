"""Erasing text that has outlived its source's retention period."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Min

from apps.core import clock
from apps.documents.erasure import erase
from apps.documents.models import Document, Parcel, Source

RECENTLY = timedelta(days=3)


def expire_recent() -> int:
    """The frequent pass, which does not walk over the years of tombstones that `expire_all` does."""
    return _expire(within=RECENTLY)


def expire_all() -> int:
    """Also catches old posts that arrived lately, and a period that was shortened. Withdrawn text goes once no
    `as_of` can ask for it."""
    withdrawn = Document.with_withdrawn.filter(withdrawn_at__lt=clock.now() - timedelta(days=settings.REVISION_DAYS))
    return _expire(within=None) + erase(withdrawn)


def count_older(source: Source, days: int | None) -> int:
    """How many of its documents a retention period of this many days would erase at once."""
    if days is None:
        return 0
    return Document.objects.filter(source=source, erased_at=None, published_at__lt=_cutoff(days)).count()


def _cutoff(days: int) -> datetime:
    return clock.now() - timedelta(days=min(days, 36_500))


def _expire(within: timedelta | None) -> int:
    erased, now = 0, clock.now()
    for source in Source.objects.exclude(retention_days=None).defer("config", "cursor"):
        cutoff = _cutoff(source.retention_days or 0)
        # Text must be scored before it goes, or it would never count. The margin covers a store that is under way.
        waiting = Parcel.objects.filter(source=source).aggregate(since=Min("created_at"))["since"]
        expired = Document.with_withdrawn.filter(
            source=source, published_at__lt=cutoff, ingested_at__lt=(waiting or now) - timedelta(minutes=5)
        )
        erased += erase(expired.filter(published_at__gte=cutoff - within) if within else expired)
    return erased
