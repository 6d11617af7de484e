from datetime import UTC, date, datetime, timedelta

import pytest
import time_machine

from apps.collectors.errors import CollectorError
from apps.markets import exchanges
from tests.collect.driver import Driver
from tests.mocks.markets import Bitstamp, Coinbase, Exchange, Indicators, Kraken, candle
from tests.mocks.server import BLOCK_PAGE, Reply, now

DAY = timedelta(days=1)


@pytest.fixture(autouse=True)
def noon():
    exchanges._markets.clear()
    with time_machine.travel(datetime(2026, 12, 1, 12, 30, tzinfo=UTC)) as clock:
        yield clock


@pytest.fixture
def venues(start):
    mocks = {"bitstamp": Bitstamp(["BTC"]), "coinbaseexchange": Coinbase(), "kraken": Kraken()}
    return {name: start(mock) for name, mock in mocks.items()}


def driver_for(collector, venues, **settings):
    return Driver(collector, urls={name: mock.api for name, mock in venues.items()}, **settings)


def venues_of(bars):
    return {(bar.coin, bar.venue) for bar in bars}


@pytest.mark.parametrize(("name", "days"), [("bitstamp", 1199), ("coinbaseexchange", 1199), ("kraken", 720)])
def test_history_is_whole_and_closed_from_the_listing_on(venues, name, days, noon):
    venues[name].listed_days = 1200
    driver = driver_for("candles", venues, known=["BTC"], exchanges=[name], hourly_history_days=2)
    driver.poll(pages=2)
    driver.poll()
    daily = [bar for bar in driver.all("bars") if bar.interval == "1d"]
    assert [bar.start for bar in daily] == [datetime(2026, 12, 1, tzinfo=UTC) - DAY * n for n in range(days, 0, -1)]
    assert daily[-1][5:] == candle("BTC", int(daily[-1].start.timestamp()), 86400)[1:]
    assert [bar.start.hour for bar in driver.all("bars") if bar.interval == "1h"] == [h % 24 for h in range(12, 60)]

    asked, stored = len(venues[name].requests), len(driver.all("bars"))
    driver.poll()
    assert len(venues[name].requests) == asked
    noon.shift(timedelta(hours=1))
    driver.poll()
    assert [bar.start.hour for bar in driver.all("bars")[stored:]] == [12]


def test_the_next_exchange_serves_unlisted_coins_and_outages_and_stays_a_while(venues, noon):
    driver = driver_for("candles", venues, daily_history_days=20, hourly_history_days=0)

    def next_day():
        noon.shift(DAY)
        driver.pages.clear()
        driver.poll()
        return {venue for coin, venue in venues_of(driver.all("bars")) if coin == "BTC"}

    driver.poll()
    assert venues_of(driver.all("bars")) == {("BTC", "bitstamp"), ("ETH", "coinbaseexchange")}
    venues["bitstamp"].down = Reply(BLOCK_PAGE, 503)
    assert next_day() == {"coinbaseexchange"}
    assert "bitstamp" in driver.pages[-1].warning
    venues["bitstamp"].down = None
    assert [next_day(), next_day(), next_day()] == [{"bitstamp", "coinbaseexchange"}] * 2 + [{"bitstamp"}]


def test_a_geo_block_is_not_retried_and_errors_inside_a_200_are_errors(venues, noon):
    venues["bitstamp"].down = Exchange.GEO_BLOCKED
    venues["coinbaseexchange"].down = Reply(BLOCK_PAGE)
    venues["kraken"].fail(Kraken.THROTTLED)
    driver = driver_for("candles", venues, daily_history_days=20, hourly_history_days=0)
    with pytest.raises(CollectorError, match=r"451.*other than JSON.*Too many requests"):
        driver.poll()
    noon.shift(timedelta(hours=1))
    driver.poll()
    assert venues_of(driver.all("bars")) == {("BTC", "kraken"), ("ETH", "kraken")}
    assert len(venues["bitstamp"].requests) == 1


