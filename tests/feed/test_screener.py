import pytest

from apps.core import clock
from apps.markets import candles
from apps.markets.coins import coin_ids
from apps.screener import selectors
from tests.feed.test_stories import HACK
from tests.support.documents import filler, publish, record


@pytest.fixture
def market(news):
    publish(
        *(record(f"Bitcoin {'soars' if day % 2 else 'holds'} {filler(day)}", f"2024-02-{day}") for day in range(10, 29))
    )
    news(f"Bitcoin soars {filler(1)}", at="2024-03-04T10:00")
    news(f"Bitcoin crashes {filler(2)}", f"Ethereum soars {filler(3)}", at="2024-03-04T20:00")
    news(*HACK)
    hour = clock.epoch(clock.now()) // clock.HOUR * clock.HOUR
    closes = {hour - 25 * clock.HOUR: 100.0, hour - clock.HOUR: 110.0}
    bars = [candles.Bar(start, close, close, close, close, 1) for start, close in closes.items()]
    candles.store(coin_ids()["BTC"], bars, interval=clock.HOUR, venue="kraken", quote="USD", volume_unit="BTC")


def test_a_row_is_the_trailing_window_taken_as_one_bucket(api, market):
    reply = api.get("screener")
    rows = {row["coin"]: row for row in reply["results"]}
    assert (reply["count"], list(rows)[:3]) == (len(coin_ids()), ["SOL", "BTC", "ETH"])
    btc, (today, yesterday) = rows["BTC"], api.results("documents", coins="BTC", limit=2)
    assert (btc["start"], btc["end"]) == ("2024-03-04T13:00:00Z", "2024-03-05T13:00:00Z")
    assert (btc["volume"], btc["dominance"], btc["mean"]) == (1, 0.2, today["coins"][0]["score"])
    assert btc["change"] == pytest.approx(btc["mean"] - yesterday["coins"][0]["score"])
    assert btc["zscore"] < -1
    assert (btc["price"], btc["price_change"], btc["price_at"]) == (110, 0.1, "2024-03-05T12:00:00Z")
    assert rows["SOL"]["story"]["documents"] == 3
    assert (rows["XRP"]["volume"], rows["XRP"]["mean"], rows["XRP"]["story"]) == (0, None, None)
    volumes = {window: api.results("screener", window=window, coins="BTC")[0]["volume"] for window in ("1h", "7d")}
    assert volumes == {"1h": 0, "7d": 3}


def test_the_top_story_is_one_of_the_coins_own(api, news):
    news(*HACK, f"{HACK[0]}, report says", f"{HACK[1]} overnight")
    news(f"{HACK[0]} as Bitcoin holds")
    assert [row["documents"] for row in api.results("stories")] == [6]
    assert api.results("screener", coins="BTC")[0]["story"] is None
    news("Bitcoin exchange Quillmark hacked for $3.1 million", at="2024-03-05T01:00")
    assert [api.results("screener", coins="BTC")[0]["story"]] == api.results("stories", coins="BTC")


def test_an_empty_installation_lists_bitcoin_first_with_every_csv_column(api):
    header, first = api.call("GET", "screener", format="csv", limit=1).text.splitlines()
    assert first.startswith("BTC,")
    assert {"story.title", "forecast.skill.range", "forecast.quantiles.0.05"} <= set(header.split(","))
    assert not {"story", "forecast"} & set(header.split(","))


def test_any_column_sorts_and_filters(api, market):
    def coins(**query):
        return [row["coin"] for row in api.results("screener", **query)]

    assert coins(sort="-mean", limit=1) == coins(min_mean=0) == ["ETH"]
    assert coins(sort="mean")[2] == "ETH"
    assert coins(min_volume=1, max_volume=1) == ["BTC", "ETH"]
    assert coins(min_price_change=0.1) == ["BTC"]
    assert api.get(api.get("screener", limit=1)["next"])["results"][0]["coin"] == "BTC"
    assert api.graphql("{ screener(window: DAY, minVolume: 3) { coin story { documents } } }")["screener"] == [
        {"coin": "SOL", "story": {"documents": 3}}
    ]


@pytest.mark.parametrize("window", selectors.WINDOWS)
def test_it_follows_new_documents_and_replays(api, market, news, window):
    seen = {}
    for number, at in enumerate([None, None, "2024-03-04T12:00", "2024-02-20T12:00"]):
        seen[clock.now().isoformat()] = api.results("screener", window=window)
        news(f"Bitcoin and Solana soar {filler(50 + number)}", at=at)
    assert len({str(rows) for rows in seen.values()}) > 2
    for moment, rows in seen.items():
        assert api.results("screener", window=window, as_of=moment) == rows


def test_a_thousand_coins_take_no_more_queries(api, all_coins, market, django_assert_max_num_queries):
    with django_assert_max_num_queries(40):
        assert len(api.results("screener", limit=2_000)) > 1_000
