"""X's recent search. Every post returned is billed, so each request is paid for out of the day's cap beforehand."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from html import unescape
from typing import Any

from apps.collectors import fields
from apps.collectors.client import Client, TurnOver, Wait
from apps.collectors.credentials import credential, endpoint
from apps.collectors.interface import Collector, Config, Cursor, Lookup, Page, Refresh, Settings
from apps.collectors.paging import Listing, newest_first
from apps.collectors.parsing import count, iso, parse_each, published
from apps.core.outbound import Blocked, Rejected
from apps.documents.records import Record, Span

TOKEN = "CRYPTOSENT_X_BEARER_TOKEN"
# Half of the cap goes on new posts, and half on reading them again a day later. All X sources share both accounts.
SEARCH, LOOKUP = "x search", "x lookup"
SMALLEST_PAGE, LARGEST_PAGE = 10, 100
REACH = timedelta(days=7) - timedelta(minutes=5)
USD_PER_POST = 0.005
CAPPED = "The spending cap allows no more posts for now."


class XSettings(Settings):
    query = fields.Text(pattern=r"[^\0]{1,512}", hint="X allows 512 characters.")
    daily_cap_usd = fields.number(1.0, 0.1, 100_000, "The most that all X sources together spend in a UTC day.")
    usd_per_post = fields.number(USD_PER_POST, 0.0001, 1, "What X charges you for each post returned.")
    # X's guides and its OpenAPI file name the fields differently.
    vocabulary = fields.choice("tweet", "post", help_text="Switch this if X refuses the tweet.fields parameter.")


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    warning = ""

    def fetch(token: str | None, wanted: Span) -> Listing:
        nonlocal warning
        now = datetime.now(UTC)
        if wanted.start >= wanted.end:
            return Listing([], None, cut_short=True)
        # The cap is released evenly over the day, or a busy query would spend it all just after midnight.
        elapsed = (now.hour * 60 + now.minute + 1) / (24 * 60)
        ceiling = min(max(SMALLEST_PAGE, int(_daily_posts(config) * elapsed)), _daily_posts(config))
        size = client.ledger.reserve_items(SEARCH, least=SMALLEST_PAGE, most=LARGEST_PAGE, ceiling=ceiling)
        if not size:
            if token is None:
                raise Wait(CAPPED, COLLECTOR.every.total_seconds())
            warning = CAPPED
            return Listing([], None, cut_short=True)
        query = {
            "query": config.query,
            "max_results": size,
            "start_time": iso(wanted.start),
            "end_time": iso(wanted.end),
        }
        query |= {"next_token": token} if token else {}
        reply = _buy(config, client, size, "/2/tweets/search/recent", query)
        older = reply["meta"].get("next_token")
        return Listing(parse_each(reply.get("data", []), _record), older)

    # No overlap, since posts would be billed twice. X refuses an end time that is less than 10 s old.
    timing = {"history": timedelta(hours=1), "overlap": timedelta(0), "delay": timedelta(seconds=30), "reach": REACH}
    for page in newest_first(fetch, cursor, **timing):
        yield replace(page, warning=warning)


def look_up(config: Config, ids: Sequence[str], client: Client) -> Lookup:
    size = client.ledger.reserve_items(LOOKUP, least=1, most=len(ids), ceiling=_daily_posts(config))
    if not size:
        return Lookup()
    reply = _buy(config, client, size, "/2/tweets", {"ids": ",".join(ids[:size])})
    gone = [error["resource_id"] for error in reply.get("errors", []) if error["type"].endswith("resource-not-found")]
    return Lookup(parse_each(reply.get("data", []), _record), gone)


def _daily_posts(config: Config) -> int:
    """For each of the two accounts."""
    return math.floor(config.daily_cap_usd / 2 / config.usd_per_post + 1e-9)


def _buy(config: Config, client: Client, reserved: int, path: str, query: dict[str, Any]) -> Any:
    """A request that times out keeps its reservation, since X may have billed it."""
    asked = {f"{config.vocabulary}.fields": f"created_at,author_id,public_metrics,note_{config.vocabulary}"}
    url = endpoint("CRYPTOSENT_X_URL", "https://api.x.com") + path
    try:
        reply = client.get_json(url, query | asked, headers={"Authorization": f"Bearer {credential(TOKEN)}"})
    except (Rejected, Blocked, Wait, TurnOver):
        client.ledger.return_items(reserved)
        raise
    client.ledger.return_items(reserved - len(reply.get("data", [])))
    return reply


def _record(post: Any) -> Record:
    # An edit gets a new id; the first in its history names the post for good.
    id = (post.get("edit_history_tweet_ids") or post.get("edit_history_post_ids") or [post["id"]])[0]
    metrics = post.get("public_metrics", {})
    return Record(
        published(post["created_at"]),
        text=unescape((post.get("note_tweet") or post.get("note_post") or post)["text"]),
        id=id,
        global_id=f"x:{id}",
        author=post.get("author_id", ""),
        url=f"https://x.com/i/status/{id}",
        likes=count(metrics.get("like_count")),
        reposts=count(metrics.get("retweet_count", metrics.get("repost_count"))),
        comments=count(metrics.get("reply_count")),
    )


COLLECTOR = Collector(
    "X recent search",
    "twitter",
    XSettings,
    collect,
    every=timedelta(minutes=15),
    pace_s=2.1,
    refresh=Refresh(look_up, ages=(timedelta(days=1),), batch=LARGEST_PAGE),
    retention_days=2,  # with the lookup after one day, no copy outlives its post by more than 24 hours
    share_text=False,
    context="general",
    credentials=(TOKEN,),
    terms="X bills each post, and its text may not be passed on. Use beyond a prototype needs an Enterprise plan.",
)
