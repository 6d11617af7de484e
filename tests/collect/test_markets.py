from datetime import UTC, date, datetime, timedelta

import pytest
import time_machine

from apps.collectors.client import Throttled
from apps.collectors.errors import CollectorError
from apps.collectors.services import candles
from apps.markets import exchanges, indicators, listings
from apps.markets.models import Coin
from tests.collect.driver import Driver
from tests.mocks.derivatives import Derivatives
from tests.mocks.markets import Bitstamp, Coinbase, Exchange, Indicators, Kraken, candle
from tests.mocks.server import BLOCK_PAGE, Reply, now

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)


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
def test_history_is_whole_and_closed_from_the_listing_on(venues, name, days, noon, monkeypatch):
    venues[name].listed_days = 1200
    driver = driver_for("candles", venues, known=["BTC"], exchanges=[name], hourly_history_days=2, largest_coins=0)
    monkeypatch.setattr(candles, "ROUND_S", 0)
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
    assert [bar.start.hour for bar in driver.all("bars")[stored:]] == [11, 12], (
        "the one before comes again, in case it was read too early"
    )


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


def hours_of(driver, venue=None):
    bars = [bar for bar in driver.all("bars") if bar.interval == "1h" and venue in (None, bar.venue)]
    return sorted({int(bar.start.timestamp()) for bar in bars})


def candle_requests(mock):
    return [request for request in mock.requests if any(word in request.path.lower() for word in ("ohlc", "candles"))]


def test_padding_is_not_a_candle_and_the_next_exchange_is_asked_once(venues, noon):
    midday = int(now().timestamp()) // 3600 * 3600
    venues["bitstamp"].quiet = {midday - 7200, midday, midday + 3600}
    venues["coinbaseexchange"].quiet = venues["kraken"].quiet = {midday + 3600}
    driver = driver_for("candles", venues, known=["BTC"], daily_history_days=1, hourly_history_days=1, largest_coins=0)
    driver.poll()
    assert hours_of(driver)[-2:] == [midday - 10800, midday - 3600]
    noon.shift(HOUR)
    driver.poll()
    assert (hours_of(driver, "bitstamp")[-1], hours_of(driver, "coinbaseexchange")[-1]) == (midday - 3600, midday)
    noon.shift(HOUR)
    for mock in venues.values():
        mock.requests.clear()
    for _ in range(3):
        driver.poll()
        noon.shift(5 * MINUTE)
    assert hours_of(driver)[-1] == midday
    assert [len(candle_requests(mock)) for mock in venues.values()] == [1, 1, 1]


def test_each_closed_candle_is_asked_for_once_largest_first_just_after_the_hour(venues, noon):
    coins = [f"C{number}" for number in range(45, 0, -1)]
    venues["bitstamp"].coins, venues["coinbaseexchange"].coins, venues["kraken"].coins = coins[:5], coins[:40], coins
    driver = driver_for("candles", venues, known=coins, daily_history_days=2, hourly_history_days=1, largest_coins=0)
    driver.poll()
    assert driver.pages[-1].due_at == datetime(2026, 12, 1, 13, 0, 10, tzinfo=UTC)
    noon.move_to(driver.pages[-1].due_at)
    driver.pages.clear()
    for mock in venues.values():
        mock.requests.clear()
    driver.poll()
    driver.poll()
    assert [len(mock.requests) for mock in venues.values()] == [5, 35, 5]
    assert [request.path.split("/")[2] for request in venues["coinbaseexchange"].requests] == [
        f"{coin}-USD" for coin in coins[5:40]
    ]
    assert {bar.coin for bar in driver.all("bars") if bar.start.hour == 12} == set(coins)


