"""How each coin stands over 24 hours, and over the month that leads up to them."""

from typing import NamedTuple

from apps.core.clock import DAY, HOUR
from apps.insights.periods import Period, means, sums_by_kind, totals
from apps.markets import candles, indicators
from apps.markets.coins import MARKET_ID, coin_ids
from apps.sentiment.reading.series import View
from apps.sentiment.storage import revisions

MONTH = 30
_PRICE_AGE = 3 * DAY


class Summary(NamedTuple):
    symbol: str
    mean: float | None
    change: float | None
    """From the 24 hours before."""
    volume: int | None
    """None if no source covered the period."""
    volume_change: float | None
    trend: list[float | None]
    price: float | None
    price_change: float | None


class Reading(NamedTuple):
    value: float
    start: int
    credit: str


def month_to(period: Period) -> range:
    last = (period.end - 1) // DAY * DAY
    return range(last - (MONTH - 1) * DAY, last + DAY, DAY)


def busiest_first(period: Period) -> list[str]:
    """Coins with any documents in the month."""
    month, batch = month_to(period), revisions.visible_batch()
    volumes = {symbol: totals(pk, Period(month.start, month.stop), batch).volume for symbol, pk in coin_ids().items()}
    return sorted(filter(volumes.__getitem__, volumes), key=volumes.__getitem__, reverse=True)


def of_coins(coins: dict[str, int], period: Period) -> list[Summary]:
    batch, found = revisions.visible_batch(), []
    market = View(range(*period, HOUR)).series(MARKET_ID)
    covered = market.coverage.any() or market.raw_volume.any()
    for symbol, coin_id in coins.items():
        now, before = (totals(coin_id, one, batch) for one in (period, period.before()))
        price, earlier_price = _prices(coin_id, period)
        found.append(
            Summary(
                symbol=symbol,
                mean=now.mean,
                change=None if now.mean is None or before.mean is None else now.mean - before.mean,
                volume=now.volume if covered else None,
                volume_change=now.volume / before.volume - 1 if covered and before.volume else None,
                trend=means(sums_by_kind(coin_id, month_to(period), batch).sum(axis=1)),
                price=price,
                price_change=price / earlier_price - 1 if price and earlier_price else None,
            )
        )
    return found


def _prices(coin_id: int, period: Period) -> tuple[float | None, float | None]:
    """The last close within the period or shortly before, and the close 24 hours before that one."""
    latest: dict[int, tuple[float | None, float | None]] = {0: (None, None)}
    for interval, age in ((HOUR, 6 * HOUR), (DAY, _PRICE_AGE)):
        stop = period.end // interval * interval
        if closes := candles.closes(coin_id, range(stop - age - DAY, stop, interval)):
            last = max(closes)
            latest[last + interval] = closes[last], closes.get(last - DAY)
    return latest[max(latest)]


def fear_and_greed(period: Period) -> Reading | None:
    series = indicators.series("fear_greed", None)
    if series is None or not (recent := (series.starts < period.end) & (series.starts >= period.start - DAY)).any():
        return None
    return Reading(series.values[recent][-1], series.starts[recent][-1], series.credit)
