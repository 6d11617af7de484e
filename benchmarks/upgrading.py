"""Upgrades an installation that an earlier release made, and reads from it and posts to it while it is rescored.

python -m benchmarks.upgrading CHECKOUT DATA      (CHECKOUT is that release's; DATA holds history/ and prices/)
"""

import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import httpx
import numpy as np

from benchmarks.load import fresh
from tests.support.installation import Installation, eventually

END = "2021-12-31T23:59:59"


def make(service: Installation, checkout: Path, data: Path) -> str:
    """Returns a key."""

    def run(*arguments: object) -> str:
        command, environment = [sys.executable, "manage.py", *map(str, arguments)], service.env | {"PYTHONPATH": "."}
        return subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True, check=True).stdout

    for file in sorted(data.glob("prices/*.csv")):
        run("import_prices", file, "--coin", file.stem)
    for file in sorted(data.glob("history/*.jsonl.gz")):
        run("import_documents", file)
    run("shell", "-c", "from apps.concepts.upkeep import catch_up; catch_up()")
    return run("create_key", "benchmark", "--scope", "admin", "--unlimited").split()[-1]


def year(client: httpx.Client, coin: str) -> list[dict]:
    query = {"coins": coin, "from": "2021-01-01", "to": fresh(END)}
    return client.get("sentiment", params=query).raise_for_status().json()["results"]


def post_and_wait(client: httpx.Client) -> None:
    def count() -> int:
        rows = client.get("sentiment", params={"coins": "MARKET", "from": "-1d"}).json()["results"]
        return sum(row["raw_volume"] or 0 for row in rows)

    before, now = count(), datetime.now(UTC).isoformat()
    document = {"published_at": now, "title": f"Bitcoin soars at {now}"}
    client.post("documents", json={"source": "live", "documents": [document]}).raise_for_status()
    eventually(lambda: count() > before, 600)


def main(checkout: Path, data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder)) as service:
        key = make(service, checkout, data)
        started = time.perf_counter()
        service.serve(stdout=subprocess.DEVNULL)
        print(f"It serves after {time.perf_counter() - started:.0f} s", flush=True)
        client, reads, posts, rescored = service.client(key), [], [], False
        while not rescored:
            begun = time.perf_counter()
            rescored = year(client, "ZEC")[0]["status"] != "pending"  # The old release lacked this coin.
            between = time.perf_counter()
            post_and_wait(client)
            reads.append(between - begun)
            posts.append(time.perf_counter() - between)
            time.sleep(1)
        print(f"All is rescored after {time.perf_counter() - started:.0f} s. Meanwhile (median, 95%, worst):")
        print("  a year's series, ms:", (1000 * np.percentile(reads, [50, 95, 100])).round())
        print("  from POST to series, s:", np.percentile(posts, [50, 95, 100]).round(1))
        service.stop()
        print(service.run("check_series").stdout, end="")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
