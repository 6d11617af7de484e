from datetime import UTC, datetime, timedelta
from html import escape

import pytest
import time_machine
from hypothesis import given
from hypothesis import strategies as st

from apps.collectors.errors import CollectorError
from apps.collectors.paging import Listing, newest_first
from apps.collectors.parsing import moment, parse_each
from apps.collectors.registry import COLLECTORS
from apps.documents.markup import plain
from apps.documents.records import Record

NOW = datetime(2026, 12, 1, tzinfo=UTC)


@given(st.text(st.characters(exclude_categories=["C", "Z"]), max_size=30))
def test_escaped_text_survives_markup(text):
    assert plain(f"<div><p><b>{escape(text)}</b></p></div>") == text


@given(
    ages=st.sets(st.integers(1, 200), max_size=40),
    size=st.integers(1, 7),
    reach=st.integers(1, 50),
    stop_after=st.integers(1, 4),
)
def test_covered_time_holds_no_unread_post(ages, size, reach, stop_after):
    posts = [Record(NOW - timedelta(minutes=age), id=str(age)) for age in sorted(ages)]

    def fetch(offset, wanted):
        end = (offset or 0) + size
        return Listing(
            posts[:reach][end - size : end], end if end < min(reach, len(posts)) else None, reach < len(posts)
        )

    cursor, read = {"token": None}, set()
    with time_machine.travel(NOW, tick=False):
        while "token" in cursor:
            for _, page in zip(
                range(stop_after), newest_first(fetch, cursor, history=timedelta(minutes=100)), strict=False
            ):
                cursor = page.cursor
                read |= set(page.records)
                assert not page.covered or {post for post in posts if post.published_at >= page.covered.start} <= read
    assert {post for post in posts[:reach] if int(post.id) <= 100} <= read


@pytest.mark.parametrize(
    ("name", "stored", "message"),
    [
        ("feed", [], "JSON object"),
        ("feed", {}, "'url' is required"),
        ("feed", {"link": "x"}, "no setting 'link'. This collector has: url"),
        ("feed", {"url": "file:///a"}, "must start with http"),
        ("feed", {"url": "https://me:pw@a.test/"}, "password"),
        ("feed", {"url": "https://a.test", "time_zone": "Asia"}, "IANA name"),
        ("feed", {"url": "https://a.test", "headers": {"a": "b\r\nc: d"}}, "Name: value"),
        ("jetstream", {"url": "https://a.test"}, "must start with ws"),
        ("arctic_shift", {"subreddit": "r/Bitcoin"}, "name alone"),
        ("arctic_shift", {"subreddit": "Bitcoin", "listing": "all"}, "posts, comments"),
        ("wordpress", {"url": "https://a.test", "history_days": "nine"}, "whole number"),
        ("x", {"query": "a", "daily_cap_usd": float("nan")}, "Expected 0.1 to"),
        ("x", {"query": "a", "url": "https://a.test"}, "no setting 'url'"),
        ("quotes", {"taker_fees": {"kraken": 0.4}}, "Expected 0 to 0.1"),
        ("quotes", {"taker_fees": {"krakn": 0.004}}, "no exchange 'krakn'"),
        ("candles", {"exchanges": []}, "required"),
    ],
)
def test_bad_settings_are_named(name, stored, message):
    with pytest.raises(CollectorError, match=message):
        COLLECTORS[name].settings.load(stored)


def test_an_item_whose_time_overflows_is_skipped():
    assert len(parse_each(["4 Jan 2024 12:" + "9" * 50, "4 Jan 2024 12:09"], moment)) == 1
