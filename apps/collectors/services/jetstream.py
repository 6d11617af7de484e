"""Bluesky's live stream. It carries every post on the network, so those that name a coin are picked out here."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import compress
from typing import Any

from apps.collectors import fields
from apps.collectors.client import Client
from apps.collectors.errors import CollectorError
from apps.collectors.interface import Collector, Config, Cursor, Lookup, Page, Refresh, Settings
from apps.collectors.parsing import WRONG_SHAPE, count, iso, moment, parse_each, published
from apps.core.outbound import OutboundError
from apps.core.outbound.stream import MAX_MESSAGE_BYTES, Receive
from apps.documents.records import Record, Span

POST = "app.bsky.feed.post"
HISTORY = timedelta(minutes=15)
REACH = timedelta(hours=35)  # replay goes back 36 hours
BACKDATED = timedelta(days=1)
PAGE_EVENTS = 5_000
PAGE_S = 5.0
QUIET_PAGE_S = 60.0  # between pages that hold no post, since each costs the series a batch
BEHIND = timedelta(minutes=10)
DRAINED_S, GATHER_S = 0.005, 1.0
SILENCE_S = 30.0  # the network carries some 60 posts a second
STUCK_S = 300.0  # a server may replay an hour from before the cursor, which takes a while to get through


class StreamUrl(fields.BaseUrl):
    schemes = ("ws", "wss")


class JetstreamSettings(Settings):
    url = StreamUrl("wss://jetstream.us-east.bsky.network")
    counts_url = fields.BaseUrl("https://public.api.bsky.app", "Where likes and reposts are read.")


@dataclass
class _Batch:
    start: datetime | None  # None until the first event shows where replay began
    end: datetime
    events: int = 0
    opened: float = field(default_factory=time.monotonic)
    unread: list[Record] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    deleted_authors: list[str] = field(default_factory=list)

    def pick(self, client: Client) -> None:
        """Many texts at once, which costs far less than one by one."""
        self.records += compress(self.unread, client.about_coins([post.text for post in self.unread]))
        self.unread.clear()

    def page(self, *, live: bool) -> Page:
        covered = Span(self.start, self.end) if self.start and self.start < self.end else None
        behind = datetime.now(UTC) - self.end > BEHIND
        warning = f"Catching up: the stream has reached {iso(self.end)}." if behind else ""
        cursor = {"done": self.end.isoformat()}
        return Page(cursor, self.records, covered, self.deleted, self.deleted_authors, warning=warning, live=live)


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    """Yields a page only for time gained, so a stream that gets nowhere is never taken for one that works."""
    now = datetime.now(UTC)
    since = max(moment(cursor["done"]) if cursor else now - HISTORY, now - REACH)
    batch, picked, live = _Batch(since, since), time.monotonic(), False
    floor = since.replace(microsecond=0)  # what is older has been read already
    # A time, unlike a sequence number, holds on every server and is never refused as too old.
    query = f"collections={POST}&cursor={int(since.timestamp()) * 1_000_000}"
    query += f"&maxMessageSizeBytes={MAX_MESSAGE_BYTES}"  # or one huge post would end every replay at that point
    with client.websocket(f"{config.url}/xrpc/network.bsky.jetstream.subscribeEvents?{query}") as receive:
        try:
            while (message := _next(receive, live=live)) is not None:
                with suppress(*WRONG_SHAPE):
                    _read(json.loads(message), batch, floor)
                age = time.monotonic() - batch.opened
                if batch.end == since:
                    if age > STUCK_S:
                        raise CollectorError(f"The stream does not get past {iso(since)}.")
                    continue
                urgent = batch.events >= PAGE_EVENTS or age > QUIET_PAGE_S or (not live and batch.end >= now)
                if urgent or time.monotonic() - picked > PAGE_S:
                    batch.pick(client)
                    picked = time.monotonic()
                    if urgent or batch.records:
                        live = batch.end >= now
                        yield batch.page(live=live)
                        batch, since = _Batch(batch.start and batch.end, batch.end), batch.end
            raise CollectorError(f"The stream carried no events for {SILENCE_S:g} s.")
        except (OutboundError, CollectorError):
            if batch.end > since:
                batch.pick(client)
                yield batch.page(live=False)
            raise


def _next(receive: Receive, *, live: bool) -> str | bytes | None:
    """Waking for each event costs more than reading it, so at the live end they are left to gather."""
    if live:
        if (message := receive(DRAINED_S)) is not None:
            return message
        time.sleep(GATHER_S)
    return receive(SILENCE_S)


def _read(frame: Any, batch: _Batch, floor: datetime) -> None:
    if frame["$type"] == "error":
        raise CollectorError(f"The stream ended with the error {frame.get('error')}.")
    event = frame["payload"]
    kind = event["$type"].rpartition("#")[2]
    if kind == "info":
        if event["name"] == "OutdatedCursor":
            batch.start = None
        return
    seen = published(event.get("witnessedAt") or event["time"])
    if seen < floor:
        return
    batch.start = batch.start or seen
    batch.end = max(batch.end, seen)
    batch.events += 1
    if kind == "account" and event["account"].get("status") in ("deleted", "takendown"):
        batch.deleted_authors.append(event["did"])
    elif kind == "commit" and event["collection"] == POST:
        uri = f"at://{event['did']}/{POST}/{event['rkey']}"
        if event["operation"] == "delete":
            batch.deleted.append(uri)
        elif event["operation"] == "create" and isinstance(text := event["record"]["text"], str):
            # The poster's client sets createdAt, so believing an old one would let anyone rewrite past buckets.
            created = min(moment(event["record"].get("createdAt") or event["time"]), seen)
            if seen - created < BACKDATED:
                url = f"https://bsky.app/profile/{event['did']}/post/{event['rkey']}"
                batch.unread.append(Record(created, text=text, id=uri, global_id=uri, author=event["did"], url=url))


def look_up(config: Config, ids: Sequence[str], client: Client) -> Lookup:
    posts = client.get_json(f"{config.counts_url}/xrpc/app.bsky.feed.getPosts", {"uris": list(ids)})["posts"]
    present = {post["uri"] for post in posts}
    # Deleted posts are left out. A reply with none at all may as well be a fault, and the stream reports them too.
    return Lookup(parse_each(posts, _counts), [uri for uri in ids if present and uri not in present])


def _counts(post: Any) -> Record:
    return Record(
        published(post["indexedAt"]),
        id=post["uri"],
        global_id=post["uri"],
        likes=count(post.get("likeCount")),
        reposts=count(post.get("repostCount")),
        comments=count(post.get("replyCount")),
    )


COLLECTOR = Collector(
    "Bluesky Jetstream",
    "bluesky",
    JetstreamSettings,
    collect,
    every=timedelta(minutes=1),
    pace_s=0.25,
    stays_open=True,
    refresh=Refresh(look_up, ages=(timedelta(hours=2), timedelta(days=1), timedelta(days=7)), batch=25),
    retention_days=90,
    context="general",
)
