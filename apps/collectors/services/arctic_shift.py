"""Reddit through Arctic Shift, a volunteer-run archive that needs no key."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from apps.collectors import fields
from apps.collectors.client import Client
from apps.collectors.interface import Collector, Config, Cursor, Lookup, Page, Refresh, Settings
from apps.collectors.parsing import iso, moment, parse_each
from apps.collectors.services import reddit_items
from apps.documents.records import Record, Span

PAGE_SIZE = 100
COUNTS_SETTLE = timedelta(hours=40)  # until the archive looks again, after about 36 hours, every count is 0 or 1
STALLED = timedelta(days=2)
OVERLAP_S = 600  # read again on each poll, for items that the archive got late


class ArcticShiftSettings(Settings):
    subreddit = reddit_items.SUBREDDIT
    listing = reddit_items.LISTING
    history_days = fields.history_days(1)
    url = fields.BaseUrl("https://arctic-shift.photon-reddit.com")
    fixed = ("listing",)


def collect(config: Config, cursor: Cursor, client: Client) -> Iterator[Page]:
    now = datetime.now(UTC)
    done = cursor.get("done") or int((now - timedelta(days=config.history_days)).timestamp())
    after = cursor.get("after") or done - OVERLAP_S
    while True:
        query = {"subreddit": config.subreddit, "after": after, "sort": "asc", "limit": PAGE_SIZE}
        items = client.get_json(f"{config.url}/api/{config.listing}/search", query)["data"]
        found = reddit_items.read(items)
        times = parse_each(items, lambda item: int(moment(item["created_utc"]).timestamp()))
        last = max((time for time in times if time <= now.timestamp()), default=after)
        full = len(items) >= PAGE_SIZE
        # There is no cursor, so the last second is read again, unless it fills a page by itself.
        after = max(last - 1, after + 1)
        # Only as far as the newest item: an archive that has stopped must show as a gap, not as a quiet subreddit.
        covered = Span(moment(done), moment(last)) if last > done else None
        done = max(done, last)
        records = [_settled(record, now) for record in found.records]
        stalled = not full and now - moment(done) >= STALLED
        yield Page(
            {"done": done, "after": after if full else None},
            records,
            covered,
            reddit_items.global_ids(found.deleted),
            warning=f"The archive has nothing newer than {iso(moment(done))}." if stalled else "",
        )
        if not full:
            return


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
