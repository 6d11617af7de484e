"""A hashtag's timeline on one Mastodon server."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from apps.collectors import fields
from apps.collectors.client import Client, json_of
from apps.collectors.errors import CollectorError
from apps.collectors.headers import Headers
from apps.collectors.interface import Collector, Config, Cursor, Lookup, Page, Refresh, Settings
from apps.collectors.paging import Listing, newest_first
from apps.collectors.parsing import count, parse_each, published
from apps.documents.markup import plain
from apps.documents.records import Record, Span


class MastodonSettings(Settings):
    tag = fields.Text(help_text="Without #.", pattern=r"\w{1,100}", hint="Give one tag without its #.")
    url = fields.BaseUrl("https://mastodon.social")
    history_days = fields.history_days(2, high=366)
    headers = Headers()
    fixed = ("url",)


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    # From the top down with max_id, not upward with min_id: posts from other servers arrive late, below newer ids.
    def fetch(max_id: str | None, wanted: Span) -> Listing:
        query = {"limit": 40, **({"max_id": max_id} if max_id else {})}
        records = parse_each(client.get_json(f"{config.url}/api/v1/timelines/tag/{config.tag}", query), _record)
        if not records and max_id is None:
            raise CollectorError(
                f"The server shows nothing for #{config.tag}: it hides its timelines, or no one uses the tag."
            )
        oldest = min((record.id for record in records), key=lambda id: (len(id), id), default=None)
        return Listing(records, oldest, cut_short=True)

    return newest_first(fetch, cursor, history=timedelta(days=config.history_days), overlap=timedelta(hours=1))


def look_up(config: Config, ids: Sequence[str], client: Client) -> Lookup:
    url = f"{config.url}/api/v1/statuses"
    response = client.get(url, {"id[]": list(ids)}, accept=[404])
    # Servers before 4.3 have no batch lookup; they are only asked whether each post is still there.
    records = parse_each(json_of(response), _record) if response.is_success else []
    present = {record.id for record in records}
    return Lookup(records, [id for id in ids if id not in present and client.is_gone(f"{url}/{id}")])


def _record(status: Any) -> Record:
    account = status["account"]
    if not status["uri"].startswith("http"):
        raise ValueError("A server must not claim the ids of other services.")
    return Record(
        published(status["created_at"]),
        text=plain(status["content"]),
        id=status["id"],
        global_id=status["uri"],
        author=account.get("url") or account["acct"],  # `acct` has no domain on the author's own server
        url=status.get("url") or status["uri"],
        likes=count(status.get("favourites_count")),
        reposts=count(status.get("reblogs_count")),
        comments=count(status.get("replies_count")),
    )


COLLECTOR = Collector(
    "Mastodon hashtag",
    "mastodon",
    MastodonSettings,
    collect,
    every=timedelta(minutes=5),
    pace_s=3.1,  # 300 paged requests in 15 minutes
    refresh=Refresh(look_up, ages=(timedelta(hours=2), timedelta(days=1), timedelta(days=7)), batch=20),
    retention_days=30,
    context="general",
)
