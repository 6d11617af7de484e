"""UTC time: now, epoch seconds, and times as API users write them."""

import re
import time
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from apps.core.errors import Invalid

FIVE_MINUTES, HOUR, DAY, WEEK = 300, 3600, 86400, 7 * 86400
INTERVALS = {"5m": FIVE_MINUTES, "1h": HOUR, "4h": 4 * HOUR, "1d": DAY, "1w": WEEK}
INTERVAL_NAMES = dict(zip(("FIVE_MINUTES", "HOUR", "FOUR_HOURS", "DAY", "WEEK"), INTERVALS, strict=True))
"""As GraphQL spells them."""
YEARS = range(1990, 2101)

_EPOCH, _MILLISECOND = datetime.fromtimestamp(0, UTC), timedelta(milliseconds=1)
_A_MONDAY = 4 * DAY
_RELATIVE = re.compile(r"-([0-9]{1,6})([mhdw])")
_UNITS = {"m": 60, "h": HOUR, "d": DAY, "w": WEEK}
# A "+" that was not percent-encoded reaches us as a space.
_LOST_PLUS = re.compile(r"(?<=:\d\d)(\.\d+)? (?=\d\d:?\d\d$)")


def now() -> datetime:
    return datetime.now(UTC)


def epoch(moment: datetime) -> int:
    return int(moment.timestamp())


@lru_cache(maxsize=20_000)
def from_epoch(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def milliseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // _MILLISECOND


@lru_cache(maxsize=20_000)
def from_milliseconds(count: int) -> datetime:
    return _EPOCH + count * _MILLISECOND


def bucket_start(time: int, width: int) -> int:
    """The start of the bucket that holds an epoch time. A week starts on Monday."""
    return time - (time - _A_MONDAY) % width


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
    """Epoch starts of the buckets that overlap [start, end). By default the last 48, or 30 days or weeks."""
    width = INTERVALS[interval]
    end = end or now()
    start = start or end - timedelta(seconds=width * (48 if width < DAY else 30))
    if start > end:
        raise Invalid("`from` must not be later than `to`.", field="from")
    first = bucket_start(epoch(start), width)
    return range(first, first if start == end else epoch(end) + bool(end.microsecond), width)
