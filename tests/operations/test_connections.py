"""A hosted first start against the mocks, as the database sees it."""

import threading
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

import psycopg
import pytest

from tests.mocks.world import World
from tests.support.installation import eventually

pytestmark = [pytest.mark.hosted, pytest.mark.slow]

THREADS = 4
MOST = {"web": THREADS + 3, "collect": 2 * THREADS + 1, "default": 2, "train": 2, "beat": 1}
OPEN = """
SELECT application_name, array_agg(pid) FROM pg_stat_activity
WHERE datname = current_database() AND backend_type = 'client backend' GROUP BY 1
"""
CUT_OFF_WORKERS = """
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE datname = current_database() AND application_name = 'default'
"""


@contextmanager
def watched(url):
    """For each application name, the most connections that were open at once, and all that were seen."""
    most, seen, stop = Counter(), defaultdict(set), threading.Event()

    def watch():
        before = set()
        with psycopg.connect(url, autocommit=True) as database:
            while not stop.wait(0.05):
                rows = database.execute(OPEN).fetchall()
                # A backend outlives its closed connection by a moment, so only those seen twice count.
                for name, pids in rows:
                    most[name] = max(most[name], len(before.intersection(pids)))
                    seen[name].update(pids)
                before = {pid for _, pids in rows for pid in pids}

    with ThreadPoolExecutor(1) as pool:
        watcher = pool.submit(watch)
        try:
            yield most, seen
        finally:
            stop.set()
        watcher.result()


def test_connections_stay_within_bounds_and_the_stream_stays_open(installation):
    url = installation.env["DATABASE_URL"]
    installation.env["CRYPTOSENT_THREADS"] = str(THREADS)

    def start_as(name, start, *arguments, **options):
        installation.env["DATABASE_URL"] = f"{url}{'&' if '?' in url else '?'}application_name={name}"
        start(*arguments, **options)
        installation.env["DATABASE_URL"] = url

    with World() as world, watched(url) as (most, seen):
        for exchange in world.exchanges.values():
            exchange.listed_days = 10
        world.fill().adopt(installation)
        for queue, processes in {"collect": 1, "default": 2, "train": 1}.items():
            start_as(queue, installation.start, "worker", "--queue", queue, "--processes", processes)
        start_as("beat", installation.start, "beat")
        start_as("web", installation.serve, command="web")
        api, bluesky = installation.client(), world.posts["jetstream"]

        def results(path, **query):
            return api.get(path, params=query).raise_for_status().json()["results"]

        def posts():
            return sum(row["raw_volume"] or 0 for row in results("sentiment", coins="BTC,ETH", kinds="bluesky"))

        with api.stream("GET", "stream") as stream, ThreadPoolExecutor(20) as readers:
            paths = ["sentiment?coins=BTC", f"{installation.url}/login/"] * 20
            assert {reply.status_code for reply in [stream, *readers.map(api.get, paths)]} == {200}
            eventually(lambda: all(row["last_success_at"] for row in results("sources") if row["enabled"]), 240)
        eventually(lambda: posts() == len(bluesky.posts))
        with psycopg.connect(url) as database:
            cut = database.execute(CUT_OFF_WORKERS).fetchall()
        bluesky.add(3, every=timedelta(0), ago=timedelta(0))
        eventually(lambda: posts() == len(bluesky.posts))
        assert cut and bluesky.connections == 1
        installation.stop()
    assert {name: most[name] for name in MOST if most[name] > MOST[name]} == {}
    assert most["collect"] >= THREADS and most["web"] > 2, "the watcher saw them at work"
    assert len(seen["default"]) < 10, "a worker keeps its connection from one job to the next"
