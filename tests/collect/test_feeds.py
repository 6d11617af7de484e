from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from zoneinfo import ZoneInfo

import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st

from apps.collectors.errors import CollectorError
from apps.collectors.feed_dates import read_date
from apps.documents import intake
from apps.documents.models import Document, Source
from apps.documents.records import Record
from tests.collect.driver import Driver
from tests.mocks.news import Feed, rss
from tests.mocks.server import Reply, now

SECOND, MINUTE, HOUR, DAY = (timedelta(seconds=seconds) for seconds in (1, 60, 3600, 86400))


def item(title, date=""):
    link = "<link>https://a.test/?p=2&amp;utm_x=1</link>"
    return f"<item><title>{title}</title>{link}{f'<pubDate>{date}</pubDate>' if date else ''}</item>"


def read_feed(start, body, **settings):
    mock = start(Feed())
    mock.fail(Reply(body, headers={"Content-Type": "application/xml"}))
    driver = Driver("feed", url=f"{mock.url}/feed", **settings)
    return driver.poll(), driver


def test_an_unchanged_feed_is_not_sent_again_and_still_covers(start):
    mock = start(Feed())
    mock.add(5)
    driver = Driver("feed", url=f"{mock.url}/feed")
    assert driver.poll()[0].url == "https://news.test/5"
    with time_machine.travel(now() + HOUR):
        assert driver.poll() == []
        assert driver.covers(now() - MINUTE)


def test_an_outage_longer_than_the_feed_is_a_gap_despite_a_pinned_item(start):
    mock = start(Feed())
    mock.add(1, ago=400 * DAY)
    driver = Driver("feed", url=f"{mock.url}/feed")
    driver.poll()
    assert not driver.covers(now() - 3 * DAY)
    with time_machine.travel(now() + 2 * DAY):
        mock.add(19, every=HOUR)
        driver.poll()
        assert driver.covers(now() - 10 * HOUR)
        assert not driver.covers(now() - 30 * HOUR)


@pytest.mark.parametrize(
    "written",
    [
        *("Tue, 01 Dec 2026 10:00:00 GMT", "Tue, 01 Dec 2026 05:00:00 EST", "Tue, 01 Dec 2026 11:00:00 CET"),
        *("Tue, 01 Dec 2026 15:30:00 IST", "01 Dec 2026 12:00:00 +0200", "Tue, 01 Dec 2026 10:00:00"),
        *("2026-12-01T10:00:00", "2026-12-01T11:00:00+01:00"),
    ],
)
def test_feed_dates(start, written):
    [record], _ = read_feed(start, rss(f"<item><title>a</title><pubDate>{written}</pubDate></item>"))
    assert record.published_at == datetime(2026, 12, 1, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    ("zone", "written"),
    [
        ("Asia/Shanghai", "Tue, 01 Dec 2026 18:00:00 CST"),
        ("Asia/Shanghai", "2026-12-01 18:00:00"),
        ("Asia/Shanghai", "2026年12月1日 18:00"),
        ("Asia/Shanghai", "Tue, 01 Dec 2026 10:00:00 GMT"),
        ("Asia/Shanghai", "Tue, 01 Dec 2026 05:00:00 EST"),
        ("Asia/Seoul", "2026.12.01 19:00"),
        ("Asia/Tokyo", "2026/12/01 19:00"),
        ("Asia/Tokyo", "火, 01 Dec 2026 19:00:00 +0900"),
        ("Europe/Moscow", "01.12.2026 13:00"),
        ("America/Chicago", "Tue, 01 Dec 2026 04:00:00 CST"),
        ("UTC", "Tue, 01 Dec 2026 04:00:00 CST"),
        ("UTC", "Tue, 01 Dec 2026 18:00:00 GMT+0800"),
        ("UTC", "Tue, 01 Dec 2026 18:00:00 +0800 (CST)"),
        ("UTC", "1796119200"),
    ],
)
def test_a_sources_time_zone(start, zone, written):
    [record], _ = read_feed(start, rss(item("a", written)), time_zone=zone)
    assert record.published_at == datetime(2026, 12, 1, 10, tzinfo=UTC)


@given(
    st.datetimes(datetime(2005, 1, 1), datetime(2040, 1, 1), timezones=st.just(UTC)),  # noqa: DTZ001
    st.sampled_from(["Asia/Shanghai", "Asia/Seoul", "Europe/Istanbul", "America/New_York"]).map(ZoneInfo),
)
def test_a_date_with_an_offset_is_read_alike_in_any_zone(time, zone):
    time = time.replace(microsecond=0)
    for written in (format_datetime(time.astimezone(zone)), time.astimezone(zone).isoformat()):
        assert read_date(written, ZoneInfo("Asia/Tokyo")) == time


