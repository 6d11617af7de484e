"""Each mention's weight in the mean of its coin and day, and whether it is a copy."""

import numpy as np
from numpy.typing import NDArray

from apps.core import clock
from apps.sentiment.storage.mentions import SIGNATURE, WEIGHT_UNIT
from ml.text.copies import find_copies


def set_weights(mentions: NDArray) -> NDArray:
    """Set `copy` and `weight` on all the mentions of some whole days. Only earlier mentions bear on each one.

    An author's nth counted post of the day on a coin weighs 1/n², so no author outweighs two others.
    """
    signature = np.ascontiguousarray(mentions["signature"]).view(SIGNATURE)
    order = np.lexsort((signature["tiebreak"], mentions["published_at"], mentions["coin"]))
    mentions, signature = mentions[order], signature[order]
    coin_day = mentions["coin"].astype(np.int64) << 32 | mentions["published_at"] // clock.DAY
    group = np.unique(coin_day, return_inverse=True)[1]
    mentions["copy"] = find_copies(signature["text"], group)

    counted = ~mentions["copy"] & ~mentions["spam"] & mentions["known"]
    authored = np.flatnonzero(counted & (signature["author"] > 0))
    author_key = group[authored] << 32 | signature["author"][authored]
    by_author = np.argsort(author_key, kind="stable")
    nth = np.arange(len(author_key)) - np.searchsorted(author_key[by_author], author_key[by_author]) + 1
    mentions["weight"] = counted * WEIGHT_UNIT
    mentions["weight"][authored[by_author]] = np.maximum(1, WEIGHT_UNIT // nth**2)
    return mentions
