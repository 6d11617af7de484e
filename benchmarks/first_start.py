"""How long a new installation takes to have live sentiment, a year of headlines and the largest coins' candles.

Runs `up` with the default sources and their real pacing against the mocks, which answer at once. From the repository's
root: python -m benchmarks.first_start
"""

import subprocess
import tempfile
import time
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from typing import Any

from apps.collectors.defaults import WORDPRESS_SITES
from ml.text.coins import default_coins
from tests.mocks.news import WordPress
from tests.mocks.server import PostMock
from tests.mocks.world import World
from tests.support.installation import Installation

KINDS = ["news", "reddit", "bluesky", "mastodon", "forum"]


def fill(mock: PostMock, *, a_day: int, days: float) -> None:
    mock.add(int(a_day * days), every=timedelta(seconds=86400 // a_day))


def main() -> None:
    with ExitStack() as stack:
        world = stack.enter_context(World())
        sites = {name: stack.enter_context(WordPress()) for name in WORDPRESS_SITES}
        for site in sites.values():
            fill(site, a_day=30, days=366)
        world.posts["arctic_shift"].subreddit = None
        for name, a_day, days in [
            ("feed", 30, 1),
            ("arctic_shift", 2_000, 1),
            ("jetstream", 20_000, 0.01),
            ("mastodon", 200, 3),
            ("hacker_news", 10, 366),
        ]:
            fill(world.posts[name], a_day=a_day, days=days)
        coins = [coin.symbol for coin in default_coins()]
        world.list_coins(coins)
        world.exchanges["bitstamp"].listed_days = 3_000
        installation = stack.enter_context(Installation(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
        world.adopt(installation, {name: {"url": site.url} for name, site in sites.items()})

        started = time.monotonic()
        installation.serve(stdout=subprocess.DEVNULL)
        api = installation.client()

        def results(path: str, **query: str) -> Any:
            return api.get(path, params=query).raise_for_status().json()["results"]

        def is_live(kind: str) -> bool:
            return any(
                row["raw_volume"]
                for row in results("sentiment", coins="BTC", interval="1h", kinds=kind, **{"from": "-3h"})
            )

        def has_a_year() -> bool:
            days = results("sentiment", coins="MARKET", kinds="news", **{"from": "-365d", "to": "-2d"})
            return all((day["raw_volume"] or 0) >= 30 * len(sites) for day in days)

        def has_candles(coin: str, interval: str, days_ago: int) -> bool:
            period = {"from": f"-{days_ago}d", "to": f"-{days_ago - 1}d"}
            return bool(results("prices", coins=coin, interval=interval, **period))

        goals = {f"live {kind}": lambda kind=kind: is_live(kind) for kind in KINDS}
        goals["a year of headlines"] = has_a_year
        goals["daily candles of BTC"] = lambda: has_candles("BTC", "1d", 2)
        goals["daily candles of LTC, 24th by size"] = lambda: has_candles("LTC", "1d", 2)
        goals["hourly candles of BTC"] = lambda: has_candles("BTC", "1h", 1)
        goals["two years of hourly candles of LTC"] = lambda: has_candles("LTC", "1h", 729)
        while goals and time.monotonic() - started < 3600:
            for name in [name for name, reached in goals.items() if reached()]:
                print(f"{name}: {time.monotonic() - started:.0f} s", flush=True)
                del goals[name]
            time.sleep(3)
        if goals:
            raise SystemExit(f"Not within an hour: {', '.join(goals)}")


if __name__ == "__main__":
    main()
