"""Concept series, derived on reading from stored sums. No document or mention is read."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from apps.concepts import versions
from apps.concepts.models import ConceptVersion
from apps.concepts.sums import SUMS
from apps.core import clock, sql
from apps.markets.coins import coin_ids
from apps.sentiment.reading.series import View, kind_mask, with_nulls
from apps.sentiment.storage.mentions import SCORE_UNIT


class ConceptBucketRow(TypedDict):
    """One coin over [start, end). `mean` is over all `volume` documents, of which `matches` are about the concept."""

    coin: str
    start: datetime
    end: datetime
    volume: int | None
    mean: float | None
    matches: int | None
    status: Literal["open", "closed", "gap", "pending"]
    version: int


class Totals(NamedTuple):
    """One entry for each bucket asked for; zeros where there is nothing."""

    volume: NDArray
    matches: NDArray
    weight: NDArray
    score: NDArray

    @property
    def mean(self) -> NDArray:
        return np.divide(self.score, self.weight * SCORE_UNIT, np.full(len(self.score), np.nan), where=self.weight > 0)


def totals(version: ConceptVersion, coin_id: int, starts: range, kinds: Sequence[str] | None = None) -> Totals:
    """`starts` may step by any whole number of hours."""
    end = starts.start + len(starts) * starts.step
    found = sql.rows(
        "SELECT day, sums FROM concepts_bucket WHERE version_id = %s AND coin = %s AND day > %s AND day < %s",
        [version.pk, coin_id, starts.start - clock.DAY, end],
    )
    rows = np.frombuffer(b"".join(packed for _, packed in found), SUMS)
    days = np.repeat(
        np.array([day for day, _ in found], np.int64), [len(packed) // SUMS.itemsize for _, packed in found]
    )
    place = (days + rows["hour"].astype(np.int64) * clock.HOUR - starts.start) // starts.step
    asked = (place >= 0) & (place < len(starts)) & (kind_mask(kinds) >> rows["kind"].astype(np.int64) & 1 > 0)
    return Totals(*(np.bincount(place[asked], rows[name][asked], len(starts)) for name in Totals._fields))


def series_rows(
    slug: str, *, coins: Sequence[str] | None, starts: range, kinds: Sequence[str] | None = None
) -> list[ConceptBucketRow]:
    """Every bucket of every coin, by coin and then by time. A pending one has documents not yet read."""
    version, ids = versions.get_served(slug), coin_ids(coins, market=True)
    view = View(starts, kinds=kinds)
    times = [clock.from_epoch(starts.start + at * starts.step) for at in range(len(starts) + 1)]
    rows: list[ConceptBucketRow] = []
    for symbol, coin_id in ids.items():
        total, sentiment = totals(version, coin_id, starts, kinds), view.series(coin_id)
        pending = total.volume != sentiment.volume
        unknown = sentiment.gap | (pending & (total.volume == 0))
        status = np.select([pending, sentiment.open, sentiment.gap], ["pending", "open", "gap"], "closed")
        volume, matches = (with_nulls(counts.astype(np.int64), unknown) for counts in (total.volume, total.matches))
        mean = with_nulls(total.mean.round(6) + 0.0, total.weight == 0)
        rows += [
            {
                "coin": symbol,
                "start": a,
                "end": b,
                "volume": v,
                "mean": m,
                "matches": n,
                "status": s,
                "version": version.number,
            }
            for a, b, v, m, n, s in zip(times, times[1:], volume, mean, matches, status.tolist(), strict=False)
        ]
    return rows
