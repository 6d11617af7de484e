"""Dates and times as tools and people write them. Every result is in UTC."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from apps.tables.numbers import is_blank
from apps.tables.rows import FileError, RowError, shown

DATE_ORDERS = ("dmy", "mdy", "ymd")
FIRST_YEAR, LAST_YEAR = 1980, 2099
ORDER_WITNESSES = 20_000  # rows checked for the opposite order, once one row has shown an order

# Only abbreviations with one meaning: CST, IST and BST each name several zones.
_ZONE_HOURS = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_ZONE_HOURS |= {"MSK": 3, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([-+])([01]?[0-9])(?::?([0-5][0-9]))?(?: \(?[A-Z][A-Z ]*\)?)?")
_NUMBER = re.compile(r"([0-9]+)(?:[.,]([0-9]+))?([eE]\+?[0-9]{1,2})?")
_GROUPED_EPOCH = re.compile(r"[0-9]{1,3}([,. '])[0-9]{3}(?:\1[0-9]{3}){2,5}")
_NUMERIC_DATE = re.compile(r"([0-9]{1,4})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{1,4})\.?(?![0-9:])")
_CLOCK = re.compile(
    r"(?<![0-9:+-])([0-9]{1,2})(?::([0-9]{2})(?::([0-9]{2})(?:[.,]([0-9]+))?)?|(?=[ -]?[AP]\.?M\b))"
    r"(?:[ -]?([AP])\.?M\b\.?)?",
    re.IGNORECASE,
)
_TWITTER = re.compile(r"[A-Za-z]{3} ([A-Za-z]{3} [0-9]{1,2}) ([0-9:]{8} [-+A-Z0-9]+) ([0-9]{4})")
_EAST_ASIAN_DATE = re.compile(r"([0-9]{4}) ?[年년] ?([0-9]{1,2}) ?[月월] ?([0-9]{1,2}) ?[日일] ?")
_CLOCK_FIRST = re.compile(r"([0-9]{1,2}:[0-9:]{2,5}(?: ?[AaPp][Mm])?(?: (?:[A-Z]{1,3}T|UTC))?)[ ,·-]+(\w.*[0-9]{4})")
_FILLER = re.compile(r"(?:T|,|·|-|at|\s)*")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001


def find_zone(name: str) -> tzinfo | None:
    """A zone from an offset, a well-known abbreviation or a name such as Europe/Berlin."""
    name = name.strip()
    if (hours := _ZONE_HOURS.get(name.upper().strip("()"))) is not None:
        return timezone(timedelta(hours=hours))
    if match := _OFFSET.fullmatch(name.upper()):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-offset if match[1] == "-" else offset)
    try:
        return ZoneInfo(name) if "/" in name else None
    except (KeyError, ValueError, OSError):
        return None


class Dates:
    """Reads one column's times. `01/02/2024` is settled by `order`, or else by the column's other dates."""

    def __init__(
        self, *, zone: str | None = None, order: str | None = None, others: Callable[[], Iterable[Any]] = tuple
    ) -> None:
        self._zone = find_zone(zone) if zone else None
        if zone and not self._zone:
            raise FileError(f"--timezone takes a name such as Europe/Berlin or an offset, not {shown(zone)}.")
        if order and order not in DATE_ORDERS:
            raise FileError(f"--date-order is one of {', '.join(DATE_ORDERS)}, not {shown(order)}.")
        self._order = order
        self._settled: str | None = None
        self._others = others
        self.met_local_time = False
        """Whether any time so far has stated no zone."""

    def read(self, value: Any, field: str, *, as_written: bool = False) -> datetime:
        """`as_written` leaves the time in its own zone, or else in the reader's."""
        try:
            try:
                # Bare digits are left out: fromisoformat would find a date and an hour in some epoch times.
                moment = datetime.fromisoformat(value) if value[4] == "-" else self._spelled(value)
            except (TypeError, LookupError, ValueError):
                moment = self._spelled(value)
            if moment.tzinfo is not UTC:
                if moment.tzinfo is None:
                    moment, self.met_local_time = moment.replace(tzinfo=self._zone or UTC), True
                if not as_written:
                    moment = moment.astimezone(UTC)
            elif as_written and self._zone:
                moment = moment.astimezone(self._zone)
        except (ValueError, ArithmeticError):
            raise RowError(field, "is missing" if is_blank(value) else f"{shown(value)} is not a date") from None
        if not FIRST_YEAR <= moment.year <= LAST_YEAR:
            raise RowError(field, f"{shown(value)} is not a date from {FIRST_YEAR} to {LAST_YEAR}")
        return moment

    def _spelled(self, value: Any) -> datetime:
        if type(value) not in (str, int, float, datetime) or len(text := str(value)) > 100:
            raise ValueError
        text = " ".join(unicodedata.normalize("NFKC", text).split())
        if _GROUPED_EPOCH.fullmatch(text):
            text = re.sub("[^0-9]", "", text)
        if number := _NUMBER.fullmatch(text):
            return _from_number(number)
        if re.match("[0-9]{8}(?:T| [0-9]{6}$)", text):
            return datetime.fromisoformat(text)
        if not text.isascii():
            text = _EAST_ASIAN_DATE.sub(r"\1-\2-\3 ", text).strip()
        if clock_first := _CLOCK_FIRST.fullmatch(text):
            text = f"{clock_first[2]} {clock_first[1]}"
        if tweet := _TWITTER.fullmatch(text):
            text = f"{tweet[1]} {tweet[3]} {tweet[2]}"
        date = _NUMERIC_DATE.match(text)
        clock = _CLOCK.search(text, date.end() if date else 0)
        end = clock.start() if clock else len(text)
        if not date:
            day = _from_words(text[:end])
        elif _FILLER.fullmatch(text[date.end() : end].removesuffix("UTC").removesuffix("Z")):
            day = self._from_digits(date)
        else:
            raise ValueError
        if not clock:
            return day
        return _at(day, clock).replace(tzinfo=self._named_zone(text[clock.end() :].strip(", "), text))

    def _named_zone(self, name: str, text: str) -> tzinfo | None:
        if not name:
            return None
        if zone := find_zone(name):
            return zone
        if not re.fullmatch(r"[A-Z]{1,4}T|[\w .]+ Time", name):
            raise ValueError
        if not self._zone:
            raise FileError(
                f"The time zone in {shown(text)} is unknown or names several places. "
                "Give it with --timezone, as in --timezone America/Chicago."
            )
        return self._zone

    def _from_digits(self, date: re.Match[str]) -> datetime:
        order = "ymd" if len(date[1]) == 4 else self._order or _order_shown(date) or self._settle(date)
        parts = dict(zip(order, (date[1], date[3], date[4]), strict=True))
        year = int(parts["y"]) + (2000 if len(parts["y"]) == 2 else 0)
        return datetime(year, int(parts["m"]), int(parts["d"]))  # noqa: DTZ001

    def _settle(self, date: re.Match[str]) -> str:
        if min(int(date[1]), int(date[3])) > 12 or not int(date[1]) * int(date[3]):
            raise ValueError
        if int(date[1]) == int(date[3]) and len(date[4]) == 4:
            return "dmy"
        if not self._settled:
            witnesses: dict[str, str] = {}
            checked = 0
            for value in self._others():
                other = _NUMERIC_DATE.match(value.strip()) if isinstance(value, str) else None
                if other and (order := _order_shown(other)):
                    witnesses.setdefault(order, other[0])
                checked += bool(witnesses)
                if checked > ORDER_WITNESSES:
                    break
            if not witnesses and date[2] == ".":
                witnesses["dmy"] = date[0]  # no country writes the month first with dots
            if len(witnesses) != 1:
                both = " and ".join(map(shown, witnesses.values()))
                why = f"the file has both {both}" if witnesses else "no other date in the file settles it"
                raise FileError(
                    f"The date {shown(date[0])} may have its day or its month first, and {why}. "
                    "Say which with --date-order dmy or --date-order mdy (or ymd, for a two-digit year first)."
                )
            [self._settled] = witnesses
        return self._settled


