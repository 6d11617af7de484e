"""What is particular to each service."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from apps.collectors.client import Wait
from apps.collectors.errors import CollectorError
from apps.core.outbound import Rejected
from tests.collect.driver import Driver
from tests.mocks.forums import Bitcointalk, Discourse, HackerNews, Mastodon, Telegram
from tests.mocks.news import Announcements, WordPress
from tests.mocks.reddit import ArcticShift, Reddit
from tests.mocks.server import Reply, now
from tests.mocks.x import FIRST_ID, X

SECOND, MINUTE, HOUR, DAY = (timedelta(seconds=seconds) for seconds in (1, 60, 3600, 86400))


def test_wordpress_drops_the_sites_signature_and_ends_on_a_400(start):
    mock = start(WordPress())
    mock.add(text="Solana’s up & away")
    driver = Driver("wordpress", url=f"{mock.url}/")
    mock.fail(Reply([mock._row(mock.posts[0])]))  # a cache dropped the page count
    [record] = driver.poll()
    assert (record.title, record.text) == ("Solana’s up & away", "")
    assert len(mock.requests) == 2
    assert driver.covers(now() - 365 * DAY)
    mock.fail(Reply({"code": "rest_invalid_param"}, 400))
    with pytest.raises(Rejected):
        driver.poll()


def test_one_malformed_item_blocks_nothing_but_a_changed_shape_is_an_error(start):
    mock = start(WordPress())
    good = mock._row(mock.add()[0])
    mock.fail(Reply([{"id": 9}, None, good], headers={"X-WP-TotalPages": 1}), Reply([{"id": 9}]))
    driver = Driver("wordpress", url=mock.url)
    assert [record.id for record in driver.poll()] == ["1"]
    with pytest.raises(CollectorError, match="expected fields"):
        driver.poll()


def test_arctic_shift_overload_young_counts_and_shared_seconds(start):
    mock = start(ArcticShift())
    mock.add(90, every=SECOND, ago=HOUR)
    mock.add(30, every=timedelta(0), ago=30 * MINUTE)
    driver = Driver("arctic_shift", url=mock.url, subreddit="Bitcoin", listing="comments")
    mock.fail(None, *[ArcticShift.OVERLOADED] * 4)
    with pytest.raises(Rejected, match="422: Timeout"):
        driver.poll()
    driver.poll()
    assert len(driver.records) == 120
    assert {record.likes for record in driver.records.values()} == {None}
    assert driver.records["t1_p1"].global_id == "reddit:t1_p1"
    assert not driver.covers(now() - 20 * MINUTE), "an archive that has stopped must show as a gap"
    assert not any(page.warning for page in driver.pages)
    with time_machine.travel(now() + 3 * DAY):
        driver.poll()
    assert any("nothing newer" in page.warning for page in driver.pages)


def test_arctic_shift_asks_for_fewer_after_a_time_out(start):
    mock = start(ArcticShift())
    mock.add(60)
    mock.most = 25
    driver = Driver("arctic_shift", url=mock.url, subreddit="Bitcoin")
    driver.poll()
    assert len(driver.records) == 60


@pytest.mark.parametrize(("hours_late", "found_after"), [(0.5, 2), (5, 8), (30, 42), (100, 170)])
def test_arctic_shift_finds_restored_and_late_posts(start, hours_late, found_after):
    mock = start(ArcticShift())
    restored, late, *_ = mock.add(20)
    restored.deleted = True
    mock.posts.remove(late)
    driver, begun = Driver("arctic_shift", url=mock.url, subreddit="Bitcoin"), now()
    for hours in (0, hours_late):
        with time_machine.travel(begun + hours * HOUR):
            mock.add()
            driver.poll()
    assert {"t3_p1", "t3_p2"}.isdisjoint(driver.records) and driver.covers(late.time)
    restored.deleted = False
    mock.posts.append(late)
    with time_machine.travel(begun + found_after * HOUR):
        mock.add()
        driver.poll()
        assert {"t3_p1", "t3_p2"} <= set(driver.records)
        mock.requests.clear()
        driver.poll()
        assert len(mock.requests) == 1, "each stretch is read again once at each age"


def test_reddit_logs_in_once_and_again_when_the_token_expires(start):
    mock = start(Reddit())
    mock.add(3)
    driver = Driver("reddit", subreddit="Bitcoin")
    driver.poll()
    driver.poll()
    assert mock.logins == 1
    mock.token = "expired"
    assert len(driver.poll()) == 3
    assert mock.logins == 2
    assert "token-" not in str(driver.cursor)
    mock.fail(Reply(status=302, headers={"Location": "/subreddits/search"}))
    with pytest.raises(Rejected, match="302"):
        driver.poll()


@pytest.mark.parametrize("name", ["reddit", "bitcointalk"])
def test_a_listing_that_ends_silently_leaves_a_gap(start, name):
    mock = start(Reddit() if name == "reddit" else Bitcointalk())
    mock.reach = 100
    mock.add(3)
    driver = Driver(name, **({"subreddit": "Bitcoin"} if name == "reddit" else {"url": mock.url}))
    driver.poll()
    with time_machine.travel(now() + 5 * HOUR):
        posts = mock.add(200)
        assert len(driver.poll()) == 100
    assert driver.covers(posts[100].time)
    assert not driver.covers(posts[99].time)


def test_hacker_news_is_read_past_its_1000_hits_and_rechecked(start):
    mock = start(HackerNews())
    mock.add(1100, every=HOUR)
    mock.add(text="Bitcount instructions in ARM", ago=SECOND)
    driver = Driver("hacker_news", url=mock.url, query="bitcoin")
    driver.poll()
    assert set(driver.records) == {str(id) for id in range(1, 1101)}


def test_mastodon_hashtags_late_posts_and_a_server_that_hides_its_timeline(start):
    mock = start(Mastodon())
    [post] = mock.add(text="Up")
    driver = Driver("mastodon", url=mock.url, tag="bitcoin")
    assert driver.poll()[0].text == "Up\n#bitcoin"
    mock.add(text="From another server", ago=30 * MINUTE)[0].id = 0
    assert "0" in {record.id for record in driver.poll()}
    mock.restricted = True
    with pytest.raises(CollectorError, match="hides its timelines"):
        driver.poll()
    assert not driver.look_up([str(post.id)]).deleted


def test_forums_leave_out_quotes_and_a_replys_title(start):
    discourse, talk = start(Discourse()), start(Bitcointalk())
    talk.zone = 5.5 * HOUR
    with time_machine.travel(datetime(2026, 12, 1, 18, 35, tzinfo=UTC)):  # 00:05 on the forum's clock
        for name, mock in (("discourse", discourse), ("bitcointalk", talk)):
            posts = mock.add(2, every=10 * MINUTE, text="It’s café time")
            records = Driver(name, url=mock.url).poll()
            assert [(r.title, r.text, r.author, r.published_at) for r in records[::-1]] == [
                ("", post.text, post.author, post.time) for post in posts
            ]


def test_the_three_ways_of_saying_when_to_come_back(start):
    discourse, x, mastodon, reddit = start(Discourse()), start(X()), start(Mastodon()), start(Reddit())
    with time_machine.travel(now(), tick=False):
        soon = now() + 45 * SECOND
        discourse.fail(Discourse.SLOW_DOWN)
        x.fail(Reply({"title": "Too Many Requests"}, 429, {"x-rate-limit-reset": int(soon.timestamp())}))
        mastodon.fail(Reply({"error": "Too many requests"}, 429, {"X-RateLimit-Reset": soon.isoformat()}))
        for driver in (
            Driver("discourse", url=discourse.url),
            Driver("x", query="a"),
            Driver("mastodon", url=mastodon.url, tag="a"),
        ):
            with pytest.raises(Wait) as caught:
                driver.poll()
            assert driver.ledger.holds == [caught.value.seconds] == [45]
        last = {"x-ratelimit-remaining": "0.0", "x-ratelimit-reset": "45"}
        reddit.fail(None, Reply({"data": {"after": None, "children": []}}, headers=last))
        driver = Driver("reddit", subreddit="Bitcoin")
        driver.poll()
        assert driver.ledger.holds == [45]


@pytest.mark.parametrize("vocabulary", ["tweet", "post"])
def test_x_long_posts_and_exact_ids_in_both_vocabularies(start, vocabulary):
    mock = start(X())
    mock.vocabulary = vocabulary
    [post] = mock.add(text="BTC > ETH " * 40)
    [record] = Driver("x", query="a", vocabulary=vocabulary).poll()
    assert (record.text, record.global_id, record.reposts) == (post.text, f"x:{FIRST_ID + 1}", 3)


def test_an_edited_x_post_keeps_its_first_id(start):
    mock = start(X())
    mock.fail(Reply({"data": [mock._row(mock.add()[0]) | {"edit_history_tweet_ids": ["5", "6"]}], "meta": {}}))
    assert Driver("x", query="a").poll()[0].global_id == "x:5"


def test_x_spends_its_cap_evenly_and_what_it_skips_is_a_gap(start):
    mock = start(X())
    driver = Driver("x", query="a", daily_cap_usd=1)
    for hour in range(24):
        with time_machine.travel(datetime(2026, 12, 1, hour, 59, tzinfo=UTC)):
            posts = mock.add(50)
            with suppress(Wait):
                driver.look_up([record.id for record in driver.poll()])
            assert mock.billed <= min(200, (hour + 1) * 200 / 24 + 20)
            assert not driver.covers(posts[0].time)
    assert mock.billed >= 180
    assert driver.ledger.items.total() == mock.billed


def test_x_without_credit_or_with_a_stale_cursor(start):
    mock = start(X())
    mock.add(150, every=SECOND)
    driver = Driver("x", query="a", daily_cap_usd=100_000)
    mock.fail(X.NO_CREDIT, None, Reply({"title": "Invalid Request"}, 400))
    with pytest.raises(Rejected, match="402: CreditsDepleted"):
        driver.poll()
    assert driver.ledger.items.total() == 0
    with pytest.raises(Rejected, match="400"):
        driver.poll()
    assert "token" not in driver.cursor
    with time_machine.travel(now() + 9 * DAY):
        mock.add()
        assert len(driver.poll()) == 1
        assert driver.covers(now() - 6 * DAY)
        assert not driver.covers(now() - 8 * DAY)


def test_telegram_leaves_out_quotes_and_a_channel_without_a_preview_is_an_error(start):
    mock = start(Telegram())
    driver = Driver("telegram", url=mock.url, channel="news")
    assert driver.poll() == []
    picture, _ = mock.add(2, text="BTC <3\nUp & away")
    picture.text = ""
    assert [(record.text, record.global_id) for record in driver.poll()] == [
        ("BTC <3\nUp & away", "telegram:news/2"),
        ("", "telegram:news/1"),
    ]
    with pytest.raises(CollectorError, match="no public preview"):
        Driver("telegram", url=mock.url, channel="private").poll()


@pytest.mark.parametrize("exchange", ["okx", "kucoin", "bybit"])
def test_announcements_leave_out_promotions_and_errors_inside_a_200_are_errors(start, exchange):
    mock = start(Announcements())
    listing, *mock.promotions = mock.add(3)
    driver = Driver("announcements", url=mock.url, exchange=exchange)
    mock.fail(Announcements.THROTTLED)
    with pytest.raises(CollectorError, match="50011: Too Many"):
        driver.poll()
    assert [(record.title, record.text) for record in driver.poll()] == [(listing.text, "")]
