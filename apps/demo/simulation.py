"""Filling the demo's database through the services that real data takes, and keeping it up to the minute."""

from collections.abc import Callable
from datetime import timedelta
from random import Random

from django.conf import settings

from apps.concepts import updating
from apps.core import clock, locks
from apps.core.clock import DAY, HOUR
from apps.core.errors import Forbidden
from apps.demo import stories, texts
from apps.demo.market import PRICES, Market
from apps.demo.models import Simulation
from apps.demo.track_record import replay
from apps.documents import intake, sources
from apps.documents.models import Source
from apps.documents.records import Span
from apps.forecasts import issuing
from apps.markets import candles, indicators
from apps.markets.coins import coin_ids
from apps.markets.exchanges import Ticker
from apps.sentiment.writing import publishing
from apps.spreads import quotes
from apps.stories import grouping

NAME, CREDIT = "simulated", "Simulated data"
FORECAST_DAYS = 110
_HOURLY_CANDLES = 75 * DAY  # enough to train on


def simulate(report: Callable[[str], None] = lambda _: None) -> None:
    """Add what has happened since the last run. Running it again, or after a run that was cut off, doubles nothing."""
    if not settings.DEMO:
        raise Forbidden("Simulated data belongs in the demo's own database. Run `cryptosent up --demo`.")
    with locks.held("simulate", wait=True):
        now = clock.epoch(clock.now())
        progress = Simulation.objects.get_or_create(pk=1, defaults={"began_at": now})[0]
        first_run = progress.began_at
        market = Market(first_run, now)
        if new_hour := now // HOUR != progress.done_until // HOUR:
            report("Simulating prices")
            _store_market(market, progress.done_until, now)
        report("Simulating news and posts")
        _store_documents(
            market, first_run, min(max(progress.done_until, now // DAY * DAY - stories.DAYS_BEFORE * DAY), now), now
        )
        publishing.catch_up(report)
        grouping.catch_up()
        if new_hour:
            report("Reading concepts")
            updating.catch_up()
            report("Forecasting")
            replay(since=clock.now().date() - timedelta(FORECAST_DAYS))
            issuing.issue_due()
        _store_quotes(market, now)
        progress.done_until = now
        progress.save()


def _store_market(market: Market, since: int, now: int) -> None:
    coins = coin_ids()
    for symbol in PRICES.keys() & coins:
        for interval, start in ((DAY, since), (HOUR, max(since, now - _HOURLY_CANDLES))):
            bars = market.bars(symbol, start, interval)
            candles.store(coins[symbol], bars, interval=interval, venue=NAME, quote="USD", volume_unit=symbol)
    indicators.store("fear_greed", None, market.fear_and_greed(), provider=NAME, credit=CREDIT)
    if "BTC" in coins:
        indicators.store("tx_count", coins["BTC"], market.transactions(), provider=NAME, credit=CREDIT)


def _store_documents(market: Market, first_run: int, since: int, now: int) -> None:
    records = list(texts.records(market, first_run, since, now))
    span = Span(clock.from_epoch(since), clock.from_epoch(now))
    for name, kind in texts.SOURCES.items():
        source = Source.objects.get_or_create(name=f"{NAME}-{name}", defaults={"kind": kind, "credit": CREDIT})[0]
        intake.store(source, [record for own, record in records if own == name], spans=[span])
        sources.note_success(source)


def _store_quotes(market: Market, now: int) -> None:
    chance, tickers = Random(now), []
    for symbol in PRICES:
        for venue in "abc":
            middle = market.price(symbol, now) * chance.gauss(1, 0.001)
            bid, ask = (float(f"{middle * side:.6g}") for side in (0.9999, 1.0001))
            tickers.append(
                Ticker(
                    coin=symbol,
                    venue=f"{NAME}-{venue}",
                    quote="USD",
                    bid=bid,
                    ask=ask,
                    taker_fee=0.001,
                    quoted_at=clock.now(),
                )
            )
    quotes.store(tickers)