def _order_shown(date: re.Match[str]) -> str | None:
    first, second = int(date[1]), int(date[3])
    if first > 31 or second > 31 or (first > 12) == (second > 12):
        return None
    if first > 12 and date[2] == "-" and len(date[4]) == 2:
        return None  # 21-03-04 may start with its year
    return "dmy" if first > 12 else "mdy"


def _from_number(number: re.Match[str]) -> datetime:
    whole, fraction, power = number[1], number[2] or "", number[3] or ""
    # As epoch seconds, ten digits that start with 20 would be past 2033.
    is_date = len(whole) in (8, 10, 12, 14) and whole.startswith("20" if len(whole) == 10 else ("19", "20"))
    if is_date and not power and not fraction.strip("0"):
        return datetime.fromisoformat(f"{whole[:8]}T{whole[8:] or '00'}")
    if power and len(fraction) <= 5 and int(power.lstrip("eE")) > 5:
        raise ValueError  # a spreadsheet showed it as 1.67253E+12 and saved only those digits
    value = float(f"{whole}.{fraction}{power}")
    if 29_000 < value < 74_000:  # a spreadsheet's count of days
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(value * 86_400))
    while value >= 1e11:  # milli-, micro- or nanoseconds
        value /= 1000
    return _EPOCH + timedelta(seconds=value)


