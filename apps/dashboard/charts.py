"""The columns that a coin's chart draws."""

from typing import Any, NamedTuple

from apps.core.clock import DAY, HOUR
from apps.core.errors import Invalid
from apps.documents.records import KINDS
from apps.insights.periods import ALL_KINDS, Period, means, sums_by_kind
from apps.markets import candles
from apps.sentiment.storage import coverage, revisions, selections, sums

WEEK = 7 * DAY
RANGES = {"48h": 2 * DAY, "7d": WEEK, "30d": 30 * DAY, "90d": 90 * DAY, "1y": 365 * DAY, "All": None}
DEFAULT_RANGE = "90d"
_MOST_DAYS = 400


class Chart(NamedTuple):
    """Each list has an entry for each of `starts`. Volume is None where no source covered the bucket."""

    starts: list[int]
    step: int
    close: list[float | None]
    mean: list[float | None]
    volume: list[int | None]
    kinds: dict[str, dict[str, list[Any]]]


def buckets(coin_id: int, name: str, period: Period) -> range:
    """The starts of the hours, days or weeks that a range shows, up to the end of `period`."""
    if name not in RANGES:
        raise Invalid(f"The range must be one of {', '.join(RANGES)}.", field="range")
    length = RANGES[name] or max(period.end - _first_time(coin_id, period.end), 30 * DAY)
    step = HOUR if length <= WEEK else DAY if length <= _MOST_DAYS * DAY else WEEK
    end = period.end if step == HOUR else -(-period.end // DAY) * DAY
    return range(end + (-length // step) * step, end, step)


def _first_time(coin_id: int, otherwise: int) -> int:
    return min([selections.first_time(coin_id) or otherwise, *candles.span(coin_id)[:1]])


def chart(coin_id: int, starts: range) -> Chart:
    stored, batch = range(starts.start, starts.stop, min(starts.step, DAY)), revisions.visible_batch()
    by_kind = sums_by_kind(coin_id, stored, batch).reshape(len(starts), -1, len(KINDS), sums.WIDTH).sum(axis=1)
    total = by_kind.sum(axis=1)
    covered = coverage.shares(stored, batch, ALL_KINDS)[0].reshape(len(starts), -1).any(axis=1)
    known = (covered | (total[:, sums.RAW] > 0)).tolist()
    closes = {(start - starts.start) // starts.step: close for start, close in candles.closes(coin_id, stored).items()}
    return Chart(
        starts=list(starts),
        step=starts.step,
        close=list(map(closes.get, range(len(starts)))),
        mean=means(total),
        volume=[volume if some else None for volume, some in zip(total[:, sums.VOLUME].tolist(), known, strict=True)],
        kinds={
            kind: {"mean": means(rows), "volume": rows[:, sums.VOLUME].tolist()}
            for kind, rows in zip(KINDS, by_kind.transpose(1, 0, 2), strict=True)
            if rows[:, sums.VOLUME].any()
        },
    )
