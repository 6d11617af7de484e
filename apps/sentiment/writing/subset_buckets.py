"""Bringing families that hold only some documents level with what batches did to them. See `storage/subsets.py`.

A bucket must get all its changed documents in one call.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from apps.sentiment.models import Batch
from apps.sentiment.storage import mentions, subsets, sums
from apps.sentiment.writing import withdrawing

Choice = Callable[[NDArray], Iterator[tuple[int, NDArray, NDArray]]]
"""Given mentions, yields each family, which of them it holds, and those with the family's own values put in."""


def follow(ids: NDArray, choose: Choice, after: int | None, batch: int, *, interim_from: int = 0) -> None:
    """Revise buckets by what became of these documents from just after one batch, or from the start, up to another."""
    found, made_in = mentions.versions(ids, batch)
    after = -1 if after is None else after
    for family, own, versions in choose(found):
        new = np.flatnonzero(made_in[own] > after)
        has_earlier = new[np.diff(mentions.keys(versions), prepend=-1)[new] == 0]
        old, since = mentions.take(versions, has_earlier - 1), made_in[own][np.r_[has_earlier, new]]
        changes = sums.changes(old, mentions.take(versions, new), family, since)
        subsets.revise(*changes, after, interim_from=interim_from)


def correct(ids: NDArray, choose: Choice, withdrawal: int) -> None:
    """Take out of first vintages what a withdrawal took out of sentiment's, on the days of these documents."""
    if not len(days := np.unique(mentions.days_of(mentions.written_by(withdrawal, ids)))):
        return
    batch = Batch.objects.get(pk=withdrawal)
    old, new, since = withdrawing.corrections(batch, days)
    for family, own, chosen in choose(mentions.join([old, new])):
        split = own[: len(old)].sum()
        withdrawing.store_corrections(batch, *sums.changes(chosen[:split], chosen[split:], family, since[own]))