def test_one_bad_pair_does_not_cost_an_exchange_the_others(venues):
    venues["coinbaseexchange"].fail(None, None, Reply({"message": "NotFound"}, 404))
    driver = driver_for(
        "candles", venues, exchanges=["coinbaseexchange", "kraken"], daily_history_days=5, hourly_history_days=0
    )
    driver.poll()
    assert venues_of(driver.all("bars")) == {("BTC", "kraken"), ("ETH", "coinbaseexchange")}


def test_ccxt_obeys_the_guard(settings, monkeypatch):
    dialled = []
    monkeypatch.setattr("apps.core.outbound.guard.resolve", lambda host: ["10.0.0.1"])
    monkeypatch.setattr("apps.core.outbound.guard.dial", lambda *args: dialled.append(args))
    for settings.OFFLINE, reason in ((True, "offline mode"), (False, "not a public address")):
        with pytest.raises(CollectorError, match=reason):
            Driver("candles", urls={"kraken": "http://exchange.test"}, exchanges=["kraken"]).poll()
    assert dialled == []


def test_quotes_carry_each_venues_fee_and_time(venues):
    venues["bitstamp"].ticker_age_s = 500
    driver = driver_for("quotes", venues, taker_fees={"coinbaseexchange": 0.001})
    driver.poll()
    tickers = {ticker.venue: ticker for ticker in driver.all("tickers") if ticker.coin == "BTC"}
    assert {name: ticker[3:6] for name, ticker in tickers.items()} == {
        "bitstamp": (109, 111, 0.004),
        "coinbaseexchange": (109, 111, 0.001),
        "kraken": (109, 111, 0.004),
    }
    assert tickers["bitstamp"].quoted_at < now() - timedelta(seconds=499) < tickers["kraken"].quoted_at
    venues["bitstamp"].down = Reply(BLOCK_PAGE, 503)
    driver.poll()
    assert {ticker.venue for ticker in driver.pages[-1].tickers} == {"coinbaseexchange", "kraken"}


@pytest.mark.parametrize(
    ("name", "key", "days", "last"),
    [
        ("blockchain", ("tx_count", "BTC"), 399, date(2026, 11, 30)),
        ("coin_metrics", ("tx_count", "ETH"), 398, date(2026, 11, 30)),
        ("wikipedia", ("page_views", "BTC"), 399, date(2026, 11, 30)),
        ("fear_greed", ("fear_greed", None), 400, date(2026, 12, 1)),
    ],
)
def test_indicators_have_every_finished_day_and_catch_up(start, noon, name, key, days, last):
    mock = start(Indicators())
    driver = Driver(name, url=mock.url)

    def stored():
        return sorted({day for series in driver.all("series") if series[:2] == key for day, _ in series.values})

    mock.fail(Reply(BLOCK_PAGE))
    with pytest.raises(CollectorError):
        driver.poll()
    driver.poll()
    assert stored() == [last - DAY * n for n in reversed(range(days))]
    asked = len(mock.requests)
    driver.poll()
    assert len(mock.requests) == asked
    for outage in (3, 40):
        noon.shift(outage * DAY)
        driver.poll()
        days += outage
        assert len(stored()) == days


def test_indicator_errors_that_look_like_success(start):
    mock = start(Indicators())
    mock.fail(Reply({"data": [], "metadata": {"error": "Rate limit"}}))
    with pytest.raises(CollectorError, match="Rate limit"):
        Driver("fear_greed", url=mock.url).poll()
    for driver in (
        Driver("wikipedia", url=mock.url, articles={"BTC": "Bitcoln", "ETH": "Ethereum"}),
        Driver("coin_metrics", url=mock.url, coins=["BTC", "ETH"]),
    ):
        driver.poll()
        assert " has no " in driver.pages[0].warning
        assert {series.coin for series in driver.all("series") if series.values} == {"ETH"}
