"""What mentions add to buckets.

A bucket is a few rows of integers, one for each source kind and layer that has anything. The layers add up to the
present value, and keep the first vintage of backfilled history apart from later changes to it.

A *family* is a set of series, one for each coin and one for the market: sentiment, an event type or a concept.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.markets.coins import MARKET_ID
from apps.sentiment.storage import mentions, revisions
from apps.sentiment.storage.mentions import ENGAGEMENT_UNIT, SCORE_UNIT
from ml.text.scorers import EVENTS

LIVE, BACKFILL, BACKFILL_CHANGES = range(3)
KIND_SLOTS = 32
SLOTS = 128

SLOT, RAW, VOLUME, POSITIVE, NEGATIVE, COIN_VOLUME, WEIGHT, SCORE, SQUARE, ENGAGED, ENGAGED_SCORE = range(11)
"""Columns. SLOT is layer * KIND_SLOTS + kind. COIN_VOLUME, in the market's buckets, is the volume of all coins."""
WIDTH = 11

SENTIMENT = 0
"""The family in which every document counts. Its series have their coins' ids."""
_FIRST_CONCEPT = 256
_COINS = 1 << 20

Changes = tuple[NDArray, NDArray]
"""Bucket keys in order, and for each a row to add to it."""


def event_family(event: str) -> int:
    """The family of the documents that report this type of event. `none` has no family."""
    return EVENTS.index(event, 1)


def concept_family(version_id: int) -> int:
    return _FIRST_CONCEPT + version_id


def series_id(family: Any, coin: Any) -> Any:
    return family * _COINS + coin


def family_and_coin(series: Any) -> tuple[Any, Any]:
    return divmod(series, _COINS)


def of_kinds(kind: NDArray, mask: int) -> NDArray:
    """Whether the bit for each of these kinds is set in the mask."""
    return (np.int64(mask) >> kind) & 1 == 1


def total(buckets: NDArray, rows: NDArray) -> Changes:
    """Add up rows by bucket and slot, in order, leaving out those that come to nothing."""
    if not len(rows):
        return buckets, rows
    slots = rows[:, SLOT]
    if slots.max() >= SLOTS or buckets.max() >= 2**63 // SLOTS:
        order = np.lexsort((slots, buckets))
        buckets, rows = buckets[order], rows.take(order, axis=0)
    elif (np.diff(both := buckets * SLOTS + slots) < 0).any():
        order = np.argsort(both)  # Three times as fast as the general case.
        buckets, rows = buckets[order], rows.take(order, axis=0)
    slots = rows[:, SLOT]
    first = np.flatnonzero(np.r_[True, (buckets[1:] != buckets[:-1]) | (slots[1:] != slots[:-1])])
    if len(first) < len(rows):
        buckets, rows = buckets[first], add_runs(rows, first)
        rows[:, SLOT] = slots[first]
    # Nearly every row has documents, so only the others are looked at in full.
    doubtful = np.flatnonzero(rows[:, RAW] == 0)
    empty = doubtful[~rows[doubtful, 1:].any(axis=1)]
    return (np.delete(buckets, empty), np.delete(rows, empty, axis=0)) if len(empty) else (buckets, rows)


def add_runs(rows: NDArray, first: NDArray) -> NDArray:
    """The sum of each run of rows, given where the runs start. `np.add.reduceat` is slow on many short runs."""
    if len(first) == len(rows):
        return rows
    # Integers that wrap around still subtract exactly.
    running = np.cumsum(rows, axis=0)[np.r_[first[1:], len(rows)] - 1]
    running[1:] -= running[:-1].copy()
    return running


def changes(old: NDArray, new: NDArray, family: int = SENTIMENT, since: NDArray | None = None) -> Changes:
    """What to add to buckets when mentions `old` become `new`. Sentiment brings the event families with it.

    `since` gives a batch for each of `old` and then `new`. Rows are then kept apart by it, in their SLOT above SLOTS.
    """
    both, sign = mentions.join([old, new]), np.repeat([-1, 1], [len(old), len(new)])
    rows, owner, event = _layers(both)
    rows[:, 1:] *= sign[owner, None]
    if since is not None:
        rows[:, SLOT] += since[owner] * SLOTS
    series, time = series_id(family, both["coin"][owner].astype(np.int64)), both["published_at"][owner]

    of_coins = np.zeros_like(rows)
    of_coins[:, SLOT], of_coins[:, COIN_VOLUME] = rows[:, SLOT], rows[:, VOLUME]
    named = both["coin"][owner] != MARKET_ID
    parts = [(series, time, rows), (np.full(named.sum(), series_id(family, MARKET_ID)), time[named], of_coins[named])]
    if family == SENTIMENT:
        parts.append((series_id(event, series)[event > 0], time[event > 0], rows[event > 0]))
    series, time, rows = map(np.concatenate, zip(*parts, strict=True))

    found = []
    for interval in revisions.STORED:
        buckets, rows = total(revisions.bucket_key(series, interval, time), rows)
        series, time = revisions.series_of(buckets), revisions.start_of(buckets)
        found.append((buckets, rows))
    buckets, rows = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(buckets, kind="stable")
    return buckets[order], rows[order]


def _layers(found: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Rows for these mentions, and for each the position of its mention and its type of event."""
    counted, late = ~found["copy"] & ~found["spam"], found["late"]
    now = _values(counted, found["label"] * found["known"], found["score"], found["weight"], found["engagement"])
    present = mentions.in_series(found)
    backfill = np.flatnonzero(late & np.isin(found["first_part"], [mentions.UNCOUNTED, mentions.COUNTED]))
    first = _values(
        found["first_part"][backfill] == mentions.COUNTED,
        *(found[f"first_{name}"][backfill] for name in ("label", "score", "weight", "engagement")),
    )
    # A late mention that has changed adds what it is now to BACKFILL_CHANGES, and takes away what it was.
    as_first = present[backfill] & (found["event"] == found["first_event"])[backfill]
    as_first &= (now[backfill] == first).all(axis=1)
    present[backfill[as_first]] = False
    current, changed = np.flatnonzero(present), backfill[~as_first]
    rows, owner = np.concatenate([now[current], -first[~as_first], first]), np.r_[current, changed, backfill]
    layer = np.where(late[owner], BACKFILL_CHANGES, LIVE)
    layer[len(current) + len(changed) :] = BACKFILL
    rows[:, SLOT] = layer * KIND_SLOTS + found["kind"][owner]
    event = np.r_[found["event"][current], found["first_event"][owner[len(current) :]]]
    return rows, owner, event.astype(np.int64)


def _values(counted: NDArray, label: NDArray, score: NDArray, weight: NDArray, engagement: NDArray) -> NDArray:
    label, score, weight = label * counted, score.astype(np.int64), weight.astype(np.int64)
    engaged = -(-weight * engagement // ENGAGEMENT_UNIT)  # Rounded up, so that no weight becomes 0.
    rows = np.zeros((len(counted), WIDTH), np.int64)
    rows[:, RAW], rows[:, VOLUME], rows[:, POSITIVE], rows[:, NEGATIVE] = 1, counted, label > 0, label < 0
    rows[:, WEIGHT], rows[:, SCORE], rows[:, SQUARE] = weight, weight * score, weight * score**2 // SCORE_UNIT
    rows[:, ENGAGED], rows[:, ENGAGED_SCORE] = engaged, engaged * score
    return rows
