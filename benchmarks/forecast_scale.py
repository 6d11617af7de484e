"""Time training and issuing for a market of 1,000 coins with simulated candles.

CRYPTOSENT_HOME=NEW_FOLDER python -m benchmarks.forecast_scale [COINS]
"""

import os
import sys
import time
from collections.abc import Callable

import django
import numpy as np

HOUR, DAY = 3600, 86_400
# As a first start collects: two years of hours for the largest coins, and a month for the rest.
LONG_COINS, LONG_DAYS, SHORT_DAYS = 30, 730, 30


def timed(name: str, work: Callable[[], object]) -> None:
    began = time.process_time()
    found = work()
    count = f", {len(found):,} rows" if isinstance(found, list) else ""
    print(f"{name}: {time.process_time() - began:.3f} s of CPU{count}", flush=True)


def store(coin_id: int, starts: range) -> None:
    from apps.core import sql

    size, random = 0.04 * (starts.step / DAY) ** 0.5, np.random.default_rng([coin_id, starts.start])
    close = 50 * np.exp(size * random.normal(size=len(starts)).cumsum())
    high, low = close * np.exp(size * np.abs(random.normal(size=(2, len(starts)))) * [[1], [-1]])
    shared = {"coin_id": coin_id, "interval": starts.step, "venue": "file", "quote": "USD", "summed": False}
    shared |= {"volume_unit": "USD", "volume": 1.0, "ingested_at": time.time()}
    rows = zip(starts, high.tolist(), low.tolist(), close.tolist(), strict=True)
    sql.insert("markets_candle", [*shared, "start", "high", "low", "close"], [(*shared.values(), *row) for row in rows])


def main(count: int) -> None:
    from django.core.management import call_command

    from apps.core import setup
    from apps.forecasts import issuing, jobs, selectors
    from apps.markets.coins import ranked_ids

    setup.ensure_set_up()
    coins, now = list(ranked_ids(count).values()), int(time.time())
    hour, today = now // HOUR * HOUR, now // DAY * DAY
    for place, coin_id in enumerate(coins):
        store(coin_id, range(today - LONG_DAYS * DAY, today, DAY))
        store(coin_id, range(hour - (LONG_DAYS if place < LONG_COINS else SHORT_DAYS) * DAY, hour, HOUR))
    for horizon in ("1d", "7d", "1h", "4h"):
        timed(f"Training {horizon}", lambda: call_command("train", forecasts_only=True, horizon=[horizon]))  # noqa: B023
    timed("Issuing 1h and 4h", lambda: issuing.issue_due([HOUR]))
    timed("Issuing 1d and 7d", lambda: issuing.issue_due([DAY]))
    timed("Looking for work after other market data has come", jobs.forecast)
    timed("An idle tick", jobs.forecast)
    timed("Every coin's latest forecast", lambda: selectors.forecast_rows(horizon="1h"))


if __name__ == "__main__":
    if "CRYPTOSENT_HOME" not in os.environ:
        sys.exit("Set CRYPTOSENT_HOME to a new folder for the benchmark's data.")
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "cryptosent.settings")
    os.environ["CRYPTOSENT_OFFLINE"] = "1"
    django.setup()
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
