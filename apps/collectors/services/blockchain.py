"""Bitcoin's daily transaction count, from blockchain.com."""

from collections.abc import Iterator
from datetime import timedelta

from apps.collectors import fields
from apps.collectors.client import Client
from apps.collectors.daily import days_since, finished_days
from apps.collectors.headers import Headers
from apps.collectors.interface import MARKET, Collector, Config, Cursor, Page, Series, Settings
from apps.collectors.parsing import moment, parse_each


class BlockchainSettings(Settings):
    url = fields.BaseUrl("https://api.blockchain.info")
    headers = Headers()


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    age = days_since(cursor.get("day"))
    if age <= 1:
        return
    # Without sampled=false a long series is silently thinned.
    query = {"timespan": "30days" if age < 25 else "all", "sampled": "false", "format": "json"}
    points = client.get_json(f"{config.url}/charts/n-transactions", query)["values"]
    if values := finished_days(parse_each(points, lambda point: (moment(point["x"]).date(), float(point["y"])))):
        yield Page({"day": values[-1][0].isoformat()}, series=[Series("tx_count", "BTC", values)])


COLLECTOR = Collector(
    "Bitcoin transaction count (blockchain.com)",
    MARKET,
    BlockchainSettings,
    collect,
    every=timedelta(minutes=30),
    credit="Transaction counts by blockchain.com",
)
