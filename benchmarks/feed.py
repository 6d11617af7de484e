"""The screener at a thousand coins, the stream with a thousand subscribers, and series beside clients that misbehave.

PYTHONPATH=client/src python -m benchmarks.feed [DOCUMENTS]      (made up, over the last 40 days; 100,000 by default)
"""

import asyncio
import json
import resource
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path
from random import Random

import httpx
import numpy as np
from cryptosent_client import Client

from ml.text.coins import default_coins
from tests.support.installation import Installation

SUBSCRIBERS, POSTS, STALLED = 1_000, 60, 500
MOVES = ["soars", "slumps", "holds steady", "is hacked", "gets listed"]
WORDS = (files("ml.text") / "data/ordinary-words.txt").read_text().split()[200:3_000]


def filler(seed: int) -> str:
    """Words that make a text no copy of another."""
    return " ".join(Random(seed).sample(WORDS, 10))


def write_documents(path: Path, count: int) -> None:
    """Talk falls off with a coin's rank, as it does in the news."""
    random, coins = np.random.default_rng(0), default_coins()
    shares = 1 / np.arange(1, len(coins) + 1)
    picks, ages = random.choice(len(coins), count, p=shares / shares.sum()), random.integers(0, 40 * 86400, count)
    with path.open("w") as file:
        for number, (pick, age) in enumerate(zip(picks, np.sort(ages)[::-1].tolist(), strict=True)):
            text = f"${coins[pick].symbol} {MOVES[number % 5]} {filler(number)}"
            kind = "news" if number % 20 == 0 else "reddit"
            print(json.dumps({"published_at": int(time.time()) - age, "text": text, "kind": kind}), file=file)


def report(name: str, seconds: list[float]) -> None:
    median, p95, worst = 1000 * np.percentile(seconds, [50, 95, 100])
    print(f"{name:44} median {median:6.0f} ms, 95% {p95:6.0f} ms, worst {worst:6.0f} ms", flush=True)


def timed(work: Callable[[], httpx.Response]) -> float:
    started = time.perf_counter()
    work().raise_for_status()
    return time.perf_counter() - started


def series(client: httpx.Client, count: int = 60) -> list[float]:
    """No two requests are alike, so none is answered from the cache."""
    taken = []
    for _ in range(count):
        query = {"coins": "BTC", "from": "-365d", "to": datetime.now(UTC).isoformat()}
        taken.append(timed(lambda query=query: client.get("sentiment", params=query)))
        time.sleep(0.03)
    return taken


def post(client: httpx.Client) -> None:
    document = {"published_at": time.time(), "title": f"Bitcoin soars {filler(time.time_ns())} sent={time.time()}="}
    client.post("documents", json={"source": "live", "documents": [document]}).raise_for_status()


def screener(client: httpx.Client) -> None:
    for window in ("1h", "24h", "7d"):
        query = {"window": window, "limit": 2_000}
        report(f"screener {window}, first", [timed(lambda query=query: client.get("screener", params=query))])
        taken = []
        for _ in range(8):
            post(client)
            time.sleep(0.6)
            taken.append(timed(lambda query=query: client.get("screener", params=query)))
        report(f"screener {window}, after each new document", taken)
        query |= {"as_of": "now"}
        report(
            f"screener {window}, as_of",
            [timed(lambda query=query: client.get("screener", params=query)) for _ in range(3)],
        )


def head(client: httpx.Client, path: str) -> bytes:
    key = client.headers["Authorization"]
    return f"GET /api/v1/{path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: {key}\r\n\r\n".encode()


async def stream(client: httpx.Client, other: httpx.Client) -> None:
    delays: list[float] = []

    async def subscribe(opened: asyncio.Event) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", client.base_url.port)
        writer.write(head(client, "stream?coins=BTC"))
        await reader.readuntil(b"retry:")
        opened.set()
        try:
            while True:
                await reader.readuntil(b"sent=")
                delays.append(time.time() - float((await reader.readuntil(b"="))[:-1]))
        finally:
            writer.close()

    tasks = []
    for _ in range(SUBSCRIBERS):
        tasks.append(asyncio.create_task(subscribe(opened := asyncio.Event())))
        await opened.wait()
    reading = asyncio.create_task(asyncio.to_thread(series, other, 300))
    for _ in range(POSTS):
        await asyncio.to_thread(post, other)
        await asyncio.sleep(0.2)
    report("series, beside the subscribers", await reading)
    await asyncio.sleep(2)
    report(f"POST to subscriber ({len(delays):,} of {SUBSCRIBERS * POSTS:,})", delays)
    for task in tasks:
        task.cancel()


def misbehaving(client: httpx.Client, other: httpx.Client) -> None:
    with ExitStack() as stack:
        login = b"POST /login/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\na"
        for request in [login] * STALLED + [head(client, "sentiment?coins=BTC&interval=1h&from=-60d")] * STALLED:
            connection = stack.enter_context(socket.socket())
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            connection.connect(("127.0.0.1", client.base_url.port))
            connection.sendall(request)
        report(f"series, as {STALLED} + {STALLED} stalled clients arrive", series(other))
        report("series, while they are held", series(other))
    heavy = {"texts": [f"Bitcoin soars {filler(number)}. " * 5 for number in range(1_000)], "explain": True}
    with ThreadPoolExecutor(4) as pool:
        for _ in range(4):
            pool.submit(client.post, "score", json=heavy)
        report("series, beside four heavy requests", series(other))


def exporting(service: Installation, key: str, file: Path) -> None:
    started = time.perf_counter()
    count = Client(service.url, key).export_documents(file)
    middle = time.perf_counter()
    service.run("export_documents", file)
    print(
        f"Parquet of {count:,} documents: client {middle - started:.1f} s, command {time.perf_counter() - middle:.1f} s"
    )


def main(count: int) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder, "home")) as service:
        write_documents(file := Path(folder, "documents.jsonl"), count)
        service.run("import_documents", file)
        catch_up = "from apps.{} import catch_up; catch_up()\n"
        service.run("shell", "-c", catch_up.format("stories.grouping") + catch_up.format("concepts.updating"))
        service.serve(stdout=subprocess.DEVNULL)
        client, other = service.client(), service.client()
        report("series, alone", series(other))
        screener(other)
        asyncio.run(stream(client, other))
        misbehaving(client, other)
        exporting(service, other.post("keys", json={"name": "export"}).json()["key"], Path(folder, "all.parquet"))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
