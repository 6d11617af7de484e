"""Reading a feed item's date, without guessing any part of it."""

import re
from datetime import UTC, datetime, tzinfo
from typing import Any

from dateutil import parser, tz

from apps.collectors.parsing import ZONES, moment

EAST_ASIAN = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
DOTTED = re.compile(r"\d\d?\.\d\d?\.\d{4}")
YEAR_FIRST = re.compile(r"\d{4}")
OFFSET_FROM_GMT = re.compile(r"(GMT|UTC)(?=[+-]\d)")  # dateutil would turn its sign round, as POSIX does
LOCAL_WEEKDAY = re.compile(r"\A[^\W\d]+\.?, ")


def read_date(written: str, zone: tzinfo) -> datetime | None:
    """None unless it names one day for certain. A time with no zone, or with `zone`'s abbreviation, is in `zone`."""
    written = LOCAL_WEEKDAY.sub("", EAST_ASIAN.sub(r"\1-\2-\3 ", written.strip()[:100])).strip()
    written = OFFSET_FROM_GMT.sub("", written)
    try:
        if written.isdecimal() and len(written) == 10:
            return moment(written)
        day_first = (False, False) if YEAR_FIRST.match(written) else (bool(DOTTED.match(written)), True)
        # dateutil fills in what is missing and picks an order for 03/04, so two readings that differ show a guess.
        one, other = (
            _parse(written, zone, default=datetime(year, month, month, tzinfo=zone), dayfirst=order)
            for year, month, order in zip((2000, 2004), (1, 3), day_first, strict=True)
        )
    except (ValueError, ArithmeticError):
        return None
    return one if one == other else None


def _parse(written: str, zone: tzinfo, **options: Any) -> datetime:
    own_names = {datetime(2020, month, 1, tzinfo=zone).tzname() for month in (1, 7)}

    def zone_named(name: str | None, offset: int | None) -> tzinfo:
        if offset is None and (name is None or name in own_names):  # CST is China's, for a source set to China
            return zone
        if offset is None and name not in ZONES:
            raise ValueError("An unknown zone.")
        return tz.tzoffset(name, ZONES[name or ""] if offset is None else offset)

    return parser.parse(written, tzinfos=zone_named, **options).astimezone(UTC)
