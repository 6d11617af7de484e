"""Counts of stories as forecasts may use them."""

from collections.abc import Sequence

import numpy as np
from django.db.models import Exists, F, OuterRef, Q
from numpy.typing import NDArray

from apps.documents.models import Document
from apps.stories.models import Report, Round


def report_counts(coins: Sequence[int], starts: range, backfilled: NDArray) -> NDArray:
    """The reports that began a story, and those that joined one, each by coin and bucket.

    A bucket counts the reports that were grouped before it ended, or all of them where it is `backfilled`.
    """
    reports = Report.objects.filter(
        published_at__gte=starts.start, published_at__lt=starts.start + len(starts) * starts.step
    )
    reports = reports.filter(Exists(Document.objects.filter(pk=OuterRef("document")))).annotate(
        joined=~Q(story=F("document"))
    )
    row_of = {str(coin): row for row, coin in enumerate(coins)}
    found = [
        (pk, published_at, joined, row_of[coin])
        for pk, published_at, joined, named in reports.values_list("pk", "published_at", "joined", "coins").iterator()
        for coin in named.split()
        if coin in row_of
    ]
    counts = np.zeros((2, len(coins), len(starts)))
    if found:
        pk, published_at, joined, row = np.array(found, np.int64).T
        rounds = Round.objects.filter(pk__gte=pk.min()).order_by("pk").values_list("pk", "visible_at")
        last_report, visible_at = np.array([*rounds, (2**62, 2**62)]).T
        bucket = (published_at - starts.start) // starts.step
        on_time = visible_at[np.searchsorted(last_report, pk)] <= (starts.start + (bucket + 1) * starts.step) * 1000
        np.add.at(counts, (joined, row, bucket), on_time | backfilled[row, bucket])
    return counts
