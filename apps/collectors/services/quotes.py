"""The best bid and ask on each exchange, for spreads."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import chain

from apps.collectors import fields
from apps.collectors.client import Client
from apps.collectors.failover import Failover
from apps.collectors.interface import MARKET, Collector, Config, Cursor, Page, Settings

COINS = ["BTC", "ETH", "XRP", "SOL", "DOGE", "ADA", "LINK", "LTC"]
FEES_HELP = 'Your own fees as fractions, such as {"kraken": 0.0025}. Otherwise each exchange’s highest.'


class QuoteSettings(Settings):
    exchanges = fields.EXCHANGES
    coins = fields.Words(COINS, help_text="Symbols, separated by commas.")
    quote = fields.Text("USD")
    taker_fees = fields.Table(fields.number(0, 0, 0.1), FEES_HELP, validators=[fields.known_exchanges])
    urls = fields.MIRRORS


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    failover = Failover(config.exchanges, config.urls, cursor, client)
    coins = {coin: client.coins[coin] for coin in map(str.upper, config.coins) if coin in client.coins}
    found = failover.side_by_side(lambda venue: venue.tickers(coins, config.quote, config.taker_fees.get(venue.name)))
    tickers = list(chain(*found.values()))
    yield Page(failover.resting, tickers=tickers, warning=failover.problems)
    failover.require_one()


COLLECTOR = Collector(
    "Exchange bids and asks", MARKET, QuoteSettings, collect, every=timedelta(seconds=20), pace_s=0.2, urgent=True
)
