"""Ranks, and the coins that are proposed to admins."""

import pytest

from apps.collectors import polling
from apps.collectors.registry import source_defaults
from apps.core import clock
from apps.documents import intake
from apps.documents.cashtags import propose_coins
from apps.documents.models import Source
from apps.markets import listings, ranks
from apps.markets.coins import coin_ids, list_coins, ranked_ids
from apps.markets.models import Coin, Proposal
from apps.markets.ranks import Ranked
from tests.mocks.coingecko import CoinGecko
from tests.mocks.server import Reply
from tests.support.documents import filler, record

PROPOSALS = "/admin/markets/proposal/"


def waiting():
    return dict(Proposal.objects.filter(dismissed=False).values_list("symbol", "name"))


def test_ranks_come_from_the_largest_coin_with_that_ticker_and_name(db, monkeypatch):
    monkeypatch.setattr("apps.collectors.client.sleep", lambda seconds: None)
    monkeypatch.setattr("apps.collectors.client.MAX_SLEEP_S", 600)
    with CoinGecko() as mock:
        others = [(f"q{number}", f"Other {number}") for number in range(300)]
        mock.coins = [("one", "BigONE"), ("gram", "Gram"), ("btc", "Bitcoin"), *others, ("btc", "Bitcoin on Base")]
        mock.coins += [("one", "Harmony")]
        source = Source.objects.create(name="ranks", config={"url": mock.url}, **source_defaults("coingecko"))
        polling.poll(source.pk)
        stored = [(row["rank"], row["market_cap"]) for row in list_coins(["BTC", "TON", "ONE"])]
        assert stored == [(3, 1e12 / 3), (2, 1e12 / 2), (305, 1e12 / 305)]
        assert (len(waiting()), waiting()["Q0"]) == (ranks.PROPOSED_UP_TO_RANK - 3, "Other 0")

        mock.down = Reply([])
        Source.objects.update(next_poll_at=clock.now())
        polling.poll(source.pk)
    assert "no ranked coin" in Source.objects.get(pk=source.pk).last_error
    assert Coin.objects.get(symbol="BTC").rank == 3


def test_a_coin_that_leaves_the_list_comes_last(db):
    ranks.store([Ranked(1, "BTC", "Bitcoin", 9.0), Ranked(2, "ETH", "Ethereum", 5.0)])
    ranks.store([Ranked(1, "ETH", "Ethereum", 5.0)])
    assert (list(ranked_ids(1)), list(ranked_ids())[-1]) == (["ETH"], "BTC")


@pytest.mark.parametrize(
    ("name", "same"), [("ONDO", True), ("The Ondo Token", True), ("Ondo (old)", True), ("Ondorium", False)]
)
def test_names_agree_by_whole_words(name, same):
    assert ranks.is_named(name, "Ondo Finance") is same


def test_listings_and_cashtags_are_proposed_and_accepted_in_bulk(admin_client, make_api):
    listings.store("kraken", {"BTC": "", "XBT": "", "GRAM": "", "EUR": "", "ZRB": "Zorbex", "ODD.X": "", "DULL": ""})
    texts = [(f"$qwrt, $bitcoin and $BTC for $5M {filler(n)}", f"fan {n}") for n in range(5)]
    texts += [(f"$LOUD {filler(n)}", "one voice") for n in range(9)]
    posts = [record(text, clock.now(), author=author) for text, author in texts]
    intake.store(Source.objects.create(name="posts"), posts)
    sent = [{"text": f"$SENT {filler(n)}", "published_at": clock.now()} for n in range(9)]
    make_api("write").post("documents", {"source": "mine", "documents": sent})
    propose_coins()
    assert waiting() == {"ZRB": "Zorbex", "DULL": "DULL", "QWRT": "QWRT"}

    def act(action, *symbols):
        chosen = Proposal.objects.filter(symbol__in=symbols).values_list("pk", flat=True)
        return admin_client.post(PROPOSALS, {"action": action, "_selected_action": list(chosen)}, follow=True).text

    assert "DULL" not in act("dismiss", "DULL")
    assert "Added 2" in act("accept", "ZRB", "QWRT")
    assert {"ZRB", "QWRT"} < coin_ids().keys()
    propose_coins()
    assert waiting() == {}
    assert "DULL" in admin_client.get(f"{PROPOSALS}?dismissed=yes").text


def test_admin_refuses_another_coins_ticker(admin_client):
    def add(symbol, ticker):
        rows = {"aliases-TOTAL_FORMS": 1, "aliases-INITIAL_FORMS": 0, "aliases-0-kind": "ticker"}
        form = {"symbol": symbol, "name": "Zorbex", "active": "on", "aliases-0-text": ticker}
        return admin_client.post("/admin/markets/coin/add/", form | rows, follow=True).text

    assert "already Toncoin" in add("gram", "ZORB")
    assert "already Bitcoin" in add("ZRB", "btc")
    add("zrb", "zorb")
    assert list(coin_ids(["ZORB"])) == ["ZRB"]
