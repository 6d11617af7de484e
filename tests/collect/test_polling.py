import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.backends.signals import connection_created

from apps.collectors import polling
from apps.collectors.health import health
from apps.collectors.ledger import DatabaseLedger, items_today
from apps.core import clock
from apps.documents import intake, retention
from apps.documents.models import Document, Source
from apps.markets import indicators
from apps.markets.models import Coin
from apps.sentiment.writing import publishing
from apps.spreads.models import Quote
from tests.mocks.bluesky import Bluesky
from tests.mocks.forums import Discourse, Mastodon
from tests.mocks.markets import Bitstamp, Indicators, candle
from tests.mocks.news import Feed, WordPress, rss
from tests.mocks.reddit import ArcticShift, Reddit
from tests.mocks.server import BLOCK_PAGE, Reply
from tests.mocks.x import X
from tests.support.documents import filler, record

MINUTE, HOUR, DAY = (timedelta(minutes=minutes) for minutes in (1, 60, 1440))


@pytest.fixture(autouse=True)
def _noon(db, travel):
    travel("2026-12-01T12:30")


def texts():
    return sorted(document.title or document.text for document in Document.objects.all())


def hours(api, since):
    return api.results("sentiment", coins="BTC", interval="1h", from_=since)


def test_polling_again_changes_nothing_and_a_source_implies_its_coin(start, make_source, poll, api):
    mock = start(ArcticShift())
    mock.add(text="To the moon, I love it")
    source = make_source("arctic_shift", {"coin": Coin.objects.get(symbol="BTC")}, url=mock.url, subreddit="Bitcoin")
    poll(poll(source))
    assert (health(source).label, hours(api, "-1m")[-1]["volume"]) == ("ok", 1)
    assert Document.objects.get().author == intake.author_hash("user1")
    asked = len(mock.requests)
    polling.poll(source.pk)
    assert len(mock.requests) == asked, "it is not due"


def test_a_second_collector_adds_nothing(start, make_source, poll):
    reddit, archive, site = start(Reddit()), start(ArcticShift()), start(WordPress())
    archive.posts = reddit.add(3)
    site.add()
    poll(make_source("reddit", subreddit="Bitcoin"))
    poll(make_source("arctic_shift", url=archive.url, subreddit="Bitcoin"))
    poll(make_source("wordpress", url=site.url))
    site.fail(Reply(rss(f"<item><title>Reworded</title><guid>{site.url}/?p=1</guid></item>")))
    assert health(poll(make_source("feed", url=f"{site.url}/feed"))).label == "ok"
    assert Document.objects.count() == 4


def test_an_outage_lowers_coverage_is_a_gap_if_all_are_down_and_heals_where_caught_up(
    start, make_source, poll, api, travel
):
    feed, site = start(Feed()), start(WordPress())
    feed.add(20)
    sources = [make_source("feed", url=f"{feed.url}/feed"), make_source("wordpress", url=site.url, history_days=1)]
    never_worked = make_source("feed", url="https://unreachable.test/feed")
    for down in ([], [feed], [feed], [feed, site], [feed, site]):
        for mock in down:
            mock.down = Reply(BLOCK_PAGE, 503)
        for source in (*sources, never_worked):
            poll(source)
        travel(hours=1)
    seen = [(row["status"], row["coverage"]) for row in hours(api, "2026-12-01T12:00")[:5]]
    assert seen == [("closed", 1), ("closed", 0.5), ("closed", 0.5), ("gap", 0), ("gap", 0)]
    assert "503" in {row["name"]: row["last_error"] for row in api.results("sources")}[sources[0].name]

    feed.down = site.down = None
    feed.add(20)  # all that it held before has gone
    assert [health(poll(source)).label for source in sources] == ["ok", "ok"]
    assert [row["coverage"] for row in hours(api, "2026-12-01T13:00")] == [0.5, 0.5, 0.5, 0.5, 1]


