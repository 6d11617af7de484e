"""Concept series as forecasts may use them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from apps.concepts import versions
from apps.concepts.series import Totals
from apps.sentiment.reading.series import View
from apps.sentiment.storage import sums

_COINS_AT_ONCE = 50


class ConceptInput(NamedTuple):
    """By coin and day."""

    mean: NDArray
    """The documents of each day's first vintage, as the served version scores them; NaN where there are none."""
    usable_at: NDArray
    """Epoch time from which a day may be used; 0 where there is none."""


def daily_inputs(coins: Sequence[int], starts: range) -> dict[str, ConceptInput]:
    """By slug, for the concepts that feed forecasts."""
    feeding = {slug: version for slug, version in versions.served().items() if version.concept.feeds_forecasts}
    shape = len(coins), len(starts)
    inputs = {slug: ConceptInput(np.full(shape, np.nan), np.zeros(shape, np.int64)) for slug in feeding}
    # Those that are served have all read equally far.
    ready = {slug: version for slug, version in feeding.items() if version.served_at}
    view = View(starts, first=True, batch=min((version.read_to or 0 for version in ready.values()), default=0))
    for at in range(0, len(coins) if ready else 0, _COINS_AT_ONCE):
        some = slice(at, at + _COINS_AT_ONCE)
        table, (every, subset) = view.table(coins[some], zscores=False), view.subsets(coins[some])
        usable_at = np.maximum(table.usable_at, table.start + starts.step)
        for slug, version in ready.items():
            mean = Totals.of(every, subset(sums.concept_family(version.pk))).mean
            inputs[slug].mean[some], inputs[slug].usable_at[some] = mean, usable_at * ~np.isnan(mean)
    return inputs
