"""Bitcointalk's page of recent posts. Its feed is switched off, and the page reaches back 100 posts."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from apps.collectors import fields
from apps.collectors.client import Client
from apps.collectors.errors import CollectorError
from apps.collectors.headers import Headers
from apps.collectors.interface import Collector, Config, Cursor, Page, Settings
from apps.collectors.paging import Listing, newest_first
from apps.collectors.parsing import moment, parse_each
from apps.documents.markup import plain
from apps.documents.records import Record, Span

PAGE_SIZE, REACH = 10, 100
WHEN = re.compile(r"(?:Today at|([A-Z][a-z]+ \d\d, \d{4}),) (\d\d:\d\d:\d\d(?: [AP]M)?)")
QUARTER_HOUR = timedelta(minutes=15)


class BitcointalkSettings(Settings):
    url = fields.BaseUrl("https://bitcointalk.org")
    headers = Headers()


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    def fetch(start: int | None, wanted: Span) -> Listing:
        start = start or 0
        response = client.get(f"{config.url}/index.php?action=recent;start={start}")
        page = LexborHTMLParser(response.content.decode("cp1252", "replace"))
        bodies = page.css("div.post")
        clock = WHEN.search(page.text(separator=" "))  # the first time on a page is its own
        if not clock or not clock[1] or not (bodies or start):
            raise CollectorError("Bitcointalk sent no recent posts: it may want a login, or be blocking this host.")
        records = parse_each(bodies, lambda body: _record(body, moment(f"{clock[1]} {clock[2]}")))
        return Listing(records, start + PAGE_SIZE if bodies and start + PAGE_SIZE < REACH else None, cut_short=True)

    return newest_first(fetch, cursor, history=timedelta(hours=1), overlap=timedelta(seconds=30))


def _record(body: Any, clock: datetime) -> Record:
    table = body.parent
    while table.tag != "table":
        table = table.parent
    link = table.css_first('a[href*="#msg"]')
    day, time = WHEN.findall(table.css_first("tr").text())[-1]
    now = datetime.now(UTC)
    zone = round((clock - now) / QUARTER_HOUR) * QUARTER_HOUR
    title = link.text().strip()
    return Record(
        min(moment(f"{day or clock.date()} {time}") - zone, now),
        "" if title.startswith("Re: ") else title,  # a reply's title is someone else's opinion
        plain(body.html, drop=".quoteheader, .quote, .codeheader, .code, script"),
        id=link.attributes["href"].rpartition("#msg")[2],
        author=table.css("td.catbg a")[-1].text(),  # the first link is the topic's starter
        url=link.attributes["href"],
    )


COLLECTOR = Collector(
    "Bitcointalk",
    "forum",
    BitcointalkSettings,
    collect,
    every=timedelta(minutes=2),
    pace_s=1.1,
    retention_days=30,
    terms="Reads the forum's HTML as a guest, which it may refuse. Deletions are not followed.",
)