def test_failures_back_off_and_refusals_wait_a_day(start, make_source, poll):
    mock = start(X())
    source, waits = make_source("x", query="a"), []
    for reply in [*[Reply(BLOCK_PAGE, 503)] * 3, X.NO_CREDIT]:
        mock.fail(reply)
        poll(source)
        waits.append((source.next_poll_at - source.last_error_at).total_seconds())
    assert waits == [15, 30, 60, 86400]
    assert health(source) == ("failing", f"127.0.0.1:{mock.port} answered 402: CreditsDepleted; No credits left")
    assert (health(poll(source)).label, source.failures) == ("ok", 0)


def test_a_429_holds_every_source_on_that_host(start, make_source, poll, travel):
    mock = start(Discourse())
    first, second = (make_source("discourse", url=mock.url) for _ in range(2))
    mock.fail(Discourse.SLOW_DOWN)
    poll(first)
    poll(second)
    assert len(mock.requests) == 1
    assert [health(source).label for source in (first, second)] == ["failing", "warning"]
    assert min(first.next_poll_at, second.next_poll_at) > clock.now() + timedelta(seconds=40)
    travel(seconds=46)
    assert health(poll(second)).label == "ok"


def test_a_post_that_cannot_be_stored_blocks_no_other(start, make_source, poll):
    mock = start(WordPress())
    rows = [mock._row(post) for post in mock.add(4)]
    rows[0]["link"], rows[1]["title"]["rendered"], rows[1]["excerpt"] = None, "", {}
    mock.fail(Reply(rows, headers={"X-WP-TotalPages": 1}))
    assert (health(poll(make_source("wordpress", url=mock.url))).label, len(texts())) == ("ok", 2)


def test_a_long_backfill_goes_on_in_later_turns(start, make_source, poll, monkeypatch):
    monkeypatch.setattr(polling, "TURN_S", 0)
    mock = start(WordPress())
    mock.add(110, every=DAY)
    source = poll(make_source("wordpress", url=mock.url))
    assert (Document.objects.count(), source.next_poll_at <= clock.now()) == (100, True)
    poll(source)
    assert Document.objects.count() == 110


def test_an_edit_during_a_poll_is_not_overwritten(start, make_source, poll, monkeypatch):
    mock = start(Feed())
    mock.add()
    source, store = make_source("feed", url=f"{mock.url}/feed"), polling.store_page

    def edit_then_store(*arguments):
        Source.objects.update(config={"url": f"{mock.url}/other"})
        store(*arguments)

    monkeypatch.setattr(polling, "store_page", edit_then_store)
    assert (poll(source).cursor, texts()) == ({}, [])


def test_counts_are_refreshed_once_at_each_age_and_deletions_erase(start, make_source, poll, api, travel):
    mock = start(Mastodon())
    posts = mock.add(25, text="Bitcoin is great")
    for post in posts:
        post.text += " " + filler(post.id)
    posts[-1].text = "Bitcoin crashes, what a terrible scam"
    source = poll(make_source("mastodon", url=mock.url, tag="bitcoin"))

    def day():
        return api.results("sentiment", coins="BTC", from_="2026-12-01")[0]

    before = day()
    posts[-1].likes, posts[0].deleted = 500, True
    travel(days=1, minutes=1)
    poll(source)
    assert day()["weighted"] < before["weighted"]
    assert (day()["volume"], day()["mean"]) == (before["volume"], before["mean"])
    erased = Document.objects.exclude(erased_at=None).get()
    assert (erased.published_at, erased.text, erased.author) == (posts[0].time, "", None)
    mock.requests.clear()
    poll(source)
    assert not [request for request in mock.requests if "/statuses" in request.path]


def test_a_failed_refresh_is_a_warning_and_is_tried_again(start, make_source, poll, travel):
    mock = start(Bluesky())
    mock.add()[0].likes = 9
    source = poll(make_source("jetstream", url=mock.stream_url, counts_url=mock.url))
    travel(hours=3)
    mock.fail(Reply(BLOCK_PAGE, 403))
    assert health(poll(source)).label == "warning"
    assert (health(poll(source)).label, Document.objects.get().likes) == ("ok", 9)


