"""Funding rates of perpetual futures. Exchanges settle every 1, 4 or 8 hours, so all are summed to 8."""

import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice

from django import forms

from apps.collectors import fields
from apps.collectors.client import Client
from apps.collectors.failover import Failover
from apps.collectors.interface import MARKET, Collector, Config, Cursor, Page, Series, Settings
from apps.core.clock import DAY, HOUR, from_epoch

PERIOD = 8 * HOUR
SETTLE_S = 20
RETRY_S = HOUR  # for a settlement that was not there yet
# The currency of each exchange's contracts, and the most rates that it gives in one call. Kraken gives all that it has.
EXCHANGES = {"krakenfutures": ("USD", None), "binanceusdm": ("USDT", 1000)}


class FundingSettings(Settings):
    exchange = fields.choice(*EXCHANGES, help_text="Binance refuses addresses in the US.")
    largest_coins = fields.number(30, 1, 200, "How many coins to read.", forms.IntegerField)
    history_days = fields.history_days(730, low=1)
    urls = fields.MIRRORS


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    failover = Failover([config.exchange], config.urls, cursor.get("resting", {}), client)
    [venue], (quote, limit), now = failover.venues, EXCHANGES[config.exchange], int(time.time())
    close = (now - SETTLE_S) // PERIOD * PERIOD
    following, asked = dict(cursor.get("next", {})), dict(cursor.get("asked", {}))

    def position() -> Cursor:
        return {"next": dict(following), "asked": dict(asked), "resting": dict(failover.resting)}

    for coin, tickers in islice(client.coins.items(), config.largest_coins):
        since = following.get(coin, (now - config.history_days * DAY) // PERIOD * PERIOD)
        while since < close and asked.get(coin, 0) < max(close, now - RETRY_S) and not failover.resting:
            rates: dict[int, float] = {}
            with failover.trying(venue):
                if pair := venue.pair(coin, tickers, quote, perpetual=True):
                    rates = venue.funding_rates(pair, since + 60, limit)
            if values := _sums(rates, since, close):
                since = following[coin] = max(values) + PERIOD
            if not failover.resting and not (values and len(rates) == limit):
                asked[coin] = now
            if values:
                starts = [(from_epoch(start), rate) for start, rate in sorted(values.items())]
                yield Page(position(), series=[Series("funding_rate", coin, starts, PERIOD, config.exchange)])
    yield Page(position(), warning=failover.problems, due_at=from_epoch(close + PERIOD + SETTLE_S))
    failover.require_one()


def _sums(rates: dict[int, float], since: int, close: int) -> dict[int, float]:
    """By period, for those that are complete. A rate that settles as a period ends belongs to it."""
    sums: dict[int, float] = defaultdict(float)
    for settled, rate in rates.items():
        sums[(settled - 1) // PERIOD * PERIOD] += rate
    return {
        start: round(total, 12) for start, total in sums.items() if start + PERIOD in rates and since <= start < close
    }


COLLECTOR = Collector("Funding rates", MARKET, FundingSettings, collect, every=timedelta(minutes=30))
