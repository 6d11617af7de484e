"""Whether each mention is a copy, and its weight in the mean of its coin and day.

Only earlier ones bear on either: earlier in `time_order`, where the operator's documents come before a `write` key's.
"""

import numpy as np
from numpy.typing import NDArray

from apps.core import clock
from apps.markets.coins import MARKET_ID
from apps.sentiment.storage import mentions, neighbours
from apps.sentiment.storage.mentions import WEIGHT_UNIT
from ml.text import copies


def set_weights(found: NDArray) -> None:
    """Set `copy` and `weight` on all the mentions of some whole days."""
    found["copy"] = find_copies(found)
    found["weight"] = weights(found)


def documents_of(found: NDArray) -> NDArray:
    """The market's mentions, one for each document that counts, by id."""
    own = np.flatnonzero((found["coin"] == MARKET_ID) & ~found["gone"])
    return mentions.take(found, own[np.argsort(found["document_id"][own])])


def find_copies(found: NDArray) -> NDArray:
    """A mention is a copy if a near and earlier document of its day mentions its coin, not with the opposite label."""
    documents = documents_of(found)
    documents = mentions.take(documents, np.argsort(neighbours.time_order(documents), kind="stable"))
    day = np.unique(mentions.days_of(documents), return_inverse=True)[1]
    earlier, later = copies.near_pairs(mentions.words_of(documents), documents["guard"], day)

    present = np.flatnonzero(mentions.in_series(found))
    present = present[np.argsort(mentions.keys(found)[present])]
    ids, keys = found["document_id"][present], mentions.keys(found)[present]
    # Each pair of documents gives a pair for each mention of the later one.
    low, high = (np.searchsorted(ids, documents["document_id"][later], side) for side in ("left", "right"))
    pair = np.repeat(np.arange(len(later)), high - low)
    own = present[low[pair] + np.arange(len(pair)) - np.searchsorted(pair, pair)]
    wanted = mentions.key(documents["document_id"][earlier][pair], found["coin"][own])
    at = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    other = present[at]
    alike = (keys[at] == wanted) & (found["guard"][own] == found["guard"][other])
    copy = np.zeros(len(found), bool)
    copy[own[alike & (found["label"][own] * found["label"][other] >= 0)]] = True
    return copy


def weights(found: NDArray) -> NDArray:
    """An author's nth counted post of the day on a coin weighs 1/n², so no author outweighs two others.

    With any mention, `found` must have all that its author made that day.
    """
    counted = mentions.in_series(found) & ~found["copy"] & ~found["spam"] & found["known"]
    result = counted * WEIGHT_UNIT
    authored = np.flatnonzero(counted & (found["author"] > 0))
    author_and_coin = (found["author"].astype(np.int64) << 20 | found["coin"])[authored]
    order = np.lexsort((found["document_id"][authored], neighbours.time_order(found)[authored], author_and_coin))
    author_and_coin, day = author_and_coin[order], found["published_at"][authored][order] // clock.DAY
    place = np.arange(len(order))
    is_first = (np.diff(author_and_coin, prepend=-1) != 0) | (np.diff(day, prepend=-1) != 0)
    nth = place - np.maximum.accumulate(place * is_first) + 1
    result[authored[order]] = np.maximum(1, WEIGHT_UNIT // nth**2)
    return result
