"""Hacker News stories that match a search, through Algolia."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import compress
from typing import Any

from apps.collectors import fields
from apps.collectors.client import Client
from apps.collectors.headers import Headers
from apps.collectors.interface import Collector, Config, Cursor, Lookup, Page, Refresh, Settings
from apps.collectors.paging import Listing, newest_first
from apps.collectors.parsing import count, parse_each, published
from apps.documents.markup import plain
from apps.documents.records import Record, Span

PAGE_SIZE = 100


class HackerNewsSettings(Settings):
    query = fields.Text()
    history_days = fields.history_days(366)
    url = fields.BaseUrl("https://hn.algolia.com")
    headers = Headers()


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    # A query ends silently after 1,000 hits, so the upper time bound moves instead of the page number.
    def fetch(before: int | None, wanted: Span) -> Listing:
        before = before or int(wanted.end.timestamp()) + 1
        bounds = f"created_at_i>{int(wanted.start.timestamp()) - 1},created_at_i<{before}"
        query = {"query": config.query, "tags": "story", "hitsPerPage": PAGE_SIZE, "numericFilters": bounds}
        hits = client.get_json(f"{config.url}/api/v1/search_by_date", query)["hits"]
        records = parse_each(hits, _record)
        if len(hits) < PAGE_SIZE:
            return Listing(records, None)
        oldest = int(min(record.published_at for record in records).timestamp())
        return Listing(records, min(oldest + 1, before - 1))

    for page in newest_first(fetch, cursor, history=timedelta(days=config.history_days), overlap=timedelta(hours=1)):
        # The search forgives typos and looks into links, so many hits are about something else.
        wanted = client.about_coins([f"{hit.title}\n{hit.text}" for hit in page.records])
        yield replace(page, records=list(compress(page.records, wanted)))


def look_up(config: Config, ids: Sequence[str], client: Client) -> Lookup:
    query = {"tags": f"story,({','.join(f'story_{id}' for id in ids)})", "hitsPerPage": len(ids)}
    records = parse_each(client.get_json(f"{config.url}/api/v1/search_by_date", query)["hits"], _record)
    present = {record.id for record in records}
    gone = [id for id in ids if id not in present and client.is_gone(f"{config.url}/api/v1/items/{id}")]
    return Lookup(records, gone)


def _record(hit: Any) -> Record:
    id = str(hit["objectID"])
    return Record(
        published(hit["created_at_i"]),
        hit["title"].strip(),
        plain(hit.get("story_text")),
        id=id,
        global_id=f"hn:{id}",  # two searches may find the same story
        author=hit.get("author") or "",
        url=f"https://news.ycombinator.com/item?id={id}",
        likes=count(hit.get("points")),
        comments=count(hit.get("num_comments")),
    )


COLLECTOR = Collector(
    "Hacker News search",
    "forum",
    HackerNewsSettings,
    collect,
    every=timedelta(minutes=10),
    context="general",
    refresh=Refresh(look_up, ages=(timedelta(hours=3), timedelta(days=1), timedelta(days=7)), batch=20),
)
