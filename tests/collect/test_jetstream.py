from datetime import timedelta

import pytest
import time_machine
from django.core.management import call_command

from apps.collectors import polling
from apps.collectors.errors import CollectorError
from apps.collectors.health import health
from apps.collectors.services import jetstream
from apps.core.outbound import Rejected
from apps.documents.models import Document, Source
from tests.collect.driver import Driver
from tests.mocks import bluesky
from tests.mocks.server import now
from tests.support.installation import eventually

SECOND, MINUTE, HOUR, DAY = (timedelta(seconds=seconds) for seconds in (1, 60, 3600, 86400))


@pytest.fixture
def sky(start):
    mock = start(bluesky.Bluesky())
    return mock, Driver("jetstream", url=mock.stream_url, counts_url=mock.url)


def test_jetstream_keeps_posts_about_coins_and_passes_on_deletions(sky):
    mock, driver = sky
    [kept], _ = mock.add(), mock.add(text="My cat")
    backdated = mock._commit(kept, "create", kept.time)
    backdated["payload"] |= {"rkey": "old", "record": {"text": "Bitcoin", "createdAt": "2020-01-01T00:00:00Z"}}
    mock.events += [(kept.time, backdated), (kept.time, {"$type": "heartbeat"}), (kept.time, "junk")]
    for created in (1e18, [], "never"):
        odd = mock._commit(kept, "create", kept.time)
        odd["payload"] |= {
            "rkey": "odd",
            "record": {"text": None if created == [] else "Bitcoin", "createdAt": created},
        }
        mock.events.append((kept.time, odd))
    mock.delete(kept)
    mock.close_account("gone")
    mock.close_account("resting", "deactivated")
    assert [record.global_id for record in driver.poll()] == [bluesky.uri(kept)]
    assert (driver.all("deleted"), driver.all("deleted_authors")) == ([bluesky.uri(kept)], ["did:plc:gone"])


@pytest.mark.parametrize(("reach", "first_covered"), [(36, 30), (12, 10)])
def test_jetstream_replays_what_the_server_has_and_leaves_the_rest_a_gap(sky, reach, first_covered):
    mock, driver = sky
    mock.reach = reach * HOUR
    driver.poll()
    with time_machine.travel(now() + 2 * DAY):
        mock.add(47, every=HOUR)
        driver.poll()
        assert driver.covers(now() - first_covered * HOUR)
        assert not driver.covers(now() - (reach + 1) * HOUR)


def test_jetstream_failures(sky, monkeypatch):
    monkeypatch.setattr(jetstream, "SILENCE_S", 0.05)
    mock, driver = sky
    mock.add(10)
    mock.refuse_with = 400
    with pytest.raises(Rejected, match="400"):
        driver.poll()
    mock.refuse_with, mock.silent = None, True
    with pytest.raises(CollectorError, match="no events"):
        driver.poll()
    assert driver.pages == []
    monkeypatch.undo()
    mock.silent, mock.too_slow_after = False, 4
    with pytest.raises(CollectorError, match="ConsumerTooSlow"):
        driver.poll()
    assert len(driver.records) == 4
    driver.poll()
    assert len(driver.records) == 10


def test_a_replay_from_before_the_cursor_is_passed_over(sky, monkeypatch):
    monkeypatch.setattr(jetstream, "PAGE_EVENTS", 5)
    mock, driver = sky
    mock.add(50, ago=20 * MINUTE, every=30 * SECOND)
    [new] = mock.add()
    mock.rewind = HOUR
    assert [record.text for record in driver.poll()] == [new.text]
    assert all(page.covered for page in driver.pages)


def test_a_stream_that_gets_nowhere_is_a_failure(start, make_source, poll, monkeypatch):
    monkeypatch.setattr(jetstream, "STUCK_S", 0.1)
    mock = start(bluesky.Bluesky())
    mock.rewind, mock.frozen_at = HOUR, now() - 50 * MINUTE
    source = poll(make_source("jetstream", url=mock.stream_url, counts_url=mock.url))
    assert (health(source).label, source.last_success_at, source.cursor) == ("failing", None, {})
    assert "does not get past" in source.last_error


@pytest.mark.django_db(transaction=True)
def test_the_stream_stays_open_until_an_admin_stops_it(start, make_source, monkeypatch, travel):
    monkeypatch.setattr(jetstream, "PAGE_S", 0.05)
    monkeypatch.setattr(jetstream, "GATHER_S", 0.05)
    monkeypatch.setattr(jetstream, "QUIET_PAGE_S", 0.2)
    mock = start(bluesky.Bluesky())
    source = make_source("jetstream", {"poll_every": SECOND / 10}, url=mock.stream_url, counts_url=mock.url)
    [thread] = polling.poll_due()
    try:
        eventually(lambda: Source.objects.get().last_success_at)
        for count in (1, 2):
            travel(minutes=2)
            mock.add(ago=0 * SECOND, text=f"Bitcoin price rallies, crypto traders say {count}")
            eventually(lambda count=count: Document.objects.count() == count)
            eventually(lambda: Source.objects.get().last_success_at > now() - MINUTE)
            assert polling.poll_due() == [thread]
        call_command("collect", source.name)  # which must not wait for the stream to end
    finally:
        Source.objects.update(enabled=False)
        thread.join(20)
    assert (mock.connections, thread.is_alive()) == (1, False)


def test_an_odd_text_does_not_stop_the_stream(start, make_source, poll):
    mock = start(bluesky.Bluesky())
    for text in ("half a pair \ud83d", "\0", " ", "$" * 50_000, "Bitcoin price rallies, crypto traders say \ud83d"):
        mock.add(text=text)
    source = poll(make_source("jetstream", url=mock.stream_url, counts_url=mock.url))
    assert (health(source).label, Document.objects.count()) == ("ok", 1)
