"""Freeing the room taken by versions that were replaced or deleted."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Q

from apps.concepts.models import Concept, ConceptVersion, Match
from apps.concepts.series import LONGEST_DELAY
from apps.concepts.updating import BUILD_LOCK
from apps.core import clock, locks
from apps.sentiment.storage import subsets, sums


def prune() -> None:
    """The scheduled job. Past the horizon, a version keeps only the buckets whose first vintage it gave."""
    horizon = clock.now() - timedelta(days=settings.REVISION_DAYS)
    unwanted = Q(replaced_at__lt=horizon) | Q(replaced_at__isnull=False, served_at=None)
    with locks.held(BUILD_LOCK, wait=True):
        for version in ConceptVersion.objects.filter(unwanted, swept=False).defer("scores").order_by("pk"):
            before = 2**32
            if version.served_at and version.replaced_at:
                before = clock.epoch(version.served_at) - LONGEST_DELAY - clock.WEEK
                # Its successor was served from a moment after it was replaced.
                Concept.objects.filter(pk=version.concept_id).update(
                    replay_from=version.replaced_at + timedelta(seconds=5)
                )
            _delete(version.pk, before // clock.DAY * clock.DAY)
            ConceptVersion.objects.filter(pk=version.pk).update(swept=True)
        stored = {family - sums.concept_family(0) for family in subsets.families_from(sums.concept_family(0))}
        for pk in stored.difference(ConceptVersion.objects.values_list("pk", flat=True)):
            _delete(pk, 2**32)


def _delete(version: int, before: int) -> None:
    Match.objects.filter(version=version, published_at__lt=clock.from_epoch(before)).delete()
    subsets.delete(sums.concept_family(version), before=before)
