"""The front page."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.core import clock
from apps.dashboard import watchlist
from apps.markets import candles, seed
from apps.markets.coins import coin_ids, ranked_ids
from apps.markets.models import Coin
from apps.screener import selectors
from apps.sentiment.writing import publishing
from tests.support.documents import filler, publish, record


def listed(client, path="/"):
    return [row["symbol"] for row in client.get(path).context["tables"].page]


def watched(client):
    return [row["symbol"] for row in client.get("/").context["tables"].watched]


def test_it_sorts_filters_and_agrees_with_the_api(admin_client, api):
    texts = ["Bitcoin crashes"] * 3 + ["Solana soars"] * 2 + ["Cardano is a coin"]
    publish(*(record(f"{text} {filler(n)}", "-2h") for n, text in enumerate(texts)))
    assert listed(admin_client) == ["BTC", "SOL", "ADA"]
    assert listed(admin_client, "/?sort=-mean") == ["SOL", "ADA", "BTC"]
    assert listed(admin_client, "/?sort=-mean&min_volume=2") == ["SOL", "BTC"]
    assert listed(admin_client, "/?name=moner") == ["XMR"]
    first, (from_api,) = admin_client.get("/").context["tables"].page[0], api.results("screener", limit=1)
    assert all(first[name] == from_api[name] for name in ("coin", "mean", "volume", "change", "zscore"))
    assert admin_client.get("/coins/BTC/").context["summary"].mean == first["mean"]
    assert admin_client.get("/coins/BTC/drivers/").context["drivers"]["mean"] == first["mean"]


def test_among_ties_the_largest_come_first(admin_client):
    assert listed(admin_client) + listed(admin_client, "/?page=2") == list(ranked_ids())


def test_a_thousand_coins_take_no_more_queries_than_forty(admin_client):
    def fill_and_count(symbols):
        publish(*(record(f"${symbol} soars {filler(symbol)}", "-2h") for symbol in symbols), kind="reddit")
        bar = candles.Bar((clock.epoch(clock.now()) // clock.HOUR - 1) * clock.HOUR, None, None, None, 2, None)
        for pk in coin_ids(symbols).values():
            candles.store(pk, [bar], interval=clock.HOUR, venue="test", quote="USD", volume_unit="")
        admin_client.cookies[f"watchlist{admin_client.session['_auth_user_id']}"] = ".".join(symbols[::2])
        counts = []
        for path in ("/", "/?period=hour", "/coins/BTC/"):
            selectors.forget()
            with CaptureQueriesContext(connection) as queries:
                assert admin_client.get(path).status_code == 200
            counts.append(len(queries))
        return counts

    few = fill_and_count(list(ranked_ids(4)))
    seed.seed()
    many = fill_and_count(list(ranked_ids(100)))
    assert len(coin_ids()) > 1000 and len(watched(admin_client)) == 50
    assert few == many


def test_a_new_coins_history_is_pending_and_not_quiet(admin_client):
    publish(record(f"$ZORV soars {filler(1)}", "-2h"), record(f"Bitcoin soars {filler(2)}", "-2h"))
    Coin.objects.create(symbol="ZORV", name="Zorvane", added_at=clock.now())
    assert admin_client.get("/").context["tables"].pending == ["ZORV"]
    admin_client.post("/watch/", {"add": "ZORV"})
    assert "History pending" in admin_client.get("/").text
    reply = admin_client.get("/coins/ZORV/")
    assert "history is pending" in reply.text and reply.context["summary"].volume is None
    publishing.catch_up()
    assert "pending" not in admin_client.get("/").text.lower()
    assert admin_client.get("/coins/ZORV/").context["summary"].volume == 1


def test_a_star_pressed_twice_stays_and_leads_only_to_this_site(admin_client, monkeypatch):
    assert watched(admin_client) == []
    for _ in range(2):
        assert admin_client.post("/watch/", {"add": "eth", "next": "//example.invalid/"})["Location"] == "/#watch-ETH"
    monkeypatch.setattr(watchlist, "MOST_WATCHED", 1)
    assert "Remove one first" in admin_client.post("/watch/", {"add": "BTC"}).text
    assert watched(admin_client) == ["ETH"]
    admin_client.post("/watch/", {"remove": "ETH"})
    assert watched(admin_client) == []
    assert admin_client.get("/watch/")["Location"] == "/"


def test_the_version_changes_with_the_data_alone(admin_client, travel):
    travel(clock.now().replace(second=0))
    before = admin_client.get("/version/").text
    assert admin_client.get("/").context["version"] == before
    publish(record("Bitcoin soars", "-1h"))
    assert admin_client.get("/version/").text != before