def test_bluesky_deletions_erase_and_a_replay_brings_nothing_back(start, make_source, poll, travel):
    mock = start(Bluesky())
    deleted, closed, kept = mock.add(3)
    mock.add(text="One day I will live near the sea")
    source = poll(make_source("jetstream", url=mock.stream_url, counts_url=mock.url))
    travel(minutes=1)
    mock.delete(deleted)
    mock.close_account(closed.author)
    poll(source)
    assert texts() == ["", "", kept.text]
    mock.events.clear()
    Source.objects.update(cursor={})
    poll(source)
    assert texts() == ["", "", kept.text]


def test_retention_erases_only_text_that_has_been_counted(make_source, api, travel):
    source = make_source("reddit", subreddit="Bitcoin")
    ages = {"Bitcoin is new": DAY, "Bitcoin is old": 3 * DAY, "Bitcoin is ancient": 300 * DAY}
    intake.store(source, [record(text, clock.now() - age) for text, age in ages.items()], spans=[])
    travel(hours=1)
    assert retention.expire_all() == 0
    publishing.catch_up()
    assert (retention.expire_recent(), retention.expire_all(), texts()) == (1, 1, ["", "", "Bitcoin is new"])
    assert sum(row["volume"] or 0 for row in api.results("sentiment", coins="BTC", from_="-310d")) == 3


def test_x_text_is_counted_but_never_passed_on(start, make_source, poll, api, admin_client):
    start(X()).add(text="Bitcoin zanzibar is great")
    source = poll(make_source("x", query="a"))
    assert hours(api, "-1m")[-1]["volume"] == 1
    assert len(api.results("documents", coins="BTC")) == 1
    tested = admin_client.post(
        f"/admin/documents/source/{source.pk}/change/",
        {"name": "X", "enabled": "on", "poll_every": "900", "share_text": "on", "_test": "1", "setting_query": "a"}
        | {
            "context": "general",
            "setting_daily_cap_usd": 1,
            "setting_usd_per_post": 0.005,
            "setting_vocabulary": "tweet",
        },
        follow=True,
    )
    assert "The test worked" in tested.text
    assert items_today("x search") == 2
    replies = [
        tested.text,
        api.call("GET", "documents").text,
        api.call("GET", "documents", format="csv").text,
        api.call("GET", "coins/BTC/drivers").text,
        api.call("GET", "trending").text,
        admin_client.get("/", follow=True).text,
    ]
    assert not [reply for reply in replies if "zanzibar" in reply]
    assert api.results("documents", q="zanzibar") == []


def test_credentials_reach_no_log_page_reply_or_row(start, make_source, poll, api, admin_client, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG, "apps")
    x, reddit = start(X()), start(Reddit())
    monkeypatch.setenv("CRYPTOSENT_X_BEARER_TOKEN", "wrong-s3cret")  # the mock quotes it back
    sources = [poll(make_source("x", query="a")), poll(make_source("reddit", subreddit="Bitcoin"))]
    reddit.fail(Reply({"message": f"{reddit.token} of {Reddit.CLIENT_ID}:{Reddit.SECRET}"}, 403))
    poll(sources[1])
    assert [source.last_error.count("[hidden]") for source in sources] == [1, 3]
    pages = [admin_client.get(f"/admin/documents/source/{path}").text for path in ("", f"{sources[0].pk}/change/")]
    seen = str([*pages, api.get("sources"), list(Source.objects.values()), caplog.text])
    assert "[hidden]" in caplog.text
    assert not [secret for secret in ("s3cret", Reddit.SECRET, Reddit.CLIENT_ID, reddit.token) if secret in seen]

    monkeypatch.delenv("CRYPTOSENT_X_BEARER_TOKEN")
    x.requests.clear()
    assert ("CRYPTOSENT_X_BEARER_TOKEN" in poll(sources[0]).last_error, x.requests) == (True, [])


def test_x_sources_share_one_cap_which_starts_again_each_day(start, make_source, poll, travel):
    mock = start(X())
    sources = [make_source("x", query=query, daily_cap_usd=0.2) for query in "ab"]
    for day in (1, 2):
        travel(f"2026-12-0{day}T23:59")
        mock.add(50)
        mock.billed = 0
        for source in sources:
            poll(source)
        assert mock.billed == 20 * day, "half of the cap is for new posts, half for those of the day before"
        assert health(sources[1]) == ("warning", "The spending cap allows no more posts for now.")


