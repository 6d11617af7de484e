"""CPU time of a day's drivers and trending at several volumes, for a first request and for a repeated one.

    CRYPTOSENT_HOME=EMPTY_FOLDER python -m benchmarks.insights HISTORY.jsonl.gz... [--a-day 274,2740,27400]

Each volume gets 29 days of real texts in a year of its own. A second run on the folder only measures.
"""

import argparse
import gzip
import os
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import django
import numpy as np
import orjson

DAYS, ROUNDS = 29, 5


def add_documents(history: list[Path], start: datetime, a_day: int) -> None:
    from django.core.management import call_command

    lines = [line for path in history for line in gzip.open(path)]  # noqa: SIM115
    random = np.random.default_rng(a_day)
    seconds = np.sort(random.integers(DAYS * 86400, size=DAYS * a_day)).tolist()
    with TemporaryDirectory() as folder:
        with (path := Path(folder, f"{a_day}.jsonl")).open("wb") as file:
            for second, pick in zip(seconds, random.integers(len(lines), size=len(seconds)), strict=True):
                row = {
                    name: value
                    for name, value in orjson.loads(lines[pick]).items()
                    if name in ("title", "text", "author")
                }
                file.write(orjson.dumps(row | {"published_at": start + timedelta(seconds=second)}) + b"\n")
        call_command("import_documents", str(path))


def milliseconds(work: Callable[[], object], *, first: bool) -> float:
    from apps.insights import explained, posts, trending

    if first:
        explained._known.clear()
        posts._hours.clear()
        trending._baselines.cache_clear()
    began = time.process_time()
    work()
    return 1000 * (time.process_time() - began)


def main(history: list[Path], a_day: str) -> None:
    from apps.core import setup
    from apps.documents.models import Source
    from apps.insights import drivers, trending

    setup.ensure_set_up()
    volumes, periods = list(map(int, a_day.split(","))), []
    for year, volume in enumerate(volumes, 2020):
        start = datetime(year, 1, 1, tzinfo=UTC)
        if not Source.objects.filter(name=str(volume)).exists():
            add_documents(history, start, volume)
        periods.append({"start": start + timedelta(DAYS - 1), "end": start + timedelta(DAYS)})
    print(f"{'Documents a day':24}", *(f"{volume:16,}" for volume in volumes))
    for name, read, first in (
        ("BTC's drivers, first", partial(drivers.drivers, coin="BTC"), True),
        ("BTC's drivers, repeated", partial(drivers.drivers, coin="BTC"), False),
        ("MARKET's, first", partial(drivers.drivers, coin="MARKET"), True),
        ("MARKET's, repeated", partial(drivers.drivers, coin="MARKET"), False),
        ("Trending, first", trending.trending, True),
        ("Trending, repeated", trending.trending, False),
    ):
        rounds = [[milliseconds(partial(read, **period), first=first) for period in periods] for _ in range(ROUNDS)]
        taken = np.median(rounds, axis=0)
        print(
            f"{name:24}",
            *(f"{ms:6.1f} ms ({ms / less:.1f}x)" for ms, less in zip(taken, [taken[0], *taken], strict=False)),
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history", type=Path, nargs="+")
    parser.add_argument("--a-day", default="274,2740,27400")
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cryptosent.settings")
    django.setup()
    main(**vars(parser.parse_args()))
