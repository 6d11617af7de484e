"""Daily views by people of each coin's English Wikipedia article."""

from collections.abc import Iterator
from datetime import date, timedelta
from urllib.parse import quote

from django.conf import settings

from apps.collectors import fields
from apps.collectors.client import Client, json_of
from apps.collectors.daily import days_since, finished_days, today
from apps.collectors.headers import Headers
from apps.collectors.interface import MARKET, Collector, Config, Cursor, Page, Series, Settings
from apps.collectors.parsing import parse_each

ANONYMOUS_PACE_S = 6.5  # Wikimedia allows 10 requests a minute to a User-Agent without a contact
FIRST_DAY = "2015-07-01"
PATH = "/api/rest_v1/metrics/pageviews/per-article/en.wikipedia/all-access/user"
ARTICLES = {
    "BTC": "Bitcoin",
    "ETH": "Ethereum",
    "SOL": "Solana (blockchain platform)",
    "DOGE": "Dogecoin",
    "ADA": "Cardano (blockchain platform)",
    "LTC": "Litecoin",
    "BCH": "Bitcoin Cash",
    "XMR": "Monero",
}


class WikipediaSettings(Settings):
    articles = fields.Table(fields.Text(), "The English Wikipedia article of each coin.", initial=ARTICLES)
    url = fields.BaseUrl("https://wikimedia.org")
    headers = Headers()


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    pace_s = 0 if settings.CONTACT else ANONYMOUS_PACE_S
    for coin, article in config.articles.items():
        key = f"{coin} {article}"
        if coin.upper() not in client.coins or days_since(cursor.get(key)) <= 1:
            continue
        start = date.fromisoformat(cursor.get(key, FIRST_DAY))
        title = quote(article.replace(" ", "_"), safe="")
        response = client.get(
            f"{config.url}{PATH}/{title}/daily/{start:%Y%m%d}/{today():%Y%m%d}", accept=[404], pace_s=pace_s
        )
        if response.status_code == 404:
            yield Page(cursor, warning=f"Wikipedia has no page views for {article!r}.")
            continue
        items = json_of(response)["items"]
        views = parse_each(items, lambda item: (date.fromisoformat(item["timestamp"][:8]), float(item["views"])))
        if values := finished_days(views):
            cursor = {**cursor, key: values[-1][0].isoformat()}
            yield Page(cursor, series=[Series("page_views", coin.upper(), values)])


COLLECTOR = Collector(
    "Wikipedia page views",
    MARKET,
    WikipediaSettings,
    collect,
    every=timedelta(hours=1),
    credit="Page views by the Wikimedia Foundation (CC0)",
    terms="Wikimedia asks for your contact in the User-Agent: set CRYPTOSENT_CONTACT.",
)