def _from_words(text: str) -> datetime:
    from dateutil import parser

    text = re.sub(r"(?: at|[-,·T ])+$", "", text)
    if not re.search("[A-Za-z]{3}", text) or len(re.findall("[0-9]+", text)) != 2:
        raise ValueError  # a month's name, a day and a year: dateutil would make up whatever is missing
    return parser.parse(text, default=datetime(1, 1, 1), dayfirst=True, ignoretz=True)  # noqa: DTZ001


def _at(day: datetime, clock: re.Match[str]) -> datetime:
    hour = int(clock[1])
    if clock[5] and hour <= 12:
        hour = hour % 12 + (12 if clock[5] in "Pp" else 0)
    microsecond = int((clock[4] or "").ljust(6, "0")[:6])
    return day.replace(hour=hour, minute=int(clock[2] or 0), second=int(clock[3] or 0), microsecond=microsecond)


def joined_time(date: Any, clock: Any, zone: Any = None) -> Any:
    """One value for `Dates.read`, from a file with columns such as `date`, `time` and `timezone`."""
    if is_blank(clock):
        return date
    day, time = str(date).strip(), str(clock).strip()
    if is_blank(date) or _NUMERIC_DATE.match(time) or re.match("[0-9]{9}", time):
        return clock  # it is the whole time, not just the time of day
    if re.fullmatch("[0-9]{8}", day):
        day = f"{day[:4]}-{day[4:6]}-{day[6:]}"
    elif re.fullmatch(r"[3-6][0-9]{4}(?:[.,]0+)?", day):
        day = f"{_SPREADSHEET_EPOCH + timedelta(days=int(day[:5])):%Y-%m-%d}"
    if re.fullmatch("[0-9]{1,2}", time):
        time += ":00"
    elif re.fullmatch("[0-9]{5,6}", time):  # HHMMSS
        time = f"{time[:-4]}:{time[-4:-2]}:{time[-2:]}"
    if not (found := _CLOCK.match(time)) or _NUMBER.fullmatch(day):
        return date
    if own := _CLOCK.search(day):
        if any(part.strip("0") for part in own.groups("")):
            return date
        day = day[: own.start()]  # a spreadsheet's midnight
    return f"{day} {time} {'' if is_blank(zone) or found.end() < len(time) else zone}".strip()
