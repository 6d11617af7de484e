"""The columns that a chart draws, and the stories that it marks."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from apps.core import clock
from apps.core.clock import DAY, HOUR, WEEK
from apps.core.errors import Invalid
from apps.dashboard import forecasts, summaries
from apps.dashboard.selection import key_of, newest_document
from apps.documents.records import KINDS
from apps.insights.periods import Period, means, sums_by_kind
from apps.markets import candles
from apps.markets.coins import MARKET_ID
from apps.sentiment.reading.series import View
from apps.sentiment.storage import batches, selections, sums
from apps.stories.rows import StoryRow
from apps.stories.selectors import WIDEST, find_stories

RANGES = {"48h": 2 * DAY, "7d": WEEK, "30d": 30 * DAY, "90d": 90 * DAY, "1y": 365 * DAY, "All": None}
_MOST_DAYS = 400
_STORIES_READ, _MOST_MARKED = 40, 16


class Chart(NamedTuple):
    """Each list has an entry for each of `starts`. Volume is None where nothing is known of the bucket."""

    starts: list[int]
    step: int
    close: list[float | None]
    volume: list[int | None]
    kinds: dict[str, dict[str, list[Any]]]
    counted: str = "Documents"
    mean: Sequence[float | None] = ()
    periods: Sequence[str] = ()
    """What choosing each bucket sets `?period=` to."""
    bands: Sequence[list[float]] = ()


def default_range(period: Period) -> str:
    return "48h" if period.length == HOUR else "30d" if period.length == DAY else "90d"


def buckets(coin_id: int, name: str, period: Period) -> range:
    """The starts of the hours, days or weeks that a range shows. They reach the newest data if `period` is near it."""
    if name not in RANGES:
        raise Invalid(f"The range must be one of {', '.join(RANGES)}.", field="range")
    prices, now = candles.span(coin_id), clock.epoch(clock.now())
    newest = max(newest_document(MARKET_ID) or 0, prices.stop - 1 if prices else 0, period.end - 1)
    # A forecast is for the day after the last close.
    newest = now if newest >= now - 2 * DAY else newest // DAY * DAY + DAY - 1
    oldest = min([selections.first_time(coin_id) or period.start, *prices[:1], period.start])
    length = RANGES[name] or max(newest + 1 - oldest, 30 * DAY)
    step = HOUR if length <= WEEK else DAY if length <= _MOST_DAYS * DAY else WEEK
    if newest + 1 - length > period.start:
        newest = min(newest, period.end - 1 + max(length - period.length, 0) // 4)
    end = clock.bucket_start(newest, step) + step
    return range(end - length if RANGES[name] else clock.bucket_start(newest + 1 - length, step), end, step)


def coin_chart(symbol: str, coin_id: int, starts: range) -> Chart:
    stored, batch = range(starts.start, starts.stop, min(starts.step, DAY)), batches.visible_batch()
    by_kind = sums_by_kind(coin_id, stored, batch).reshape(len(starts), -1, len(KINDS), sums.WIDTH).sum(axis=1)
    total = by_kind.sum(axis=1)
    gaps = View(starts, batch=batch).series(coin_id, zscores=False).gap.tolist()
    return Chart(
        starts=list(starts),
        step=starts.step,
        close=_closes(coin_id, starts),
        mean=means(total),
        volume=[None if gap else volume for volume, gap in zip(total[:, sums.VOLUME].tolist(), gaps, strict=True)],
        kinds={
            kind: {"mean": means(rows), "volume": rows[:, sums.VOLUME].tolist()}
            for kind, rows in zip(KINDS, by_kind.transpose(1, 0, 2), strict=True)
            if rows[:, sums.VOLUME].any()
        },
        periods=[key_of(start, starts.step) for start in starts],
        bands=[] if coin_id == MARKET_ID else forecasts.bands(symbol, starts),
    )


def story_chart(coin_id: int, published: Sequence[int]) -> Chart:
    """A story's reports, given as epoch times, beside a price. It is by the hour unless only days have prices."""
    by_hour, by_day = (_story_chart(coin_id, published, *scale) for scale in ((HOUR, 12), (DAY, 7)))
    return by_day if any(by_day.close) and not any(by_hour.close) else by_hour


def _story_chart(coin_id: int, published: Sequence[int], step: int, margin: int) -> Chart:
    counts = Counter(time // step * step for time in published)
    last = max(*counts, min(max(counts) + margin * step, clock.epoch(clock.now())))
    starts = range(min(counts) - margin * step, last + 1, step)
    volume: list[Any] = [counts[start] for start in starts]
    return Chart(list(starts), step, _closes(coin_id, starts), volume, {"news": {"volume": volume}}, "Reports")


def _closes(coin_id: int, starts: range) -> list[float | None]:
    """A week has the last daily close in it, and the open day or week has the newest price."""
    closes = candles.closes(coin_id, range(starts.start, starts.stop, min(starts.step, DAY)))
    by_place = {(start - starts.start) // starts.step: close for start, close in closes.items()}
    price = summaries.price_at(coin_id, starts.stop) if starts.stop > clock.epoch(clock.now()) else None
    if price and price.time > starts[-1]:
        by_place[len(starts) - 1] = price.close
    return list(map(by_place.get, range(len(starts))))


def marked_stories(symbol: str, starts: range) -> list[StoryRow]:
    """The most widely reported first, and no two in one bucket."""
    start, end = clock.from_epoch(starts.start), clock.from_epoch(starts.stop)
    widest: dict[int, StoryRow] = {}
    for story in find_stories(coins=[symbol], start=start, end=end, sort=WIDEST, limit=_STORIES_READ).rows:
        widest.setdefault(clock.bucket_start(clock.epoch(story["first_seen"]), starts.step), story)
    return list(widest.values())[:_MOST_MARKED]
