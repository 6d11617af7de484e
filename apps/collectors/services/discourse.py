"""The latest posts of a Discourse forum."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from apps.collectors import fields
from apps.collectors.client import Client, json_of
from apps.collectors.headers import Headers
from apps.collectors.interface import Collector, Config, Cursor, Lookup, Page, Refresh, Settings
from apps.collectors.paging import Listing, newest_first
from apps.collectors.parsing import count, parse_each, published
from apps.documents.markup import plain
from apps.documents.records import Record, Span

LIKE = 2


class DiscourseSettings(Settings):
    url = fields.BaseUrl()
    history_days = fields.history_days(30)
    headers = Headers()
    fixed = ("url",)


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    def fetch(before: int | None, wanted: Span) -> Listing:
        posts = client.get_json(f"{config.url}/posts.json", {"before": before} if before else None)["latest_posts"]
        records = parse_each(posts, lambda post: _record(config, post))
        return Listing(records, min((int(record.id) for record in records), default=None), cut_short=True)

    return newest_first(fetch, cursor, history=timedelta(days=config.history_days))


def look_up(config: Config, ids: Sequence[str], client: Client) -> Lookup:
    records, gone = [], []
    for id in ids:
        response = client.get(f"{config.url}/posts/{id}.json", accept=[403, 404])
        post = json_of(response)  # a firewall's 403 is a page, and fails here
        if not response.is_success or post.get("user_deleted") or post.get("deleted_at"):
            gone.append(id)
        else:
            records.append(_record(config, post))
    return Lookup(records, gone)


def _record(config: Config, post: Any) -> Record:
    likes = (action.get("count", 0) for action in post.get("actions_summary", []) if action["id"] == LIKE)
    return Record(
        published(post["created_at"]),
        post.get("topic_title", "") if post.get("post_number") == 1 else "",
        plain(post["cooked"], drop="aside, pre") if "cooked" in post else post["raw"],  # asides quote other posts
        id=str(post["id"]),
        author=post.get("username") or "",
        url=f"{config.url}/p/{post['id']}",
        likes=count(next(likes, 0)),
        comments=count(post.get("reply_count")),
    )


COLLECTOR = Collector(
    "Discourse forum",
    "forum",
    DiscourseSettings,
    collect,
    every=timedelta(minutes=10),
    refresh=Refresh(look_up, ages=(timedelta(days=1), timedelta(days=7)), batch=3),
    retention_days=90,
    terms="Each forum sets its own terms.",
)
