"""An exchange's own announcements, less its promotions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from typing import Any, NamedTuple

from apps.collectors import fields
from apps.collectors.client import Client
from apps.collectors.errors import CollectorError
from apps.collectors.interface import Collector, Config, Cursor, Page, Settings
from apps.collectors.paging import Listing, newest_first
from apps.collectors.parsing import parse_each, published, summary
from apps.documents.markup import plain
from apps.documents.records import Record, Span

PROMOTIONS = ("activities", "events", "earn", "campaign")  # parts of the exchanges' names for such categories


class Item(NamedTuple):
    milliseconds: Any
    title: str
    text: str
    url: str
    category: str


class Exchange(NamedTuple):
    site: str
    path: str
    query: Callable[[int], dict[str, Any]]  # for a page, counted from 1
    rows: Callable[[Any], Any]
    item: Callable[[Any], Item]


EXCHANGES = {
    "okx": Exchange(
        "https://www.okx.com",
        "/api/v5/support/announcements",
        lambda page: {"page": page},
        lambda reply: reply["data"][0]["details"] if reply["data"] else [],
        lambda row: Item(row["pTime"], row["title"], "", row["url"], row["annType"]),
    ),
    "kucoin": Exchange(
        "https://api.kucoin.com",
        "/api/v3/announcements",
        lambda page: {"currentPage": page, "pageSize": 50, "lang": "en_US"},
        lambda reply: reply["data"]["items"],
        lambda row: Item(row["cTime"], row["annTitle"], row.get("annDesc"), row["annUrl"], " ".join(row["annType"])),
    ),
    "bybit": Exchange(
        "https://api.bybit.com",
        "/v5/announcements/index",
        lambda page: {"page": page, "limit": 20, "locale": "en-US"},
        lambda reply: reply["result"]["list"],
        # dateTimestamp is whatever its author typed.
        lambda row: Item(
            row.get("publishTime") or row["dateTimestamp"],
            row["title"],
            row.get("description"),
            row["url"],
            row["type"]["key"],
        ),
    ),
}
SUCCESS = ("0", "200000")


class AnnouncementSettings(Settings):
    exchange = fields.choice(*EXCHANGES)
    url = fields.BaseUrl(help_text="Another host for its API. Leave it empty for the exchange’s own.", required=False)
    history_days = fields.history_days(30)
    fixed = ("exchange",)


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    exchange, promotions = EXCHANGES[config.exchange], set()

    def record(row: Any) -> Record:
        item = exchange.item(row)
        if any(word in item.category.lower() for word in PROMOTIONS):
            promotions.add(item.url)
        title, text, time = plain(item.title), summary(item.text), published(int(item.milliseconds) / 1000)
        global_id = f"announcement:{config.exchange}:{item.url}"
        return Record(time, title, "" if text == title else text, item.url, global_id, url=item.url)

    def fetch(page: int | None, wanted: Span) -> Listing:
        page = page or 1
        reply = client.get_json((config.url or exchange.site) + exchange.path, exchange.query(page))
        # All three report errors with status 200.
        if (code := str(reply.get("code", reply.get("retCode")))) not in SUCCESS:
            raise CollectorError(
                f"{config.exchange} answered with error {code}: {reply.get('msg', reply.get('retMsg'))}"
            )
        records = parse_each(exchange.rows(reply), record)
        return Listing(records, page + 1 if records else None, cut_short=True)

    for page in newest_first(fetch, cursor, history=timedelta(days=config.history_days), overlap=timedelta(hours=6)):
        yield replace(page, records=[record for record in page.records if record.url not in promotions])


COLLECTOR = Collector(
    "Exchange announcements",
    "news",
    AnnouncementSettings,
    collect,
    every=timedelta(minutes=2),
    terms="Bybit refuses addresses in the US.",
)
