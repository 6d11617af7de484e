"""Reddit through Arctic Shift, a volunteer-run archive that needs no key."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from apps.collectors import fields
from apps.collectors.client import Client, json_of
from apps.collectors.headers import Headers
from apps.collectors.interface import Collector, Config, Cursor, Lookup, Page, Refresh, Settings
from apps.collectors.parsing import iso, moment, parse_each
from apps.collectors.services import reddit_items
from apps.core.clock import DAY, HOUR, epoch
from apps.documents.records import Record, Span

PAGE_SIZE = 100
COUNTS_SETTLE = timedelta(hours=40)  # until the archive looks again, after about 36 hours, every count is 0 or 1
STALLED = timedelta(days=2)
OVERLAP_S = 600  # read again on each poll
# Items are archived far out of order, and removed ones restored, so each stretch is read again at these ages.
REREAD_AFTER_S = (HOUR, 6 * HOUR, 40 * HOUR, 7 * DAY)
SMALLER_PAGES = (50, 20, 5)


class ArcticShiftSettings(Settings):
    subreddit = reddit_items.SUBREDDIT
    listing = reddit_items.LISTING
    history_days = fields.history_days(1)
    url = fields.BaseUrl("https://arctic-shift.photon-reddit.com")
    headers = Headers()
    fixed = ("listing",)


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    now = datetime.now(UTC)
    done = cursor.get("done") or epoch(now) - config.history_days * DAY
    # For each age, how far it has been read again. What was that old at its first reading is left out.
    first = epoch(now) - config.history_days * DAY
    reread = cursor.get("reread") or {str(age): max(first, epoch(now) - age) for age in REREAD_AFTER_S}

    for page, last, after in _pages(config, client, cursor.get("after") or done - OVERLAP_S):
        # Only as far as the newest item: an archive that has stopped must show as a gap, not as a quiet subreddit.
        covered = Span(moment(done), moment(last)) if last > done else None
        done = max(done, last)
        stalled = after is None and now - moment(done) >= STALLED
        warning = f"The archive has nothing newer than {iso(moment(done))}." if stalled else ""
        yield replace(page, cursor={"done": done, "after": after, "reread": reread}, covered=covered, warning=warning)

    for age in reread:
        until = min(epoch(now) - int(age), done)
        if until - reread[age] >= min(int(age) // 4, HOUR):
            for page, _, after in _pages(config, client, reread[age] - 1, before=until + 1):
                reread = reread | {age: after + 1 if after else until}
                yield replace(page, cursor={"done": done, "reread": reread})


def _pages(config: Config, client: Client, after: int, **bounds: int) -> Iterator[tuple[Page, int, int | None]]:
    """Oldest first, each with the time of its newest item and, but for the last, the `after` of the next."""
    now, full = datetime.now(UTC), True
    while full:
        items, limit = _search(config, client, {"subreddit": config.subreddit, "after": after, "sort": "asc", **bounds})
        found = reddit_items.read(items)
        times = parse_each(items, lambda item: epoch(moment(item["created_utc"])))
        last = max((time for time in times if time <= now.timestamp()), default=after)
        full = len(items) >= limit
        # There is no cursor, so the last second is read again, unless it fills a page by itself.
        after = max(last - 1, after + 1)
        records = [_settled(record, now) for record in found.records]
        yield Page({}, records, deleted=reddit_items.global_ids(found.deleted)), last, after if full else None


def _search(config: Config, client: Client, query: dict[str, Any]) -> tuple[Any, int]:
    """The items, and how many were asked for. A query that times out does so again, unless it asks for fewer."""
    url = f"{config.url}/api/{config.listing}/search"
    for limit in (PAGE_SIZE, *SMALLER_PAGES):
        response = client.get(url, query | {"limit": limit}, accept=[422] if limit > SMALLER_PAGES[-1] else [])
        if response.is_success:
            break
    return json_of(response)["data"], limit


def look_up(config: Config, ids: Sequence[str], client: Client) -> Lookup:
    query = {"ids": ",".join(id.partition("_")[2] for id in ids)}
    return reddit_items.read(client.get_json(f"{config.url}/api/{config.listing}/ids", query)["data"])


def _settled(record: Record, now: datetime) -> Record:
    if now - record.published_at >= COUNTS_SETTLE:
        return record
    return record._replace(likes=None, reposts=None, comments=None, upvote_ratio=None)


COLLECTOR = Collector(
    "Reddit through Arctic Shift",
    "reddit",
    ArcticShiftSettings,
    collect,
    every=timedelta(minutes=5),
    refresh=Refresh(look_up, ages=(COUNTS_SETTLE,), batch=100),
    retention_days=reddit_items.RETENTION_DAYS,
)