def test_a_large_coins_late_candle_is_asked_for_once_more(venues, noon):
    settings = {"daily_history_days": 1, "hourly_history_days": 1, "largest_coins": 1, "their_hourly_history_days": 0}
    mock, driver = venues["coinbaseexchange"], driver_for("candles", venues, exchanges=["coinbaseexchange"], **settings)
    driver.poll()
    mock.quiet = {int(now().timestamp()) // 3600 * 3600}
    mock.requests.clear()
    for seconds, requests in [(10, 2), (70, 3)]:
        noon.move_to(driver.pages[-1].due_at)
        driver.poll()
        driver.poll()
        assert (now().hour, now().minute, len(mock.requests)) == (13, seconds // 60, requests)
        mock.quiet = set()
    assert [bar.coin for bar in driver.all("bars") if bar.start == datetime(2026, 12, 1, 12, tzinfo=UTC)] == ["BTC"]


def test_a_new_hour_goes_before_history_and_days_before_hours(venues, noon, monkeypatch):
    monkeypatch.setattr(candles, "ROUND_S", 0)
    driver = driver_for("candles", venues, exchanges=["coinbaseexchange"], daily_history_days=5, hourly_history_days=1)
    driver.poll(pages=5)
    noon.shift(HOUR)
    driver.poll(pages=3)
    assert [(page.bars[0].coin, page.bars[0].interval, len(page.bars)) for page in driver.pages] == [
        *[("BTC", "1d", 5), ("ETH", "1d", 5), ("BTC", "1h", 24), ("ETH", "1h", 24), ("BTC", "1h", 300)],
        *[("BTC", "1h", 2), ("ETH", "1h", 2), ("BTC", "1h", 300)],
    ]


def test_the_largest_coins_get_a_long_hourly_history_after_an_upgrade_too(venues):
    venues["bitstamp"].listed_days, venues["coinbaseexchange"].listed_days = 50, 70
    midday = int(now().timestamp()) // 3600 * 3600
    driver = driver_for("candles", venues, daily_history_days=1, largest_coins=1, their_hourly_history_days=80)
    driver.cursor = {"next": {"bitstamp BTC/USD 1h": midday, "coinbaseexchange ETH/USD 1h": midday}}
    driver.poll()
    assert hours_of(driver) == list(range(midday - 70 * 86400 + 3600, midday, 3600))
    assert hours_of(driver, "coinbaseexchange")[-1] < hours_of(driver, "bitstamp")[0]
    assert {bar.coin for bar in driver.all("bars") if bar.interval == "1h"} == {"BTC"}
    asked = [len(mock.requests) for mock in venues.values()]
    driver.poll()
    assert [len(mock.requests) for mock in venues.values()] == asked


def test_a_renamed_coin_keeps_its_candles_and_quotes(venues, noon):
    venues["kraken"].coins = ["TON"]
    known = {"TON": ("TON", "GRAM")}
    driver = driver_for("candles", venues, known=known, daily_history_days=3, hourly_history_days=0)
    driver.poll()
    venues["kraken"].coins = ["GRAM"]
    noon.shift(DAY)
    exchanges._markets.clear()
    driver.poll()
    assert [(bar.coin, bar.start.day) for bar in driver.all("bars")] == [("TON", day) for day in (28, 29, 30, 1)]
    quotes = driver_for("quotes", venues, known=known, coins=["TON"])
    quotes.poll()
    assert [ticker.coin for ticker in quotes.all("tickers")] == ["TON"]


def test_a_coin_that_no_exchange_lists_is_named_and_the_advice_works(venues):
    venues["coinbaseexchange"].coins, venues["coinbaseexchange"].currency = ["BNB"], "USDT"
    settings = {"known": ["BTC", "BNB"], "daily_history_days": 1, "hourly_history_days": 0}
    driver = driver_for("candles", venues, exchanges=["kraken"], **settings)
    driver.poll()
    assert driver.pages[-1].warning == "No candles for BNB: add an exchange that lists them."
    driver = driver_for("candles", venues, exchanges=["kraken", "coinbaseexchange"], **settings)
    driver.poll()
    assert ({bar[1:3] for bar in driver.all("bars")}, driver.pages[-1].warning) == (
        {("BTC", "USD"), ("BNB", "USDT")},
        "",
    )


def test_a_pair_that_kraken_no_longer_knows_costs_no_other(venues):
    venues["kraken"].fail(None, None, Reply({"error": ["EQuery:Unknown asset pair"]}))
    driver = driver_for("candles", venues, exchanges=["kraken"], daily_history_days=5, hourly_history_days=0)
    driver.poll()
    driver.poll()
    assert (venues_of(driver.all("bars")), len(candle_requests(venues["kraken"]))) == ({("ETH", "kraken")}, 2)


def test_krakens_own_fee_is_used_if_it_gives_one(venues):
    venues["kraken"].fees = [[0, 0.4]]
    driver = driver_for("quotes", venues, exchanges=["kraken"])
    driver.poll()
    assert {ticker.taker_fee for ticker in driver.all("tickers")} == {0.004}


def test_listings_and_delistings_are_news_but_halts_renames_and_faults_are_not(venues, noon):
    mock, many = venues["coinbaseexchange"], [f"C{number}" for number in range(30)]
    driver = driver_for("listings", venues, known={"TON": ("TON", "GRAM")})

    def news(coins, after=15 * MINUTE):
        mock.coins = coins
        noon.shift(after)
        return [record.title for record in driver.poll()]

    assert news(["BTC", "TON", "OLD", *many]) == []
    assert news(["BTC", "GRAM", "HYPE", *many]) == ["Coinbase lists Hype Coin ($HYPE)"]
    assert news(["HYPE"]) == news([]) == []
    now_traded = ["BTC", "GRAM", "HYPE", *many]
    assert [news(now_traded, 4 * HOUR), news(now_traded, 2 * HOUR)] == [[], ["Coinbase delists $OLD"]]
    assert driver.covers(now() - HOUR)
    assert news([*now_traded, "MISSED"], 2 * DAY) == []
    assert not driver.covers(now() - HOUR)


def test_market_lists_are_stored_and_a_listing_counts_for_its_coin(venues, make_source, poll, api, noon):
    source = poll(make_source("listings", urls={name: mock.api for name, mock in venues.items()}))
    venues["kraken"].coins = ["BTC", "SOL"]
    poll(source)
    noon.shift(MINUTE)
    assert [row[:3] for row in listings.listed()] == [
        ("BTC", "Btc Coin", ("bitstamp", "coinbaseexchange", "kraken")),
        ("ETH", "Eth Coin", ("coinbaseexchange",)),
        ("SOL", "", ("kraken",)),
    ]
    assert [row["title"] for row in api.results("documents", coins="SOL")] == ["Kraken lists $SOL"]


@pytest.mark.parametrize(("exchange", "hours"), [("krakenfutures", range(1, 9)), ("binanceusdm", [8])])
def test_funding_is_summed_over_whole_periods_and_asked_for_once(start, noon, exchange, hours):
    mock = start(Derivatives())
    mock.days = 400 if exchange == "binanceusdm" else 10
    urls = {exchange: f"{mock.url}/"}
    driver = Driver("funding", known=["BTC", "NONE"], exchange=exchange, urls=urls, history_days=mock.days - 1)

    def stored():
        return [(int(start.timestamp()), rate) for series in driver.all("series") for start, rate in series.values]

    driver.poll()
    midnight = int(datetime(2026, 12, 1, tzinfo=UTC).timestamp())
    starts = range(midnight + 8 * 3600 - (mock.days - 1) * 86400, midnight + 1, 8 * 3600)
    assert stored() == [
        (start, pytest.approx(sum(mock.rate(start + 3600 * hour) for hour in hours))) for start in starts
    ]
    asked = len(mock.requests)
    driver.poll()
    assert len(mock.requests) == asked
    noon.move_to(driver.pages[-1].due_at)
    mock.late_s = 60
    driver.poll()
    assert len(stored()) == len(starts), "the last settlement is not there yet"
    noon.shift(61 * MINUTE)
    driver.poll()
    assert [start for start, _ in stored()[len(starts) :]] == [midnight + 8 * 3600]


def test_dvol_has_every_closed_hour_however_it_is_paged(start, noon):
    mock = start(Derivatives())
    mock.dvol_page_size, midday = 400, int(now().timestamp()) // 3600 * 3600
    driver = Driver("dvol", known=["ETH"], url=mock.url, history_days=50)
    driver.poll(pages=1)
    driver.poll()
    noon.move_to(driver.pages[-1].due_at)
    driver.poll()
    found = [(start.timestamp(), value) for series in driver.all("series") for start, value in series.values]
    assert found == [(time, mock.volatility(time)) for time in range(midday - 50 * 86400, midday + 1, 3600)]


def test_funding_and_dvol_are_usable_only_after_their_periods(start, make_source, poll, noon):
    mock = start(Derivatives())
    mock.days = 5
    poll(make_source("funding", urls={"krakenfutures": f"{mock.url}/"}))
    source = poll(make_source("dvol", url=mock.url, history_days=5))
    for name, provider, period in [("funding_rate", "krakenfutures", 8 * 3600), ("dvol", "deribit", 3600)]:
        series = indicators.series(name, Coin.objects.get(symbol="ETH").pk)
        assert (series.provider, series.period, series.usable_at[0]) == (provider, period, series.starts[0] + period)
    noon.shift(25 * MINUTE)
    assert abs(poll(source).next_poll_at - datetime(2026, 12, 1, 13, 0, 10, tzinfo=UTC)) < MINUTE / 30


def test_wikimedia_gets_the_operators_contact_or_is_asked_slowly(start, settings):
    mock, articles = start(Indicators()), {f"C{number}": "Bitcoin" for number in range(11)}
    mock.days = 2
    driver = Driver("wikipedia", known=list(articles), url=mock.url, articles=articles)
    with pytest.raises(Throttled):  # this driver does not wait its turn
        driver.poll()
    assert driver.ledger.paced.total() / len(mock.requests) > 6
    settings.CONTACT = "ops@example.com"
    driver.poll()
    assert mock.requests[-1].headers["User-Agent"].endswith("; ops@example.com)")


def test_ccxt_obeys_the_guard(settings, monkeypatch):
    dialled = []
    monkeypatch.setattr("apps.core.outbound.guard.resolve", lambda host: ["10.0.0.1"])
    monkeypatch.setattr("apps.core.outbound.guard.dial", lambda *args: dialled.append(args))
    for settings.OFFLINE, reason in ((True, "offline mode"), (False, "not a public address")):
        with pytest.raises(CollectorError, match=reason):
            Driver("candles", urls={"kraken": "http://exchange.test"}, exchanges=["kraken"]).poll()
    assert dialled == []


def test_quotes_carry_each_venues_fee_and_time(venues):
    venues["bitstamp"].ticker_age_s = venues["coinbaseexchange"].ticker_age_s = 500
    driver = driver_for("quotes", venues, taker_fees={"coinbaseexchange": 0.001})
    driver.poll()
    tickers = {ticker.venue: ticker for ticker in driver.all("tickers") if ticker.coin == "BTC"}
    assert {name: ticker[3:6] for name, ticker in tickers.items()} == {
        "bitstamp": (109, 111, 0.004),
        "coinbaseexchange": (109, 111, 0.001),
        "kraken": (109, 111, 0.008),
    }
    assert tickers["bitstamp"].quoted_at < now() - timedelta(seconds=499) < tickers["kraken"].quoted_at
    assert tickers["coinbaseexchange"].quoted_at > now() - MINUTE, "its own time is that of the last trade"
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
