"""What mentions add to buckets.

A bucket is a few rows of integers, one for each source kind and layer that has anything. The layers add up to the
present value, and keep the first vintage of backfilled history apart from later changes to it.
"""

import numpy as np
from numpy.typing import NDArray

from apps.core import clock
from apps.markets.coins import MARKET_ID
from apps.sentiment.storage.mentions import ENGAGEMENT_UNIT, SCORE_UNIT

LIVE, BACKFILL, BACKFILL_CHANGES = range(3)
KIND_SLOTS = 32

SLOT, RAW, VOLUME, POSITIVE, NEGATIVE, COIN_VOLUME, WEIGHT, SCORE, SQUARE, ENGAGED, ENGAGED_SCORE = range(11)
"""Columns. SLOT is layer * KIND_SLOTS + kind. COIN_VOLUME, in the market's buckets, is the volume of all coins."""
WIDTH = 11

# A key packs series, hour or day, start in hours and slot, in that order, so that sorted keys group by bucket.
_SLOT_BITS, _HOUR_BITS = 7, 24


def bucket_key(series: NDArray | int, interval: NDArray | int, start: NDArray) -> NDArray:
    return (np.int64(series) << 1 | (interval == clock.DAY)) << _HOUR_BITS | start // clock.HOUR


def bucket_of(key: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Series, interval and start."""
    interval = np.where(key >> _HOUR_BITS & 1, clock.DAY, clock.HOUR)
    return key >> _HOUR_BITS + 1, interval, (key & (1 << _HOUR_BITS) - 1) * clock.HOUR


def total(buckets: NDArray, rows: NDArray) -> tuple[NDArray, NDArray]:
    """Add up rows by bucket and slot, in order, leaving out those that come to nothing."""
    key = buckets << _SLOT_BITS | rows[:, SLOT]
    order = np.argsort(key)
    key, first = np.unique(key[order], return_index=True)
    rows = np.add.reduceat(rows[order], first) if len(key) else rows
    rows[:, SLOT] = key & (1 << _SLOT_BITS) - 1
    keep = rows[:, 1:].any(axis=1)
    return key[keep] >> _SLOT_BITS, rows[keep]


def changes(old: NDArray, new: NDArray, *, arrival: bool) -> tuple[NDArray, NDArray]:
    """Bucket keys and the rows to add to them when mentions `old` become `new`.

    Only an `arrival` of documents alters backfill's first vintage; rescoring and reweighing leave it.
    """
    parts = []
    for mentions, sign in ((old, -1), (new, 1)):
        late = mentions[mentions["late"]]
        now, then = _values(late, "score", "label"), _values(late, "first_score", "first_label")
        live = mentions[~mentions["late"]]
        parts.append(_place(live, _values(live, "score", "label") * sign, LIVE))
        if arrival:
            parts.append(_place(late, then * sign, BACKFILL))
            now -= then
        parts.append(_place(late, now * sign, BACKFILL_CHANGES))
    hours, rows = total(np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts]))

    series, _, start = bucket_of(hours)
    of_coins = np.zeros_like(rows)
    of_coins[:, SLOT], of_coins[:, COIN_VOLUME] = rows[:, SLOT], rows[:, VOLUME] * (series != MARKET_ID)
    day = start // clock.DAY * clock.DAY
    keys = [hours, bucket_key(MARKET_ID, clock.HOUR, start), bucket_key(series, clock.DAY, day)]
    keys.append(bucket_key(MARKET_ID, clock.DAY, day))
    return total(np.concatenate(keys), np.concatenate([rows, of_coins, rows, of_coins]))


def _values(mentions: NDArray, score_field: str, label_field: str) -> NDArray:
    counted = ~mentions["copy"] & ~mentions["spam"]
    label = mentions[label_field] * (counted & mentions["known"])
    score, weight = mentions[score_field].astype(np.int64), mentions["weight"].astype(np.int64)
    engaged = -(-weight * mentions["engagement"] // ENGAGEMENT_UNIT)
    rows = np.zeros((len(mentions), WIDTH), np.int64)
    rows[:, RAW], rows[:, VOLUME], rows[:, POSITIVE], rows[:, NEGATIVE] = 1, counted, label > 0, label < 0
    rows[:, WEIGHT], rows[:, SCORE], rows[:, SQUARE] = weight, weight * score, weight * score**2 // SCORE_UNIT
    rows[:, ENGAGED], rows[:, ENGAGED_SCORE] = engaged, engaged * score
    return rows


def _place(mentions: NDArray, rows: NDArray, layer: int) -> tuple[NDArray, NDArray]:
    some = rows.any(axis=1)
    rows[:, SLOT] = layer * KIND_SLOTS + mentions["kind"]
    return bucket_key(mentions["coin"].astype(np.int64), clock.HOUR, mentions["published_at"])[some], rows[some]
