"""UTC time: now, epoch seconds, and times as API users write them."""

import re
import time
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from apps.core.errors import Invalid

HOUR = 3600
DAY = 86400
INTERVALS = {"1h": HOUR, "1d": DAY}
INTERVAL_NAMES = {"HOUR": "1h", "DAY": "1d"}  # as GraphQL spells them
YEARS = range(1990, 2101)

_RELATIVE = re.compile(r"-([0-9]{1,6})([mhdw])")
_UNITS = {"m": 60, "h": HOUR, "d": DAY, "w": 7 * DAY}
# A "+" that was not percent-encoded reaches us as a space.
_LOST_PLUS = re.compile(r"(?<=:\d\d)(\.\d+)? (?=\d\d:?\d\d$)")


def now() -> datetime:
    return datetime.now(UTC)


def epoch(moment: datetime) -> int:
    return int(moment.timestamp())


@lru_cache(maxsize=20_000)
def from_epoch(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def wait_until(moment: datetime) -> None:
    time.sleep(max(0.0, (moment - now()).total_seconds()))


def parse_time(text: str, *, field: str) -> datetime:
    """Read an ISO 8601 time, a date, "now", or a distance back from now such as "-30d". No zone means UTC."""
    text = text.strip()
    try:
        if text.lower() == "now":
            return now()
        if relative := _RELATIVE.fullmatch(text.lower()):
            moment = now() - timedelta(seconds=int(relative[1]) * _UNITS[relative[2]])
        else:
            moment = datetime.fromisoformat(_LOST_PLUS.sub(r"\1+", text.upper()))
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise Invalid("Give an ISO 8601 time, a date, or a relative time such as -30d.", field=field) from None
    if moment.year not in YEARS:
        raise Invalid(f"The year must be from {YEARS[0]} to {YEARS[-1]}.", field=field)
    return moment


def bucket_starts(start: datetime | None, end: datetime | None, *, interval: str) -> range:
    """Epoch starts of the buckets that overlap [start, end). By default the last 30 days, or 48 hours."""
    width = INTERVALS[interval]
    end = end or now()
    start = start or end - timedelta(seconds=48 * HOUR if width == HOUR else 30 * DAY)
    if start > end:
        raise Invalid("`from` must not be later than `to`.", field="from")
    first = epoch(start) // width * width
    return range(first, first if start == end else epoch(end) + bool(end.microsecond), width)
