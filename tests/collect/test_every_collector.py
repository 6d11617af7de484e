"""What all collectors of posts promise."""

from datetime import timedelta

import pytest
import time_machine

from apps.collectors.client import Wait
from apps.collectors.errors import CollectorError
from apps.collectors.registry import COLLECTORS
from apps.core.outbound import OutboundError
from tests.collect.driver import Driver
from tests.mocks.bluesky import Bluesky
from tests.mocks.forums import Bitcointalk, Discourse, HackerNews, Mastodon, Telegram
from tests.mocks.news import Announcements, Feed, WordPress
from tests.mocks.reddit import ArcticShift, Reddit
from tests.mocks.server import BLOCK_PAGE, Reply, now
from tests.mocks.x import X

SECOND, MINUTE = timedelta(seconds=1), timedelta(minutes=1)
# The mock, its settings, and a number of posts that takes several pages.
CASES = {
    "feed": (Feed, lambda mock: {"url": f"{mock.url}/moved"}, 15),
    "wordpress": (WordPress, lambda mock: {"url": mock.url}, 230),
    "arctic_shift": (ArcticShift, lambda mock: {"url": mock.url, "subreddit": "Bitcoin"}, 230),
    "reddit": (Reddit, lambda mock: {"subreddit": "Bitcoin"}, 230),
    "jetstream": (Bluesky, lambda mock: {"url": mock.stream_url, "counts_url": mock.url}, 60),
    "mastodon": (Mastodon, lambda mock: {"url": mock.url, "tag": "bitcoin"}, 90),
    "x": (X, lambda mock: {"query": "bitcoin", "daily_cap_usd": 100_000}, 230),
    "hacker_news": (HackerNews, lambda mock: {"url": mock.url, "query": "bitcoin"}, 230),
    "discourse": (Discourse, lambda mock: {"url": mock.url}, 120),
    "bitcointalk": (Bitcointalk, lambda mock: {"url": mock.url}, 35),
    "telegram": (Telegram, lambda mock: {"url": mock.url, "channel": "news"}, 50),
    "okx": (Announcements, lambda mock: {"url": mock.url, "exchange": "okx"}, 50),
    "kucoin": (Announcements, lambda mock: {"url": mock.url, "exchange": "kucoin"}, 110),
    "bybit": (Announcements, lambda mock: {"url": mock.url, "exchange": "bybit"}, 50),
}
PAGED = [name for name in CASES if name not in ("feed", "jetstream")]
REFRESHED = [name for name in CASES if name in COLLECTORS and COLLECTORS[name].refresh]


def collector_of(name):
    return name if name in COLLECTORS else "announcements"


@pytest.fixture
def case(name, start, monkeypatch):
    monkeypatch.setattr("apps.collectors.services.jetstream.PAGE_EVENTS", 25)
    kind, settings, count = CASES[name]
    mock = start(kind())
    mock.add(count, every=SECOND * 2)
    return mock, Driver(collector_of(name), **settings(mock))


def missing(mock, driver, posts=None):
    texts = {(record.title or record.text).partition("\n")[0]: record for record in driver.records.values()}
    return [
        post for post in posts or mock.posts if post.text not in texts or texts[post.text].published_at != post.time
    ]


@pytest.mark.parametrize("name", CASES)
def test_reads_every_post_with_its_time_then_only_adds_new_ones(case):
    mock, driver = case
    driver.poll()
    assert (missing(mock, driver), len(driver.records)) == ([], len(mock.posts))
    assert driver.covers(mock.posts[-3].time)
    assert not driver.covers(now() + SECOND)
    with time_machine.travel(now() + 5 * MINUTE):
        mock.add(3)
        driver.poll()
        assert (missing(mock, driver), len(driver.records)) == ([], len(mock.posts))
        assert driver.covers(mock.posts[-3].time - MINUTE)


@pytest.mark.parametrize("name", [*PAGED, "jetstream"])
def test_stopping_after_any_page_loses_nothing_and_never_claims_unread_time(case):
    mock, driver = case
    for _ in range(12):
        driver.poll(pages=1)
        assert not [post for post in missing(mock, driver) if driver.covers(post.time)]
    assert missing(mock, driver) == []


@pytest.mark.parametrize("name", PAGED)
def test_an_outage_is_caught_up(case):
    mock, driver = case
    driver.poll()
    count = len(mock.posts)
    with time_machine.travel(now() + timedelta(hours=20)):
        posts = mock.add(count, every=timedelta(hours=19) / count // SECOND * SECOND)
        driver.poll()
    assert missing(mock, driver) == []
    assert driver.covers(posts[0].time - 30 * MINUTE)


@pytest.mark.parametrize("name", [name for name in CASES if name != "jetstream"])
def test_a_failure_moves_and_covers_nothing_and_the_next_poll_recovers(case):
    mock, driver = case
    for reply, error in [
        (Reply(BLOCK_PAGE), CollectorError),
        (Reply(BLOCK_PAGE, 403), OutboundError),
        (Reply(BLOCK_PAGE, 503), OutboundError),
        (Reply("[" * 100, cut_at=10), OutboundError),
        (Reply("Too many", 429), Wait),
    ]:
        mock.fail(reply)
        with pytest.raises(error):
            driver.poll()
        assert driver.pages == []
    driver.poll()
    assert missing(mock, driver) == []


@pytest.mark.parametrize("name", REFRESHED)
def test_a_lookup_finds_new_counts_and_deletions(case, name):
    mock, driver = case
    driver.poll()
    ids = {(record.title or record.text).partition("\n")[0]: id for id, record in driver.records.items()}
    liked, deleted = mock.posts[:2]
    liked.likes, deleted.deleted = 77, True
    with time_machine.travel(now() + driver.collector.refresh.ages[0]):
        found = driver.look_up([ids[liked.text], ids[deleted.text]])
    assert list(found.deleted) == [ids[deleted.text]]
    if name != "wordpress":  # which has no counts
        assert [(record.id, record.likes) for record in found.records] == [(ids[liked.text], 77)]


@pytest.mark.parametrize("name", REFRESHED)
@pytest.mark.parametrize("status", [403, 404])
def test_a_firewalls_page_is_not_taken_for_a_deletion(case, status):
    mock, driver = case
    ids = [driver.poll()[0].id]
    mock.down = Reply(BLOCK_PAGE, status)
    try:
        deleted = driver.look_up(ids).deleted
    except (CollectorError, OutboundError):
        deleted = []
    assert not deleted
