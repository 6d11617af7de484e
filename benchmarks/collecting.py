"""When the hour's candles arrive for the whole market, and the CPU time that collecting takes once it has caught up.

Polls the default sources, with their real pacing, for 12 minutes around an hour's end. The exchanges' mocks answer
after 100 ms, and Bluesky's carries 60 posts a second. From the repository's root: python -m benchmarks.collecting
"""

import sqlite3
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path

import time_machine

from ml.text.coins import default_coins
from tests.mocks.server import now
from tests.mocks.world import World
from tests.release.replay import set_clock
from tests.support.installation import Installation

WINDOW_S = 300  # most sources are polled once in it
WARM_UP_S = 120
CHATTER = "Finally got the garden sorted this weekend, and the cat has already dug up half of it"

# Market lists are read once in each window, three times as often as by default, so that they are counted.
POLLER = """
import time
from datetime import timedelta
from apps.core import jobs
from apps.documents.models import Source
from apps.markets.coins import coin_ids
from cryptosent.schedule import SCHEDULE
coins = coin_ids()
following = {{
    f"{{venue}} {{coin}}/USD {{interval}}": int(time.time()) // step * step
    for venue in ("bitstamp", "coinbaseexchange", "kraken")
    for coin in coins
    for interval, step in (("1h", 3600), ("1d", 86400))
    if coin in {served}[venue]
}}
caught_up = dict(next=following, earliest=dict.fromkeys(coins, 0))
Source.objects.filter(collector="candles").update(cursor=dict(collect=caught_up))
Source.objects.filter(collector="listings").update(poll_every=timedelta(seconds={window}))
for end in {ends}:
    while time.time() < end:
        jobs.run(SCHEDULE["poll"])
        time.sleep(2)
    print(time.process_time(), flush=True)
"""


def main() -> None:
    hour = now().replace(hour=12, minute=0, second=0)
    ends = [hour.timestamp() + offset for offset in (-WINDOW_S, 0, WINDOW_S)]
    begin = hour - timedelta(seconds=WINDOW_S + WARM_UP_S)
    coins = [coin.symbol for coin in default_coins()]
    with ExitStack() as stack:
        world = stack.enter_context(World())
        world.list_coins(coins)
        served, taken = {}, set()
        for name, exchange in world.exchanges.items():
            exchange.latency_s = 0.1
            served[name] = set(exchange.coins) - taken
            taken |= served[name]
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        installation = stack.enter_context(Installation(home, hosted=False))
        world.adopt(installation)
        set_clock(installation, begin.isoformat())
        stack.enter_context(time_machine.travel(begin))
        world.fill()
        script = POLLER.format(served=served, window=WINDOW_S, ends=ends)
        with (home / "cpu").open("w") as output:
            poller = installation.start("shell", "--no-imports", "-c", script, stdout=output)
        while time.time() < ends[-1] + 10 and poller.poll() is None:
            world.posts["jetstream"].add(ago=timedelta(seconds=-1), text=CHATTER)
            time.sleep(1 / 61)

        warm, idle, busy = map(float, (home / "cpu").read_text().split())
        print(f"CPU in 5 minutes: {idle - warm:.1f} s, and {busy - idle:.1f} s in those after the hour")
        print(f"CPU in an hour: {11 * (idle - warm) + busy - idle:.0f} s")
        with closing(sqlite3.connect(home / "cryptosent.sqlite3")) as database:
            rows = database.execute(
                "SELECT symbol, venue, MIN(ingested_at) - start - 3600 FROM markets_candle JOIN markets_coin AS coin"
                " ON coin.id = coin_id WHERE interval = 3600 AND start = ? GROUP BY symbol",
                [hour.timestamp() - 3600],
            ).fetchall()
        for count in (20, 100, 300, len(coins)):
            delays = [delay for symbol, _, delay in rows if symbol in coins[:count]]
            prompt = sum(delay < 120 for delay in delays)
            print(f"Of the {count} largest, {len(delays)} had come after {max(delays):.0f} s; {prompt} within 120 s")
        for name, exchange in world.exchanges.items():
            asked = [one for one in exchange.requests if one.time > ends[1] and {"start", "since"} & set(one.query)]
            last = max((delay for _, venue, delay in rows if venue == name), default=0)
            print(f"{name}: {len(asked)} requests for {len(served[name])} coins, the last stored after {last:.0f} s")


if __name__ == "__main__":
    main()