@pytest.mark.parametrize(
    "written",
    ["soon", "10:30", "Monday", "Dec 1", "2026", "03/04/2026", "1 янв 2026", "1 Dec 2026 10:00 XYZ", "2099-01-01"],
)
def test_an_item_whose_date_cannot_be_read_is_left_out_and_reported(start, written):
    records, driver = read_feed(start, rss(item("bad", written) + item("good", "1 Dec 2026 10:00 GMT")))
    assert [record.title for record in records] == ["good"]
    assert driver.pages[0].warning == f"1 of 2 items were left out for their dates, such as {written!r}."
    with pytest.raises(CollectorError, match="1 of 1 items"):
        read_feed(start, rss(item("bad", written)))


def test_a_date_some_hours_ahead_is_the_fetch_time_and_asks_for_a_zone(start):
    [record], driver = read_feed(start, rss(item("a", f"{now() + 8 * HOUR:%Y-%m-%d %H:%M}")))
    assert now() - MINUTE < record.published_at <= datetime.now(UTC)
    assert "time zone" in driver.pages[0].warning


def test_an_item_with_no_date_is_news_only_if_it_has_just_appeared(start):
    mock = start(Feed())
    driver, titles = Driver("feed", url=f"{mock.url}/feed"), []
    for title, minutes, wanted in [("a", 0, []), ("b", 5, ["b"]), ("c", 10, ["c"]), ("d", 600, [])]:
        titles.append(title)
        mock.fail(Reply(rss("".join(map(item, titles)))))
        with time_machine.travel(now() + minutes * MINUTE):
            assert [record.title for record in driver.poll()] == wanted
            assert driver.covers(now() - MINUTE) == bool(wanted)


def test_items_that_share_a_link_and_have_no_guid_are_each_stored_once(start, make_source, poll):
    mock, date = start(Feed()), format_datetime(now() - HOUR)
    source = make_source("feed", url=f"{mock.url}/feed")
    for titles in ("a", "ba", "cb", "cb"):
        mock.fail(Reply(rss("".join(item(title, date) for title in titles))))
        poll(source)
    assert sorted(Document.objects.values_list("title", "url")) == [(title, "https://a.test/?p=2") for title in "abc"]


def test_a_new_feed_at_a_changed_url_may_reuse_guids(start, make_source, poll):
    old, new = start(Feed()), start(Feed())
    posts = old.add(3) + new.add(3)
    source = poll(make_source("feed", url=f"{old.url}/feed"))
    Source.objects.update(config={"url": f"{new.url}/feed"})
    poll(source)
    new.posts[0] = replace(posts[3], text="Retitled")
    poll(source)
    assert sorted(Document.objects.values_list("title", flat=True)) == sorted(post.text for post in posts)


def test_what_the_first_release_stored_does_not_come_again(start, make_source, poll, travel):
    mock = start(Feed())
    [old] = mock.add(ago=HOUR)
    source = make_source(
        "feed", {"cursor": {"collect": {"done": (now() - 9 * MINUTE).isoformat()}}}, url=f"{mock.url}/feed"
    )
    intake.store(source, [Record(old.time, old.text, id="item-1")], spans=[])
    for _ in range(2):
        mock.add()
        poll(source)
    assert sorted(Document.objects.values_list("title", flat=True)) == sorted(post.text for post in mock.posts)


def test_atom_in_another_encoding_with_markup(start):
    body = """<?xml version="1.0" encoding="windows-1252"?><feed xmlns="http://www.w3.org/2005/Atom"><entry><id>a</id>
    <title>BTC &lt;ETH isn’t &amp; won’t</title><updated>2026-12-01T10:00:00Z</updated>
    <content type="html">&lt;p>Up&lt;/p>&lt;script>no()&lt;/script>
    &lt;p>and &lt;b>away&lt;/b>&lt;/p></content></entry></feed>"""
    [record], _ = read_feed(start, body.encode("cp1252"))
    assert (record.title, record.text, record.published_at.day) == ("BTC <ETH isn’t & won’t", "Up\nand away", 1)


def test_a_reply_that_names_a_file_is_not_read_as_one(start, tmp_path):
    (tmp_path / "feed.xml").write_text(rss("<item><title>local</title></item>"))
    with pytest.raises(CollectorError):
        read_feed(start, str(tmp_path / "feed.xml"))
