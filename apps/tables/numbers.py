"""Numbers as people and spreadsheets write them."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

from apps.tables.rows import FileError, RowError, shown

BLANKS = frozenset(["", "-", "--", "—", "–", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n"])
MAX_COUNT = 2**31 - 1

_NUMBER = re.compile(
    r"(?P<before>[-+(]?) ?(?:[A-Z]{0,2}[$€£¥₿₹₩])? ?(?P<sign>-?)"
    r"(?P<body>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?P<power>[eE][-+]?[0-9]{1,3})?"
    r" ?(?P<scale>[kKmMbBT]?)(?: ?[%$€£¥₿₹₩]| [A-Z]{3,4})?(?P<after>[-)]?)"
)
_SIMPLE = re.compile(r"[0-9]{1,30}(?:\.[0-9]{1,30})?")
_GROUPED = re.compile(r"[0-9]*|[1-9][0-9]{0,2}(?:[.,' ][0-9]{2,3})*[.,' ][0-9]{3}")
_EITHER = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_POWERS = {"": 0, "k": 3, "m": 6, "b": 9, "t": 12}


def is_blank(value: Any) -> bool:
    return value is None or value != value or (isinstance(value, str) and value.strip().lower() in BLANKS)


def is_number(value: Any) -> bool:
    return type(value) in (int, float) or (isinstance(value, str) and bool(_match(value)))


class Numbers:
    """Reads one file's numbers. `1,234` and `1.234` are settled by `decimal`, or else by the file's other numbers."""

    def __init__(
        self, *, decimal: str | None = None, others: Callable[[], Iterable[Any]] = tuple, separator: str = ","
    ) -> None:
        if decimal not in (None, "", "point", "comma"):
            raise FileError(f"--decimal is point or comma, not {shown(decimal)}.")
        self._mark = {"point": ".", "comma": ","}.get(decimal or "")
        self._others = others
        self._separator = separator

    def read(self, value: Any, field: str) -> float | None:
        """The number, or None for an empty cell."""
        if type(value) is str and _SIMPLE.fullmatch(value) and (self._mark == "." or value[-4:-3] != "."):
            return float(value)
        return _read(value, field, self._settle)

    def _settle(self, body: str) -> str:
        if not self._mark:
            matches = (_match(value) for value in islice(self._others(), 200_000) if isinstance(value, str))
            self._mark = next(filter(None, (_decimal_mark(match["body"]) for match in matches if match)), None)
        # Where the decimal mark is a comma, spreadsheets separate cells with something else: mostly semicolons.
        if not self._mark and (self._separator == "," or (self._separator != ";" and "." in body)):
            self._mark = "."
        if not self._mark:
            raise FileError(
                f"{shown(body)} may have a decimal mark or a thousands mark, and no other number settles it. "
                "Say which mark is the decimal one with --decimal point or --decimal comma."
            )
        return self._mark


def read_count(value: Any, field: str) -> int | None:
    """A whole number, in which `1,234` and `1.234` can only be thousands."""
    number = _read(value, field, lambda body: "," if "." in body else ".")
    if number is None:
        return None
    if abs(number) > MAX_COUNT or not number.is_integer():
        raise RowError(field, f"{shown(value)} is not a whole number of at most {MAX_COUNT:,}")
    return int(number)


def _match(value: str) -> re.Match[str] | None:
    if len(value) > 100:
        return None
    if not value.isascii():
        value = unicodedata.normalize("NFKC", value).replace("−", "-").replace("’", "'")
    return _NUMBER.fullmatch(value.strip())


def _decimal_mark(body: str) -> str | None:
    """The decimal mark that these digits prove, if any."""
    last = max(body.rfind("."), body.rfind(","))
    if last < 0 or _EITHER.fullmatch(body):
        return None
    if body.count(body[last]) > 1:
        return "," if body[last] == "." else "."
    return body[last]


def _read(value: Any, field: str, settle: Callable[[str], str]) -> float | None:
    if is_blank(value):
        return None
    number = math.nan
    if type(value) in (int, float) and abs(value) < 1e300:
        number = float(value)
    elif isinstance(value, str) and (match := _match(value)) and (match["before"] == "(") == (match["after"] == ")"):
        body = match["body"]
        if _EITHER.fullmatch(body):
            mark = body[-4] if match["scale"] or match["power"] else settle(body)
        else:
            mark = _decimal_mark(body) or "."
        whole, _, fraction = body.partition(mark)
        if _GROUPED.fullmatch(whole) and (fraction.isdigit() or not fraction):
            digits = whole if whole.isdigit() else re.sub("[^0-9]", "", whole)
            power = int((match["power"] or "e0")[1:]) + _POWERS[match["scale"].lower()]
            negative = match["before"] in ("-", "(") or match["sign"] or match["after"]
            number = float(f"{'-' if negative else ''}0{digits}.{fraction}e{power}")
    if not math.isfinite(number):
        raise RowError(field, f"{shown(value)} is not a number")
    return number
