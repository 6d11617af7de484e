"""Paper accounts: each running strategy's daily decision."""

import math

from apps.core import clock
from apps.core.clock import HOUR
from apps.forecasts.history import start_of
from apps.forecasts.models import Forecast, PaperDay, Strategy
from apps.markets import candles
from ml.forecast import trading
from ml.forecast.history import PRICE
from ml.forecast.horizons import DAILY

# An older price is no longer one that anybody could trade at.
FRESH_SECONDS = 2 * HOUR


def trade_today() -> None:
    today = clock.now().date()
    issued = Forecast.objects.filter(target=PRICE, horizon=DAILY.name, start=clock.from_epoch(start_of(today)))
    for strategy in Strategy.objects.filter(running=True).exclude(days__day=today):
        if forecast := issued.filter(coin=strategy.coin_id).first():
            trade(strategy, forecast, _fresh_price(forecast))


def trade(strategy: Strategy, forecast: Forecast, price: float | None) -> None:
    """Act on a forecast at `price`. Without one the account is only valued, at the last close."""
    previous = strategy.days.last()
    before = trading.Account(previous.cash, previous.units) if previous else trading.Account(strategy.starting_cash)
    after, action = before, PaperDay.Action.MISSED
    if price:
        sentiment = math.nan if forecast.sentiment is None else forecast.sentiment
        after = trading.decide(strategy.rules, before, p_up=forecast.p_up, sentiment=sentiment, price=price)
        action = PaperDay.Action("hold" if after == before else "buy" if after.units else "sell")
    strategy.days.create(
        day=forecast.day, p_up=forecast.p_up, action=action, price=price or forecast.last, **after._asdict()
    )


def _fresh_price(forecast: Forecast) -> float | None:
    now, cutoff = clock.epoch(clock.now()), clock.epoch(forecast.cutoff)
    hours = candles.closes(forecast.coin_id, range(cutoff, now, HOUR))
    closed_at, price = max([(cutoff, forecast.last), *((start + HOUR, close) for start, close in hours.items())])
    return price if now - closed_at <= FRESH_SECONDS else None
