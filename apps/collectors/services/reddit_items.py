"""Reddit's posts and comments, which its API and Arctic Shift send with the same fields."""

from collections.abc import Sequence
from typing import Any

from apps.collectors import fields
from apps.collectors.interface import Lookup
from apps.collectors.parsing import count, parse_each, published
from apps.documents.records import Record

GONE = ("[deleted]", "[removed]", "[deleted by user]", "[ Removed by Reddit ]", "[ Removed by moderator ]")
SUBREDDIT = fields.Text(help_text="Without r/.", pattern=r"\w{2,21}", hint="Give the name alone, such as Bitcoin.")
LISTING = fields.choice("posts", "comments")
RETENTION_DAYS = 2  # Reddit advises purging within 48 hours, since deletions cannot be followed for ever


def read(items: Sequence[Any]) -> Lookup:
    """Sort items into those still there and those whose text or author was deleted."""
    parsed = parse_each(items, lambda item: (_record(item), _is_gone(item)))
    return Lookup([record for record, gone in parsed if not gone], [record.id for record, gone in parsed if gone])


def global_ids(ids: Sequence[str]) -> list[str]:
    return [f"reddit:{id}" for id in ids]


def _is_gone(item: Any) -> bool:
    meta = item.get("_meta") or {}
    blanked = any(item.get(name) in GONE for name in ("title", "selftext", "body", "author"))
    return blanked or bool(meta.get("was_deleted_later") or item.get("removed_by_category"))


def _record(item: Any) -> Record:
    is_post = "title" in item
    name = ("t3_" if is_post else "t1_") + item["id"]
    ratio = item.get("upvote_ratio")
    return Record(
        published(item["created_utc"]),
        item["title"] if is_post else "",
        (item.get("selftext") or "") if is_post else item["body"],
        id=name,
        global_id=f"reddit:{name}",
        author=item.get("author") or "",
        url=f"https://www.reddit.com{item['permalink']}" if item.get("permalink") else "",
        likes=count(item.get("score")),
        reposts=count(item.get("num_crossposts")),
        comments=count(item.get("num_comments")),
        upvote_ratio=None if ratio is None else min(max(0.0, float(ratio)), 1.0),
    )
