from datetime import timedelta

import pytest

from apps.core import clock
from apps.markets.exchanges import Ticker
from apps.spreads import quotes
from tests.mocks.markets import Bitstamp, Kraken


def ticker(venue, price, *, coin="BTC", quote="USD", age=0):
    return Ticker(venue, coin, quote, price - 1, price, 0.001, clock.now() - timedelta(seconds=age))


def test_spreads_are_net_of_both_fees_and_the_same_in_graphql(start, make_source, poll, api, travel):
    cheap, dear = start(Bitstamp(["BTC"])), start(Kraken())
    cheap.bid, cheap.ask, dear.bid, dear.ask = 99, 100, 102, 103
    urls = {"bitstamp": cheap.api, "kraken": dear.api}
    poll(poll(make_source("quotes", exchanges=list(urls), urls=urls, taker_fees={"kraken": 0.0025})))
    best, worst = api.results("spreads")
    assert (best["buy_venue"], best["sell_venue"], best["gross"]) == ("bitstamp", "kraken", 0.02)
    assert best["net"] == pytest.approx(101.745 / 100.4 - 1)
    assert worst["net"] < worst["gross"] < 0
    assert api.results("spreads", coins="btc", min_net=0) == [best]
    fields = "{ buyVenue net }"
    data = api.graphql(f'{{ spreads {fields} coin(symbol: "BTC") {{ spreads {fields} }} }}')
    assert (
        data["spreads"]
        == data["coin"]["spreads"]
        == [{"buyVenue": row["buy_venue"], "net": row["net"]} for row in (best, worst)]
    )
    travel(seconds=61)
    assert api.results("spreads") == []


@pytest.mark.parametrize(
    ("other", "rows"), [({}, 2), ({"age": 10}, 2), ({"age": 20}, 0), ({"quote": "USDT"}, 0), ({"coin": "ETH"}, 0)]
)
def test_only_quotes_of_one_market_and_moment_are_compared(api, other, rows):
    quotes.store([ticker("a", 100), ticker("b", 200, **other)])
    assert len(api.results("spreads")) == rows


@pytest.mark.parametrize("query", [{"coins": "NOPE"}, {"min_net": "nan"}, {"min_net": "much"}])
def test_bad_parameters_are_named(api, query):
    response = api.call("GET", "spreads", **query)
    assert response.status_code == 400
    assert next(iter(query)) in response.text
