"""A stretch of whole hours, and what the series hold for it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from apps.core import clock
from apps.core.clock import DAY, HOUR
from apps.documents.records import KINDS
from apps.sentiment.storage import revisions, sums
from apps.sentiment.storage.mentions import SCORE_UNIT

ALL_KINDS = (1 << len(KINDS)) - 1


class Period(NamedTuple):
    """[start, end), in epoch seconds."""

    start: int
    end: int

    @classmethod
    def covering(cls, start: datetime | None, end: datetime | None) -> "Period":
        """The hourly buckets that overlap these times. Without `start`, the last 24 of them."""
        hours = clock.bucket_starts(start or (end or clock.now()) - timedelta(days=1), end, interval="1h")
        stop = hours.start + len(hours) * HOUR
        return cls(hours.start if start else stop - DAY, stop)

    @property
    def length(self) -> int:
        return self.end - self.start

    def before(self, lengths: int = 1) -> "Period":
        return Period(self.start - lengths * self.length, self.start)

    def buckets(self) -> list[range]:
        """Starts of the fewest buckets that make it up: whole days, and the hours on either side of them."""
        first, last = -(-self.start // DAY) * DAY, self.end // DAY * DAY
        if first >= last:
            return [range(self.start, self.end, HOUR)]
        return [
            part
            for part in (range(self.start, first, HOUR), range(first, last, DAY), range(last, self.end, HOUR))
            if part
        ]


class Totals(NamedTuple):
    volume: int
    weight: int
    mean: float | None


def sums_by_kind(coin_id: int, starts: range, batch: int) -> NDArray:
    """Stored sums by bucket, source kind and column."""
    held = revisions.read(coin_id, starts, batch, sums.WIDTH)
    table = np.zeros((len(starts), len(KINDS), sums.WIDTH), np.int64)
    bucket = (held.start[held.owner] - starts.start) // starts.step
    np.add.at(table, (bucket, held.rows[:, sums.SLOT] % sums.KIND_SLOTS), held.rows)
    return table


def means(rows: NDArray) -> list[float | None]:
    """The mean of each row of sums, rounded as the series round it."""
    values = (rows[:, sums.SCORE] / np.maximum(rows[:, sums.WEIGHT], 1) / SCORE_UNIT).round(6) + 0.0
    return [value if weight else None for value, weight in zip(values.tolist(), rows[:, sums.WEIGHT], strict=True)]


def totals(coin_id: int, period: Period, batch: int, kinds: int = ALL_KINDS) -> Totals:
    """The period taken as one bucket."""
    return totals_of([coin_id], period, batch, kinds)[0]


def totals_of(coins: Sequence[int], period: Period, batch: int, kinds: int = ALL_KINDS) -> list[Totals]:
    """For each of these coins, in the same few queries."""
    place = {coin: at for at, coin in enumerate(coins)}
    table = np.zeros((len(coins), sums.WIDTH), np.int64)
    for starts in period.buckets() if coins else ():
        held = revisions.read(coins, starts, batch, sums.WIDTH)
        asked = sums.of_kinds(held.rows[:, sums.SLOT] % sums.KIND_SLOTS, kinds)
        row = np.array([place[coin] for coin in revisions.series_of(held.bucket).tolist()], np.int64)
        np.add.at(table, row[held.owner[asked]], held.rows[asked])
    return list(map(Totals, table[:, sums.VOLUME].tolist(), table[:, sums.WEIGHT].tolist(), means(table)))
