"""Daily transaction counts of many chains, from the Coin Metrics community API."""

import math
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

from apps.collectors import fields
from apps.collectors.client import Client
from apps.collectors.daily import days_since, finished_days
from apps.collectors.headers import Headers
from apps.collectors.interface import MARKET, Collector, Config, Cursor, Page, Series, Settings
from apps.collectors.parsing import moment, parse_each


class CoinMetricsSettings(Settings):
    coins = fields.Words(["ETH"], help_text="Symbols, separated by commas.")
    url = fields.BaseUrl("https://community-api.coinmetrics.io")
    headers = Headers()


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    # One asset a request, so that each has its own cursor and a paid or unknown one fails no other.
    for coin in map(str.upper, config.coins):
        if coin not in client.coins or days_since(cursor.get(coin)) <= 1:
            continue
        query: dict[str, Any] | None = {
            "assets": coin.lower(),
            "metrics": "TxCnt",
            "frequency": "1d",
            "start_time": cursor.get(coin, "2009-01-01"),
            "page_size": 10_000,
            "paging_from": "start",
            "ignore_forbidden_errors": "true",
            "ignore_unsupported_errors": "true",
        }
        url = f"{config.url}/v4/timeseries/asset-metrics"
        while url:
            reply = client.get_json(url, query)
            if values := finished_days(parse_each(reply["data"], _day)):
                cursor = {**cursor, coin: values[-1][0].isoformat()}
            warning = "" if coin in cursor else f"Coin Metrics has no free transaction count for {coin}."
            yield Page(cursor, series=[Series("tx_count", coin, values)], warning=warning)
            url, query = reply.get("next_page_url"), None


def _day(row: Any) -> tuple[date, float]:
    count = row.get("TxCnt")
    return moment(row["time"]).date(), math.nan if count is None else float(count)


COLLECTOR = Collector(
    "Transaction counts (Coin Metrics)",
    MARKET,
    CoinMetricsSettings,
    collect,
    every=timedelta(hours=1),
    pace_s=0.7,
    credit="Transaction counts by Coin Metrics (CC BY-NC 4.0)",
    terms="Licensed CC BY-NC 4.0: no commercial use.",
)
