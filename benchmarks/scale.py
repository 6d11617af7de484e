"""Adds documents to an installation, then times every read, scheduled job and command on it. No reply is cached.

python -m benchmarks.scale FOLDER DATA COUNT      (in the database of DATABASE_URL, if that is set)

DATA holds history/ and prices/. Run it again with a larger COUNT to see what grows; 0 adds nothing.
"""

import os
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import corpus
from benchmarks.load import RATE_LIMIT, Connection, fresh, timings
from tests.support.installation import Installation

END = "2023-12-31T23:59:59"
YEAR, MONTH, DAY = (f"from=2023-{start}&to={{end}}" for start in ("01-01", "12-01", "12-31"))
READS = [
    f"sentiment?coins=BTC&{YEAR}",
    f"sentiment?coins=BTC&{YEAR}&as_of=now",
    f"sentiment?coins=BTC&{YEAR}&vintage=first",
    f"sentiment?coins=BTC&{YEAR}&interval=1w",
    f"sentiment?coins=BTC&{MONTH}&interval=1h",
    f"sentiment?coins=BTC&{DAY}&interval=5m",
    f"sentiment?{DAY}",
    f"events/series?coins=BTC&events=hack&{YEAR}",
    f"concepts/security/series?coins=BTC&{YEAR}",
    f"concepts/security/documents?{MONTH}",
    f"prices?coins=BTC&{YEAR}",
    "documents?to={end}",
    "documents?coins=ETH&to={end}",
    "documents?coins=ZEC&to={end}",
    "documents?events=delisting&to={end}",
    "documents?languages=ko&to={end}",
    "documents?q=bitcoin&to={end}",
    "documents?q=exploit&to={end}",
    "documents?q=%22all+time+high%22&to={end}",
    f"documents/export?{MONTH}&limit=5000",
    f"coins/BTC/drivers?{DAY}",
    f"coins/BTC/drivers?{YEAR}",
    f"trending?{DAY}",
    "stories?coins=BTC&to={end}",
    "screener?limit=2000&as_of=now",
    f"topics?{DAY}",
    "causality?coin=BTC&signals=sentiment",
    *["coins", "sources", "imports", "indicators", "forecasts", "forecasts/scorecard", "lexicon?q=moon", "usage"],
]
QUERIES = [
    '{ coin(symbol: "BTC") { sentiment(from: "2023-01-01", to: "END") { start mean volume } } }',
    '{ coins { symbol sentiment(from: "2023-12-31", to: "END") { mean volume } forecast { pUp } } }',
]
COMMANDS = [
    ("imports",),
    ("export_documents", "--coins", "BTC", "--from", "2023-12-31", "--to", "2024-01-01", "FOLDER/day.csv"),
    ("import_documents", Path(__file__).parents[1] / "examples/headlines.csv"),
    ("train", "--forecasts-only", "--horizon", "1d", "--force"),
    ("forecast",),
]
CONCEPTS = "from apps.concepts.updating import catch_up; catch_up()"
# Each job does a turn's work. Those left out train, or ask outside services.
JOBS = """
import time
from django.utils.module_loading import import_string
from cryptosent.schedule import SCHEDULE
for job in SCHEDULE.values():
    if job.name not in ("poll", "embeddings", "train_first", "train", "backtests"):
        work, started = import_string(job.function), time.perf_counter()
        work()
        print(f"{1000 * (time.perf_counter() - started):9.0f} ms  job {job.name}")
"""


def installation(home: Path) -> Installation:
    servers = {name: os.environ[name] for name in ("DATABASE_URL", "REDIS_URL") if name in os.environ}
    return Installation(home, hosted=False, **servers, **RATE_LIMIT)


def run(service: Installation, name: str, *arguments: object) -> None:
    started = time.perf_counter()
    service.run(*arguments)
    print(f"{time.perf_counter() - started:9.1f} s   {name}", flush=True)


def grow(service: Installation, data: Path, count: int) -> None:
    service.run("import_prices", data / "prices/BTC.csv", "--coin", "BTC")
    corpus.write(file := service.home / f"documents-{count}.jsonl", count, sorted(data.glob("history/*.jsonl.gz")))
    run(service, f"importing {count:,} documents", "import_documents", file)
    file.unlink()
    run(service, "building concepts' series", "shell", "-c", CONCEPTS)


def read(connection: Connection, request: str) -> None:
    if request in QUERIES:
        connection.send("/graphql", {"query": request.replace("END", fresh(END))})
    else:
        connection.send("/api/v1/" + request.format(end=fresh(END)))


def main(home: Path, data: Path, count: int) -> None:
    with installation(home) as service:
        if count:
            grow(service, data, count)
        print(service.run("shell", "-v0", "-c", JOBS).stdout, end="", flush=True)
        for command in COMMANDS:
            run(service, command[0], *(str(part).replace("FOLDER", str(home)) for part in command))
        key = service.run("create_key", "benchmark", "--scope", "admin", "--unlimited").stdout.split()[-1]
        service.serve(command="web")
        connection = Connection(service.url, key)
        print(" first ms  later ms")
        for request in READS + QUERIES:
            started = time.perf_counter()
            read(connection, request)
            first = time.perf_counter() - started
            later = median(timings(partial(read, connection, request), 0.2))
            print(f"{1000 * first:9.0f} {1000 * later:9.1f}  {request}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
