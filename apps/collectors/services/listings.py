"""Listings and delistings, found by comparing each exchange's list of markets with the one before."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta

from apps.collectors import fields
from apps.collectors.client import Client
from apps.collectors.failover import Failover
from apps.collectors.interface import Collector, Config, Cursor, Page, Settings
from apps.collectors.parsing import moment, printable
from apps.documents.records import Record, Span
from apps.markets.exchanges import Venue

BRANDS = {"coinbaseexchange": "Coinbase", "binanceus": "Binance.US", "okx": "OKX", "kucoin": "KuCoin"}
TICKER = re.compile(r"[A-Z0-9]{1,30}")
HALT = timedelta(hours=6)  # a market that is closed for less is only halted
RECENT = timedelta(hours=6)  # a change since an older list has no known time, so it is no news
MOST_AT_ONCE = 20  # more changes between two lists are maintenance, or a fault


class ListingSettings(Settings):
    exchanges = fields.EXCHANGES
    urls = fields.MIRRORS


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    """For each exchange the cursor has its `tickers`, and since when some of them are `missing`."""
    failover = Failover(config.exchanges, config.urls, cursor.get("resting", {}), client)
    lists = failover.side_by_side(_traded)
    now, venues, records = datetime.now(UTC), dict(cursor.get("venues", {})), []
    # By our symbol, so that a coin that changes its ticker is neither listed nor delisted.
    ours = {ticker: symbol for symbol, tickers in reversed(list(client.coins.items())) for ticker in tickers}
    lists = {venue: names for venue, names in lists.items() if names}
    for venue, names in lists.items():
        before = venues.get(venue, {"tickers": [], "missing": {}})
        missing = {
            ticker: before["missing"].get(ticker, now.isoformat())
            for ticker in before["tickers"]
            if ticker not in names
        }
        gone = {ticker for ticker, since in missing.items() if now - moment(since) >= HALT}
        tickers = sorted({*before["tickers"], *names} - gone)
        had, has = ({ours.get(ticker, ticker): ticker for ticker in some} for some in (before["tickers"], tickers))
        if "at" in before and now - moment(before["at"]) < RECENT:
            listed, delisted = (
                [has[coin] for coin in has if coin not in had],
                [had[coin] for coin in had if coin not in has],
            )
            records += _news(venue, "lists", listed, names, now) + _news(venue, "delists", delisted, names, now)
        missing = {ticker: since for ticker, since in missing.items() if ticker not in gone}
        venues[venue] = {"at": now.isoformat(), "tickers": tickers, "missing": missing}
    last = moment(cursor["done"]) if "done" in cursor else None
    yield Page(
        {"venues": venues, "resting": failover.resting, "done": (now if lists else last or now).isoformat()},
        records,
        Span(last, now) if lists and last and now - last < RECENT else None,
        listings=lists,
        warning=failover.problems,
    )
    failover.require_one()


def _traded(venue: Venue) -> dict[str, str]:
    venue.load(fresh=True)
    return {ticker: printable(name[:100]) for ticker, name in venue.traded().items() if TICKER.fullmatch(ticker)}


def _news(venue: str, verb: str, tickers: list[str], names: Mapping[str, str], now: datetime) -> list[Record]:
    brand, records = BRANDS.get(venue, venue.capitalize()), []
    for ticker in tickers if len(tickers) <= MOST_AT_ONCE else []:
        coin = f"{names[ticker]} (${ticker})" if names.get(ticker) else f"${ticker}"
        id = f"{venue} {verb} {ticker} {now:%Y-%m-%d}"
        records.append(Record(now, f"{brand} {verb} {coin}", id=id, global_id=f"listing:{id}"))
    return records


COLLECTOR = Collector(
    "Exchange listings and delistings", "news", ListingSettings, collect, every=timedelta(minutes=15), pace_s=0.2
)
