from selectolax.lexbor import LexborHTMLParser

from apps.core import clock
from apps.dashboard.templatetags import figures
from apps.documents.models import Source
from apps.markets import candles
from apps.markets.coins import coin_ids
from apps.stories import grouping
from tests.support.documents import publish, record


def test_a_story_is_listed_and_marked_only_where_it_belongs(admin_client, hack):
    hack("2024-03-05T09:00")
    for path, count in {
        "/?period=2024-03-05": 1,
        "/?period=2024-03-06": 0,
        "/stories/?period=2024-W10&coin=btc": 1,
        "/stories/?period=2024-W10&coin=SOL": 0,
        "/stories/?period=2024-W10&event=listing": 0,
    }.items():
        assert len(admin_client.get(path).context["stories"]) == count, path
    assert [len(admin_client.get(f"/coins/{coin}/").context["markers"]) for coin in ("BTC", "SOL")] == [1, 0]


def test_a_story_that_began_earlier_is_listed_while_it_is_reported(admin_client, hack):
    hack("2024-03-05T23:00")
    (top,) = admin_client.get("/?period=2024-03-06").context["tables"].page
    for path in ("/", "/stories/", "/coins/BTC/"):
        for period, listed in {"2024-03-04": [], "2024-03-06": [top["story"]], "2024-03-06T01": []}.items():
            assert admin_client.get(path, {"period": period}).context["stories"] == listed, (path, period)


def test_its_sentiment_is_toward_the_coin_that_its_reports_are_shown_for(admin_client, db):
    for outlet in ("one", "two"):
        publish(record("", title=f"Solana soars as Bitcoin crashes after Zorvane hack, says {outlet}"), source=outlet)
    grouping.catch_up()
    (story,) = admin_client.get("/").context["stories"]
    scores = {coin["symbol"]: coin["score"] for coin in story["coins"]}
    assert scores["BTC"] < 0 < scores["SOL"]
    for symbol, score in (scores | {"ETH": story["score"]}).items():
        tile = LexborHTMLParser(admin_client.get(f"/stories/{story['id']}/?coin={symbol}").text).css(".tile")[2].text()
        assert (figures.signed(score) in tile, f"toward {symbol}" in tile) == (True, symbol in scores)


def test_its_page_has_its_reports_by_the_hour_or_day_beside_the_price(admin_client, hack):
    def store(start, closes, step):
        first = clock.epoch(clock.parse_time(start, field="start"))
        bars = [candles.Bar(first + at * step, None, None, None, close, None) for at, close in enumerate(closes)]
        candles.store(coin_ids()["BTC"], bars, interval=step, venue="test", quote="USD", volume_unit="")

    hack("2024-03-05T09:00")
    pk = admin_client.get("/").context["stories"][0]["id"]
    assert "no prices of BTC" in admin_client.get(f"/stories/{pk}/").text

    store("2024-03-04", [100, 80], clock.DAY)
    reply = admin_client.get(f"/stories/{pk}/")
    assert (reply.context["chart"]["volume"][6:9], reply.context["chart"]["close"][6:9]) == ([0, 3, 0], [100, 80, None])
    assert "−20.0%" in reply.text

    store("2024-03-05T08:00", [100, 90, 85], clock.HOUR)
    chart = admin_client.get(f"/stories/{pk}/").context["chart"]
    assert (chart["volume"][11:14], chart["close"][11:14]) == ([0, 2, 1], [100, 90, 85])
    assert "3 documents in one story" in admin_client.get(f"/search/?story={pk}").text


def test_withheld_headlines_are_on_no_page(admin_client, hack):
    hack("-3h")
    pk = admin_client.get("/").context["stories"][0]["id"]
    paths = ("/", "/stories/", f"/stories/{pk}/", "/coins/BTC/")
    assert all("Zorvane" in admin_client.get(path).text for path in paths)
    Source.objects.update(share_text=False)
    assert not any("Zorvane" in admin_client.get(path).text for path in paths)
