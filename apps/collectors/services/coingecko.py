"""CoinGecko's list of coins by market cap."""

import math
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from apps.collectors import fields
from apps.collectors.client import Client
from apps.collectors.errors import CollectorError
from apps.collectors.headers import Headers
from apps.collectors.interface import MARKET, Collector, Config, Cursor, Page, Settings
from apps.collectors.parsing import parse_each
from apps.markets.editing import MAX_NAME_LENGTH, MAX_RANK
from apps.markets.ranks import Ranked

PAGE_SIZE, PAGES = 250, 6


class CoinGeckoSettings(Settings):
    url = fields.BaseUrl("https://api.coingecko.com")
    headers = Headers()


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    # The list is stored whole, since a ticker's largest coin decides. Until then the cursor holds its pages.
    entries = [Ranked(*entry) for entry in cursor.get("entries", [])]
    for page in range(cursor.get("page", 1), PAGES + 1):
        query = {"vs_currency": "usd", "order": "market_cap_desc", "per_page": PAGE_SIZE, "page": page}
        rows = client.get_json(f"{config.url}/api/v3/coins/markets", query)
        entries += filter(None, parse_each(rows, _entry))
        if len(rows) < PAGE_SIZE or page == PAGES:
            break
        yield Page({"page": page + 1, "entries": list(map(list, entries))})
    if not entries:
        raise CollectorError("CoinGecko's list has no ranked coin.")
    yield Page({}, ranks=entries)


def _entry(row: Any) -> Ranked | None:
    """Wrapped and staked coins have no rank."""
    ticker, name = row["symbol"].upper(), row["name"].strip()[:MAX_NAME_LENGTH]
    rank, market_cap = int(row["market_cap_rank"] or 0), float(row["market_cap"] or 0)
    is_sound = 0 < rank <= MAX_RANK and 0 < market_cap < math.inf and (ticker + name).isprintable()
    return Ranked(rank, ticker[:20], name, market_cap) if is_sound else None


COLLECTOR = Collector(
    "Ranks and market caps (CoinGecko)",
    MARKET,
    CoinGeckoSettings,
    collect,
    every=timedelta(hours=6),
    pace_s=15,  # Without a key it allows about five requests a minute.
    credit="Ranks and market caps by CoinGecko (https://www.coingecko.com)",
    terms="CoinGecko asks for credit. Read its terms before you pass its figures on to others.",
)
