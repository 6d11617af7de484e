"""A coin's headline figures for a period, and the month that leads up to it."""

from typing import NamedTuple

from apps.core import clock
from apps.core.clock import DAY, HOUR
from apps.insights.periods import Period, means, totals
from apps.markets import candles, indicators
from apps.markets.coins import MARKET_ID
from apps.screener import prices
from apps.sentiment.reading.series import View
from apps.sentiment.storage import batches

MONTH = 30


class Summary(NamedTuple):
    mean: float | None
    change: float | None
    """From the period before."""
    volume: int | None
    """None if no source covered the period, or the coin's history is pending."""
    volume_change: float | None
    price: prices.Price | None
    is_pending: bool


class IndexValue(NamedTuple):
    value: float
    start: int
    credit: str


def summary(coin_id: int, period: Period) -> Summary:
    batch = batches.visible_batch()
    own, before = (totals(coin_id, one, batch) for one in (period, period.before()))
    market = View(range(*period, HOUR), batch=batch).series(MARKET_ID, zscores=False)
    is_pending = bool(batch and coin_id != MARKET_ID and not batches.tracked_since([coin_id], batch))
    is_known = (market.coverage.any() or market.raw_volume.any()) and not is_pending
    return Summary(
        mean=own.mean,
        change=None if own.mean is None or before.mean is None else own.mean - before.mean,
        volume=own.volume if is_known else None,
        volume_change=own.volume / before.volume - 1 if is_known and before.volume else None,
        price=_daily_close(coin_id, period) or price_at(coin_id, period.end, period.length),
        is_pending=is_pending,
    )


def _daily_close(coin_id: int, period: Period) -> prices.Price | None:
    """Whole days end on the close that their chart shows. The last hour's may be from another venue."""
    if period.start % DAY or period.end % DAY:
        return None
    closes = candles.closes(coin_id, range(period.start - DAY, period.end, DAY))
    last, before = closes.get(period.end - DAY), closes.get(period.start - DAY)
    return prices.Price(last, period.end, last / before - 1 if before else None) if last else None


def price_at(coin_id: int, time: int, change_over: int = 0) -> prices.Price | None:
    """The last close up to an epoch time, if there is a recent one."""
    return prices.newest([coin_id], min(time, clock.epoch(clock.now())), change_over, None).get(coin_id)


def daily_means(coins: list[int], period: Period) -> list[list[float | None]]:
    """For each coin, those of the month to the period's last day."""
    last = (period.end - 1) // DAY * DAY
    return list(map(means, View(range(last - (MONTH - 1) * DAY, last + DAY, DAY)).totals(coins))) if coins else []


def fear_and_greed(period: Period) -> IndexValue | None:
    series = indicators.series("fear_greed", None)
    if series is None or not (recent := (series.starts < period.end) & (series.starts >= period.start - DAY)).any():
        return None
    return IndexValue(series.values[recent][-1], series.starts[recent][-1], series.credit)
