"""Reading times, counts, summaries and lists of items as services send them."""

import logging
import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from dateutil import parser

from apps.collectors.errors import CollectorError
from apps.documents.markup import plain
from apps.documents.records import MAX_COUNT

logger = logging.getLogger(__name__)
T = TypeVar("T")

WRONG_SHAPE = (KeyError, IndexError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)
ZONE_HOURS = {
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "UT": 0},
    **{"BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "IST": 5.5},
    **{"SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11},
}
ZONES = {name: int(hours * 3600) for name, hours in ZONE_HOURS.items()}
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MAX_SUMMARY_CHARS = 2_000
# WordPress signs each summary with the site's name, which may read as a coin ("... first on Bitcoin Magazine").
SIGNATURE = re.compile(r"^(The|This) post .* (appeared first|first appeared) on .*", re.MULTILINE)


def moment(value: str | float) -> datetime:
    """Epoch seconds or a written time, which is UTC unless it says otherwise."""
    if not isinstance(value, str) or value.isdecimal():
        return EPOCH + timedelta(seconds=float(value))
    try:
        parsed = datetime.fromisoformat(value)
    except ValueError:
        parsed = parser.parse(value, tzinfos=ZONES)
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def published(value: str | float) -> datetime:
    """Nothing was published later than it was fetched."""
    return min(moment(value), datetime.now(UTC))


def iso(time: datetime) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ")


def printable(text: str) -> str:
    """For a service's own words, before they are stored or logged."""
    return "".join(character if character.isprintable() else " " for character in text)


def count(value: Any) -> int | None:
    return min(max(0, int(value)), MAX_COUNT) if isinstance(value, int | float) else None


def summary(html: str | None) -> str:
    """An article's opening, less what the publisher appends to every one."""
    return SIGNATURE.sub("", plain(html)[:MAX_SUMMARY_CHARS]).strip()


def parse_each(items: Any, parse: Callable[[Any], T]) -> list[T]:
    """Skip malformed items, so that one cannot block a source; but if none can be read, the service has changed."""
    if not isinstance(items, list):
        raise CollectorError("The reply holds no list of items.")
    parsed = []
    for item in items:
        try:
            parsed.append(parse(item))
        except WRONG_SHAPE as error:
            logger.warning("Skipped a malformed item (%s)", type(error).__name__)
    if items and not parsed:
        raise CollectorError(f"None of the {len(items)} items in the reply has the expected fields.")
    return parsed
