"""A new installation against the mocks."""

import os
import signal
import subprocess
import sys
from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection

from apps.collectors.defaults import default_sources
from apps.documents.models import Document
from apps.sentiment.writing import audit
from tests.collect.driver import Driver
from tests.mocks.news import WordPress
from tests.mocks.server import Reply, now
from tests.mocks.world import World
from tests.support.installation import ROOT, eventually

DAY = timedelta(days=1)

WORKER = """
import os, signal, sys, django
from django.conf import settings
settings.DATABASES["default"]["NAME"] = sys.argv[1]
django.setup()
from apps.documents import intake
from apps.collectors import client, polling
store, client.sleep = intake.store, lambda seconds: None

def store_then_die(*args, **kwargs):
    store(*args, **kwargs)
    os.kill(os.getpid(), signal.SIGKILL)

if sys.argv[2] == "die while storing":
    intake.store = store_then_die
polling.poll_due()
"""


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_a_worker_killed_mid_page_loses_and_repeats_nothing(start, make_source, poll, api):
    mock = start(WordPress())
    posts = mock.add(230, every=DAY)
    source = make_source("wordpress", url=mock.url)

    def worker(plan):
        command = [sys.executable, "-c", WORKER, str(connection.settings_dict["NAME"]), plan]
        return subprocess.Popen(command, cwd=ROOT, env=os.environ | {"DJANGO_SETTINGS_MODULE": "cryptosent.settings"})

    mock.fail(None, Reply("[" * 100, stall_at=50))
    downloading = worker("work")
    assert mock.stalled.wait(90)
    downloading.kill()
    downloading.wait()
    assert worker("die while storing").wait(90) == -signal.SIGKILL
    assert Document.objects.count() == 100

    assert eventually(lambda: poll(source).last_success_at)
    assert [request.query["page"] for request in mock.requests] == ["1", "2", "2", "2", "3"]
    assert sorted(Document.objects.values_list("title", flat=True)) == sorted(post.text for post in posts)
    assert sum(row["raw_volume"] or 0 for row in api.results("sentiment", coins="BTC,ETH", from_="-240d")) == 230
    assert not audit.discrepancies()


def test_the_defaults_pacing_lets_every_first_poll_end_within_ten_minutes():
    """Arithmetic on busy days' volumes; benchmarks/first_start.py times the real thing."""
    a_day = {"wordpress": 50, "hacker_news": 20, "arctic_shift": 5_000, "mastodon": 500}
    page_size = {"wordpress": 100, "hacker_news": 99, "arctic_shift": 99, "mastodon": 40}
    seconds_by_host = Counter()
    for default in default_sources():
        if default.enabled and default.collector in a_day:
            driver = Driver(default.collector, **default.config)
            requests = driver.config.history_days * a_day[default.collector] // page_size[default.collector] + 2
            seconds_by_host[driver.config.url] += requests * driver.collector.pace_s
            assert default.collector != "wordpress" or driver.config.history_days >= 365
    assert 100 < max(seconds_by_host.values()) < 600


@pytest.mark.slow
def test_from_an_empty_folder_to_series_and_forecasts(installation):
    with World() as world:
        for exchange in world.exchanges.values():
            exchange.listed_days = 150
        world.fill().adopt(installation)
        installation.serve()
        api = installation.client()

        def results(path, **query):
            return api.get(path, params=query).raise_for_status().json()["results"]

        eventually(lambda: all(source["last_success_at"] for source in results("sources") if source["enabled"]), 180)

        def is_live(kind):
            return any(row["volume"] for row in results("sentiment", coins="BTC", interval="1h", kinds=kind))

        eventually(lambda: all(map(is_live, ["news", "reddit", "bluesky", "mastodon", "forum"])))

        def days_with_news():
            rows = results("sentiment", coins="BTC,ETH", kinds="news", **{"from": "-366d"})
            return len({row["start"] for row in rows if row["volume"]})

        eventually(lambda: days_with_news() >= 365)
        assert len(results("prices", coins="BTC", **{"from": "-600d"})) >= 149
        eventually(lambda: results("spreads"))

        installation.stop()
        installation.run("train", "--target", "price", "--forecasts-only")
        installation.run("forecast")
        installation.serve()
        api.base_url = f"{installation.url}/api/v1/"
        [forecast] = results("forecasts", coins="BTC", target="price")
        assert forecast["day"] >= f"{now() - DAY:%Y-%m-%d}"
        assert 0 < forecast["p_up"] < 1
        assert forecast["quantiles"]["0.05"] < forecast["last"] < forecast["quantiles"]["0.95"]
