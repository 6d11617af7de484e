"""Paging through a listing that starts with its newest item."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from apps.collectors.interface import Cursor, Page
from apps.collectors.parsing import moment
from apps.core.outbound import Rejected
from apps.documents.records import Record, Span


class Listing(NamedTuple):
    records: Sequence[Record]
    older: Any  # the JSON token that gets the next page, or None on the last one
    cut_short: bool = False  # on the last page: older items may exist, but the service does not hand them out
    deleted: Sequence[str] = ()


def newest_first(
    fetch: Callable[[Any, Span], Listing],
    cursor: Cursor,
    *,
    history: timedelta,
    overlap: timedelta = timedelta(minutes=10),
    delay: timedelta = timedelta(0),
    reach: timedelta | None = None,
) -> Iterator[Page]:
    """Read from the top down to where the last sweep began, or `history` back on the first.

    `fetch(token, wanted)` gets a page; the token is None for the top one. `overlap` is read again for items that are
    listed late, and the last `delay` is left to the next sweep. Time beyond the service's `reach`, or beyond
    the end of a listing cut short, stays uncovered and so shows as a gap.
    """
    now = datetime.now(UTC).replace(microsecond=0)
    done = cursor.get("done") or (now - history).isoformat()
    if reach and moment(done) < now - reach:
        # With an hour to spare, so that a sweep that stops and resumes does not start again each time.
        done, cursor = (now - reach + timedelta(hours=1)).isoformat(), {}
    top = moment(cursor["top"]) if "top" in cursor else max(now - delay, moment(done))
    since, token = moment(done), cursor.get("token")
    wanted = Span(since - overlap, top)
    reached = moment(cursor["reached"]) if "reached" in cursor else top
    while True:
        try:
            listing = fetch(token, wanted)
        except Rejected as error:
            if error.status == 400 and token is not None:
                yield Page({"done": done})  # the token has expired, so the next poll starts from the top
            raise
        if listing.records:  # the last, not the oldest: one backdated item must not end the sweep
            reached = min(reached, listing.records[-1].published_at)
        ended = listing.older in (None, token)
        finished = ended or reached < wanted.start
        complete = ended and listing.older is None and not listing.cut_short
        start = since if complete else max(reached, since)
        token = listing.older
        resume = {"done": done, "top": top.isoformat(), "reached": reached.isoformat(), "token": token}
        yield Page(
            {"done": top.isoformat()} if finished else resume,
            [record for record in listing.records if record.published_at >= wanted.start],
            Span(start, top) if start < top else None,
            listing.deleted,
        )
        if finished:
            return