def test_market_data_is_stored_and_covers_no_sentiment(start, make_source, poll, api):
    exchange, numbers = start(Bitstamp()), start(Indicators())
    poll(
        make_source(
            "candles",
            exchanges=["bitstamp"],
            urls={"bitstamp": exchange.api},
            daily_history_days=9,
            hourly_history_days=1,
            largest_coins=0,
        )
    )
    row = api.results("prices", coins="ETH")[-1]
    assert (row["start"], row["venue"]) == ("2026-11-30T00:00:00Z", "bitstamp")
    assert row["close"] == candle("ETH", clock.epoch(clock.parse_time(row["start"], field="")), 86400)[4]
    poll(make_source("fear_greed", url=numbers.url))
    poll(make_source("blockchain", url=numbers.url))
    assert "Alternative.me" in indicators.series("fear_greed", None).credit
    assert len(indicators.series("tx_count", Coin.objects.get(symbol="BTC").pk).values) == 399
    assert {row["status"] for row in hours(api, "-3h")[:-1]} == {"gap"}


@pytest.mark.django_db(transaction=True)
def test_a_hanging_source_holds_up_no_other_and_is_not_polled_twice(start, make_source):
    with Feed() as hanging:
        hanging.down = Reply("<rss>", stall_at=1)
        working = start(Feed())
        working.add()
        slow, quick = (make_source("feed", url=f"{mock.url}/feed") for mock in (hanging, working))
        slow_thread, quick_thread = polling.poll_due()
        quick_thread.join(15)
        assert hanging.stalled.wait(15)
        assert Document.objects.get().source == quick
        polling.poll(slow.pk)  # as another worker would
        assert (polling.poll_due(), len(hanging.requests)) == ([slow_thread], 1)
    slow_thread.join()
    with pytest.raises(CommandError, match="1 of 1 sources failed"):
        quick.config["url"] = "https://unreachable.test/"
        quick.save()
        call_command("collect", quick.name)


@pytest.mark.django_db(transaction=True)
def test_threads_are_bounded_and_backfills_make_way(start, make_source, settings, monkeypatch):
    monkeypatch.setattr(polling, "SHORT_TURN_S", 0)
    settings.THREADS, opened = 2, set()
    site, feed, exchange = start(WordPress()), start(Feed()), start(Bitstamp())
    site.add(110, every=DAY)
    feed.add()
    for _ in range(2):
        make_source("wordpress", url=site.url)
    quotes = make_source("quotes", exchanges=["bitstamp"], urls={"bitstamp": exchange.api})
    last = make_source("feed", url=f"{feed.url}/feed")
    first_turns, poll = {}, polling._dispatcher.work

    def note(**_):
        opened.add(threading.current_thread())

    def note_and_poll(pk):
        first_turns.setdefault(threading.current_thread(), pk)
        poll(pk)

    monkeypatch.setattr(polling._dispatcher, "work", note_and_poll)
    connection_created.connect(note)
    threads = polling.poll_due()
    for thread in threads:
        thread.join()
    connection_created.disconnect(note)
    assert (len(threads), opened) == (2, set(threads)), "an exchange's own thread borrows its poll's connection"
    assert first_turns[threads[0]] == quotes.pk, "quotes go first"
    assert Document.objects.filter(source=last).exists() and Quote.objects.exists()
    assert {source.collector for source in polling.due()} == {"wordpress"}, "a backfill has given up its turn"


@pytest.mark.django_db(transaction=True)
def test_workers_on_their_own_connections_share_turns_and_spending():
    def work(_):
        with closing(connection):
            ledger = DatabaseLedger()
            return ledger.reserve_turn("a.test", 100, 550), ledger.reserve_items("x", least=10, most=30, ceiling=95)

    with ThreadPoolExecutor(8) as pool:
        waits, items = zip(*pool.map(work, range(8)), strict=True)
    assert sorted(round(wait / 100) for wait in waits) == [0, 1, 2, 3, 4, 5, 6, 6]
    assert sum(items) == items_today("x") == 90
