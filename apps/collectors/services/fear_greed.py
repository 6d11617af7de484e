"""Alternative.me's Fear & Greed index: one market-wide value a day, published as the day starts."""

from collections.abc import Iterator
from datetime import timedelta

from apps.collectors import fields
from apps.collectors.client import Client
from apps.collectors.daily import days_since, possible
from apps.collectors.errors import CollectorError
from apps.collectors.headers import Headers
from apps.collectors.interface import MARKET, Collector, Config, Cursor, Page, Series, Settings
from apps.collectors.parsing import parse_each, published


class FearGreedSettings(Settings):
    url = fields.BaseUrl("https://api.alternative.me")
    headers = Headers()


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    age = days_since(cursor.get("day"))
    if age <= 0:
        return
    reply = client.get_json(f"{config.url}/fng/", {"limit": age + 1 if cursor else 0, "format": "json"})
    if error := reply.get("metadata", {}).get("error"):
        raise CollectorError(f"Alternative.me answered: {error}")
    rows = parse_each(reply["data"], lambda row: (published(row["timestamp"]).date(), int(row["value"])))
    if values := possible(rows, most=100):
        yield Page({"day": values[-1][0].isoformat()}, series=[Series("fear_greed", None, values)])


COLLECTOR = Collector(
    "Fear & Greed index (Alternative.me)",
    MARKET,
    FearGreedSettings,
    collect,
    every=timedelta(minutes=30),
    credit="Fear & Greed Index by Alternative.me (https://alternative.me/crypto/fear-and-greed-index/)",
    terms="Commercial use is allowed if the credit stands right beside the data.",
)
