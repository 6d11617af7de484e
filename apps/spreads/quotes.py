"""Keeping the latest quotes, and comparing them across exchanges."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import permutations
from typing import TypedDict

from apps.core import clock
from apps.core.errors import Invalid
from apps.markets.coins import coin_ids
from apps.markets.exchanges import Ticker
from apps.spreads.models import Quote

MAX_AGE = timedelta(seconds=60)
MAX_SKEW = timedelta(seconds=15)
"""Between two quotes that are compared: any further apart, and a price that moved would look like a spread."""


class SpreadRow(TypedDict):
    """Buying at one exchange's ask and selling at another's bid. Fees and returns are fractions."""

    coin: str
    quote: str
    buy_venue: str
    ask: float
    buy_fee: float
    sell_venue: str
    bid: float
    sell_fee: float
    gross: float
    net: float
    quoted_at: datetime


def store(tickers: Sequence[Ticker]) -> None:
    coins = coin_ids()
    Quote.objects.bulk_create(
        [
            Quote(coin_id=coins[fields.pop("coin")], **fields)
            for fields in {ticker[:3]: ticker._asdict() for ticker in sorted(tickers)}.values()
            if fields["coin"] in coins
        ],
        update_conflicts=True,
        unique_fields=["coin", "venue", "quote"],
        update_fields=["bid", "ask", "taker_fee", "quoted_at"],
    )


def spread_rows(*, coins: Sequence[str] | None, min_net: float | None = None) -> list[SpreadRow]:
    """Every ordered pair of exchanges with fresh quotes in one currency, best first."""
    if min_net is not None and not math.isfinite(min_net):
        raise Invalid("Give a fraction such as 0.001.", field="min_net")
    symbols = {pk: symbol for symbol, pk in coin_ids(coins).items()}
    markets = defaultdict(list)
    for quote in Quote.objects.filter(coin__in=symbols, quoted_at__gte=clock.now() - MAX_AGE).order_by("coin", "venue"):
        markets[symbols[quote.coin_id], quote.quote].append(quote)
    rows = [
        SpreadRow(
            coin=symbol,
            quote=currency,
            buy_venue=buy.venue,
            ask=buy.ask,
            buy_fee=buy.taker_fee,
            sell_venue=sell.venue,
            bid=sell.bid,
            sell_fee=sell.taker_fee,
            gross=round(sell.bid / buy.ask - 1, 8),
            net=round(sell.bid * (1 - sell.taker_fee) / (buy.ask * (1 + buy.taker_fee)) - 1, 8),
            quoted_at=min(buy.quoted_at, sell.quoted_at),
        )
        for (symbol, currency), quotes in markets.items()
        for buy, sell in permutations(quotes, 2)
        if abs(buy.quoted_at - sell.quoted_at) <= MAX_SKEW
    ]
    return sorted((row for row in rows if min_net is None or row["net"] >= min_net), key=lambda row: -row["net"])
