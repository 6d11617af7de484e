"""Deribit's DVOL: the volatility of the next 30 days that option prices imply, in percent a year."""

import time
from collections.abc import Iterator
from datetime import timedelta

from apps.collectors import fields
from apps.collectors.client import Client
from apps.collectors.headers import Headers
from apps.collectors.interface import MARKET, Collector, Config, Cursor, Page, Series, Settings
from apps.collectors.parsing import parse_each
from apps.core.clock import DAY, HOUR, from_epoch

COINS = ("BTC", "ETH")
SETTLE_S = 10
WINDOW = 900 * HOUR  # a reply holds 1,000 rows
HIGHEST = 1_000


class DvolSettings(Settings):
    history_days = fields.history_days(730, low=1)
    url = fields.BaseUrl("https://www.deribit.com")
    headers = Headers()


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    close = (int(time.time()) - SETTLE_S) // HOUR * HOUR
    for coin in COINS:
        since = cursor.get(coin, close - config.history_days * DAY)
        while since < close and coin in client.coins:
            until = min(since + WINDOW, close)
            closes = _closes(config, client, coin, since, until)
            # An hour that is late is asked for again; an old one that is missing will not come.
            since = until if until < close else max(closes, default=since - HOUR) + HOUR
            cursor = {**cursor, coin: since}
            values = [(from_epoch(start), closes[start]) for start in sorted(closes)]
            yield Page(cursor, series=[Series("dvol", coin, values, HOUR, "deribit")])
            if until == close:
                break
    yield Page(cursor, due_at=from_epoch(close + HOUR + SETTLE_S))


def _closes(config: Config, client: Client, coin: str, since: int, until: int) -> dict[int, float]:
    """By the start of their hour. Deribit gives the newest of a range, and a `continuation` if there are older."""
    closes: dict[int, float] = {}
    end = until * 1000 - 1
    while end >= since * 1000:
        query = {"currency": coin, "start_timestamp": since * 1000, "end_timestamp": end, "resolution": HOUR}
        result = client.get_json(f"{config.url}/api/v2/public/get_volatility_index_data", query)["result"]
        closes.update(parse_each(result["data"], lambda row: (int(row[0]) // 1000, float(row[4]))))
        older = result.get("continuation") or 0
        end = older if older < end else 0
    return {
        start: value
        for start, value in closes.items()
        if since <= start < until and start % HOUR == 0 and 0 < value < HIGHEST
    }


COLLECTOR = Collector(
    "Implied volatility (Deribit DVOL)",
    MARKET,
    DvolSettings,
    collect,
    every=timedelta(minutes=15),
    pace_s=0.2,
    credit="DVOL by Deribit",
)
