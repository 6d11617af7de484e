"""From POST to series on a day that holds many documents, beside an empty day, at rest and during a rescoring.

python -m benchmarks.live DATA_FOLDER HISTORY.jsonl.gz --count 500000

The folder is filled on the first run and can be used again that day. On PostgreSQL if DATABASE_URL is set.
"""

import argparse
import gzip
import random
import subprocess
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import orjson

from benchmarks.load import RATE_LIMIT, Connection
from tests.support.installation import Installation

AUTHORS = 50_000
CPU = """
import json, random, statistics, time
from apps.accounts import keys
from apps.accounts.models import ApiKey
from apps.sentiment.writing import publishing
from django.test import Client
key = keys.issue(ApiKey(name="benchmark", scope="admin", unlimited=True))
client, taken = Client(headers={"Authorization": f"Bearer {key}"}, SERVER_NAME="localhost"), {}
for name, document in json.loads(input()):
    started = time.process_time()
    client.post("/api/v1/documents", {"source": "live", "documents": [document]}, "application/json")
    publishing.score_and_publish()
    taken.setdefault(name, []).append(1000 * (time.process_time() - started))
empty = statistics.median(taken["an empty day"])
for name, times in taken.items():
    print(f"One POST on {name}: {statistics.median(times):.0f} ms of CPU, {statistics.median(times) / empty:.2f}x")
"""


class Posts:
    """Halves of two real texts, so that most are new."""

    def __init__(self, history: Path) -> None:
        rows = map(orjson.loads, gzip.open(history))  # noqa: SIM115
        self._texts, self.random = [(row.get("text") or row["title"]).split()[:24] for row in rows], random.Random()

    def make(self, moment: float, text: str = "") -> dict[str, str]:
        one, other = self.random.sample(self._texts, 2)
        return {
            "published_at": datetime.fromtimestamp(int(moment), UTC).isoformat(),
            "text": " ".join([text, *one[: len(one) // 2], *other[len(other) // 2 :]]),
            "author": f"a{self.random.randrange(AUTHORS)}",
            "kind": "twitter",
        }


def cpu(service: Installation, posts: Posts, midnight: float) -> None:
    now, empty_day = time.time(), midnight - 86_400 * posts.random.randrange(1, 3000)
    documents = []
    for day in range(40):
        documents.append(("an empty day", posts.make(empty_day - day * 86_400, "Bitcoin")))
        documents.append(("the busy day", posts.make(now, "Bitcoin")))
        documents.append(("the busy day, late", posts.make(posts.random.uniform(midnight, now), "Bitcoin")))
    print(service.run("shell", "-v0", "-c", CPU, input=orjson.dumps(documents).decode()).stdout, end="")


def latency(name: str, service: Installation, key: str, posts: Posts, seconds: float) -> None:
    """Ten POSTs a second of ten documents each. One document of each is of a kind that is counted as it appears."""
    sent, seen, done = list[float](), list[float](), threading.Event()

    def count(connection: Connection) -> int:
        rows = orjson.loads(connection.send("/api/v1/sentiment?coins=MARKET&kinds=forum&from=-1d"))["results"]
        return sum(row["raw_volume"] or 0 for row in rows)

    def watch(connection: Connection, before: int) -> None:
        while not (done.is_set() and len(seen) >= len(sent)):
            seen.extend([time.time()] * (count(connection) - before - len(seen)))
            time.sleep(0.03)

    connection, started = Connection(service.url, key), time.time()
    watcher = threading.Thread(target=watch, args=[Connection(service.url, key), count(connection)])
    watcher.start()
    while time.time() < started + seconds:
        time.sleep(max(0, started + len(sent) / 10 - time.time()))
        documents = [posts.make(time.time()) for _ in range(10)]
        sent.append(time.time())
        documents[0] |= {"kind": "forum", "id": str(sent[-1])}
        connection.send("/api/v1/documents", {"source": "live", "documents": documents})
    done.set()
    watcher.join()
    median, most, worst = np.percentile(np.subtract(seen, sent), [50, 95, 100])
    print(f"{name}: {10 * len(sent) / seconds:.0f} documents/s, in the series after", end=" ")
    print(f"{median:.2f} s (median), {most:.2f} s (95%), {worst:.2f} s (all)", flush=True)


def main(folder: Path, history: Path, count: int, seconds: float, rescore: bool) -> None:
    posts, now = Posts(history), time.time()
    midnight = now // 86_400 * 86_400
    with Installation(folder / "home", **RATE_LIMIT) as service:
        if "busy" not in service.run("imports").stdout:
            with (file := folder / "busy.jsonl").open("wb") as out:
                out.writelines(orjson.dumps(posts.make(at)) + b"\n" for at in np.linspace(midnight, now, count))
            service.run("import_documents", file)
        service.run("rescore", "--resume")
        cpu(service, posts, midnight)
        if seconds:
            key = service.run("create_key", "benchmark", "--scope", "admin").stdout.split()[-1]
            service.serve(stdout=subprocess.DEVNULL)
            latency("Warming up", service, key, posts, 5)
            latency("At rest", service, key, posts, seconds)
            if rescore:
                rescoring = service.start("rescore", stderr=subprocess.DEVNULL)
                while rescoring.poll() is None:
                    latency("Rescoring", service, key, posts, seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("history", type=Path)
    parser.add_argument("--count", type=int, default=500_000)
    parser.add_argument("--seconds", type=float, default=30, help="For each measure of latency. 0 leaves them out.")
    parser.add_argument("--rescore", action="store_true", help="Also while everything is rescored.")
    main(**vars(parser.parse_args()))
