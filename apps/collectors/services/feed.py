"""RSS and Atom feeds. They have no paging, so an outage longer than the feed reaches back is a gap."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from html import escape
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit
from zoneinfo import ZoneInfo

from apps.collectors import fields
from apps.collectors.client import Client
from apps.collectors.errors import CollectorError
from apps.collectors.feed_dates import read_date
from apps.collectors.headers import Headers
from apps.collectors.interface import Collector, Config, Cursor, Page, Settings
from apps.collectors.parsing import EPOCH, moment, parse_each, summary
from apps.collectors.services.wordpress import article_id
from apps.documents.identity import global_key
from apps.documents.intake import MAX_AHEAD
from apps.documents.markup import plain
from apps.documents.records import Record, Span

VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
WORDPRESS_GUID = re.compile(r"(https?://[^?]+)/\?p=(\d+)")
TRACKING = ("utm_", "fbclid", "gclid", "mc_cid", "mc_eid")
UNIQUE_GUID = re.compile(r"https?://.+|.{20,}")  # any other, such as a row number, may recur in another feed
RECENT = timedelta(hours=2)
AHEAD = timedelta(minutes=15)


class FeedSettings(Settings):
    url = fields.Url()
    time_zone = fields.TimeZone(
        "UTC", "For dates that give no zone or only its letters, such as Asia/Shanghai for CST."
    )
    headers = Headers()


@dataclass
class _Item:
    record: Record  # as yet without its time
    written: str  # its date
    time: datetime | None

    @property
    def mark(self) -> str:
        return global_key(self.record.global_id or self.record.id).hex()[:12]


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    import feedparser

    now = datetime.now(UTC)
    cursor = cursor if cursor.get("url", config.url) == config.url else {}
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
    items = parse_each(feed.entries, lambda entry: _item(config, entry))

    records, left_out, ahead = [], [], False
    # An item with no date is news only if the feed did not hold it a moment ago.
    seen = cursor.get("undated") if last and now - last < RECENT else None
    # Release 0.1.0 stored some items under another identity, and they must not come a second time.
    stored_until = cursor.get("stored_until") if "url" in cursor else cursor.get("done")
    for item in items:
        time = item.time or (now if not item.written and seen is not None and item.mark not in seen else None)
        if time is None or time > now + MAX_AHEAD:
            left_out += [item.written] if item.written else []
        elif not (stored_until and item.record.global_id.startswith("feed:") and time <= moment(stored_until)):
            ahead |= time > now + AHEAD
            records.append(item.record._replace(published_at=min(time, now)))
    warning = "Its dates lie in the future: set its time zone." if ahead else ""
    if left_out:
        warning = f"{len(left_out)} of {len(items)} items were left out for their dates, such as {left_out[0][:60]!r}."
        if len(left_out) == len(items):
            raise CollectorError(warning)

    # The very oldest items may be pinned ones, which prove nothing about the time since.
    times = sorted(min(item.time, now) for item in items if item.time)
    reach = times[len(times) // 5] if times else now if items and seen is None else now - timedelta(hours=1)
    start = max(reach, last or now - timedelta(days=2))
    validators = {
        ask: value for name, ask in VALIDATORS.items() if (value := response.headers.get(name, "")).isascii() and value
    }
    cursor = {"url": config.url, "done": now.isoformat(), "validators": validators, "stored_until": stored_until}
    cursor["undated"] = [item.mark for item in items if not item.written]
    yield Page(cursor, records, Span(start, now) if start < now else None, warning=warning)


def _item(config: Config, entry: Any) -> _Item:
    dates = [entry[name] for name in ("published", "updated") if name in entry and entry[name].strip()]
    time = next(filter(None, (read_date(date, ZoneInfo(config.time_zone)) for date in dates)), None)
    link, guid = _untracked(entry.get("link", "")), _untracked(entry.get("id", ""))
    title = plain(_html(entry.get("title_detail")))
    text = summary(_html(entry.get("summary_detail") or entry.get("content", [None])[0]))
    written = dates[0] if dates else ""
    article = WORDPRESS_GUID.fullmatch(guid)
    if article and _host(guid) == _host(config.url):  # a feed may not speak for another site
        global_id = article_id(*article.groups())
    elif not guid:  # the link alone will not do: a feed of short notices gives the same one for all
        global_id = f"feed:{link or config.url}\n{written}\n{title or text}"
    else:
        global_id = "" if UNIQUE_GUID.fullmatch(guid) else f"feed:{config.url}\n{guid}"
    return _Item(Record(EPOCH, title, text, guid or link, global_id, url=link), written, time)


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
