"""RSS and Atom feeds. They have no paging, so an outage longer than the feed reaches back is a gap."""

import io
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from html import escape
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from apps.collectors import fields
from apps.collectors.client import Client
from apps.collectors.errors import CollectorError
from apps.collectors.interface import Collector, Config, Cursor, Page, Settings
from apps.collectors.parsing import moment, parse_each, published, summary
from apps.collectors.services.wordpress import article_id
from apps.documents.markup import plain
from apps.documents.records import Record, Span

VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
WORDPRESS_GUID = re.compile(r"(https?://[^?]+)/\?p=(\d+)")
TRACKING = ("utm_", "fbclid", "gclid", "mc_cid", "mc_eid")


class FeedSettings(Settings):
    url = fields.Url()


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    import feedparser

    now = datetime.now(UTC)
    last = moment(cursor["done"]) if cursor else None
    response = client.get(config.url, headers=cursor.get("validators"), accept=[304] if last else [])
    if last and response.status_code == 304:
        yield Page({**cursor, "done": now.isoformat()}, covered=Span(last, now))
        return
    # Given bytes or a string, feedparser would try them as a file name or URL.
    feed = feedparser.parse(
        io.BytesIO(response.content),
        response_headers={"content-type": response.headers.get("Content-Type", "application/xml")},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if not feed.get("version"):
        raise CollectorError(f"{response.url.host} sent something other than a feed, perhaps a block page.")
    records = parse_each(feed.entries, lambda entry: _record(config, entry, now))

    # The very oldest items may be pinned ones, which prove nothing about the time since.
    times = sorted(record.published_at for record in records)
    reach = times[len(times) // 5] if times else now - timedelta(hours=1)
    start = max(reach, last or now - timedelta(days=2))
    validators = {
        ask: value for name, ask in VALIDATORS.items() if (value := response.headers.get(name, "")).isascii() and value
    }
    yield Page({"done": now.isoformat(), "validators": validators}, records, Span(start, now) if start < now else None)


def _record(config: Config, entry: Any, now: datetime) -> Record:
    try:
        time = published(entry.get("published") or entry["updated"])
    except (KeyError, ValueError, OverflowError):
        time = now
    link = _untracked(entry.get("link", ""))
    title = plain(_html(entry.get("title_detail")))
    text = summary(_html(entry.get("summary_detail") or entry.get("content", [None])[0]))
    id = _untracked(entry.get("id", "")) or link or title or text
    article = WORDPRESS_GUID.fullmatch(id)
    own = article and _host(id) == _host(config.url)  # a feed may not speak for another site
    return Record(time, title, text, id, article_id(*article.groups()) if article and own else "", url=link)


def _host(url: str) -> str:
    return urlsplit(url).netloc.lower().removeprefix("www.")


def _html(detail: Any) -> str:
    if not detail:
        return ""
    return (
        escape(detail["value"]) if detail["type"] == "text/plain" and "&#" not in detail["value"] else detail["value"]
    )


def _untracked(link: str) -> str:
    if not any(name in link for name in TRACKING):
        return link
    parts = urlsplit(link)
    kept = [pair for pair in parse_qsl(parts.query, keep_blank_values=True) if not pair[0].startswith(TRACKING)]
    return parts._replace(query=urlencode(kept)).geturl()


COLLECTOR = Collector("News feed (RSS or Atom)", "news", FeedSettings, collect, every=timedelta(minutes=5))
