"""The best bid and ask on each exchange, for spreads."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta

from apps.collectors.client import Client
from apps.collectors.failover import Failover
from apps.collectors.interface import MARKET, Collector, Cursor, Page
from apps.markets.exchanges import VENUES

COINS = ["BTC", "ETH", "XRP", "SOL", "DOGE", "ADA", "LINK", "LTC"]


@dataclass(frozen=True)
class Config:
    exchanges: list[str] = field(default_factory=lambda: list(VENUES), metadata={"exchanges": True})
    coins: list[str] = field(default_factory=COINS.copy)
    quote: str = "USD"
    taker_fees: dict[str, float] = field(
        default_factory=dict, metadata={"low": 0, "high": 0.1, "exchanges": True}
    )  # 0.004 is 0.4%
    urls: dict[str, str] = field(default_factory=dict, metadata={"exchanges": True})


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    failover = Failover(config.exchanges, config.urls, cursor, client)
    coins = [coin for coin in map(str.upper, config.coins) if coin in client.coins]
    tickers = []
    for venue in failover.venues:
        if venue.name not in failover.resting:
            with failover.trying(venue):
                tickers += venue.tickers(coins, config.quote, config.taker_fees.get(venue.name))
    yield Page(failover.resting, tickers=tickers, warning=failover.problems)
    failover.require_one()


COLLECTOR = Collector("Exchange bids and asks", MARKET, Config, collect, every=timedelta(seconds=20), pace_s=0.2)
