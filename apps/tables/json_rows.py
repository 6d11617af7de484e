"""The rows of JSON Lines, of JSON arrays, and of the pages that APIs reply with."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, TextIO

import orjson

from apps.tables.rows import BadRow, FileError
from apps.tables.streams import CHUNK, NOT_UTF8, bounded_lines, is_utf8

MAX_VALUE = 8 * 2**20  # characters in one line, page or array item
MAX_CONTAINERS = 500_000  # objects and arrays in one value: parsed, each takes 25 times the room of "{},"
MAX_DEPTH = 1024  # orjson's own limit

_TOO_LONG = f"a JSON row or page has over {MAX_VALUE:,} characters or {MAX_CONTAINERS:,} objects"
_TOO_DEEP = f"JSON is nested too deeply (the limit is {MAX_DEPTH:,} levels)"
_PAGE_KEYS = dict.fromkeys(
    "data Data statuses results result posts feed articles items children hits messages tweets documents rows records "  # noqa: SIM905
    "values prices candles".split()
)
_MAY_BE_PAGE = frozenset([*_PAGE_KEYS, "meta"])
_ROW_KEYS = frozenset(["text", "body", "content", "created_at", "created_utc", "published_at", "date"])
_STARTS_JSON = re.compile(r'\s*(\[\s*[\[{\]]|\{\s*["}])')
_STARTS_ROWS = re.compile(r"\[\s*[\[{\]]")
_BETWEEN = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder(strict=False)

Rows = Iterator[tuple[int, Any] | BadRow]


def is_json_lines(head: Sequence[str]) -> bool:
    lines = [line.strip() for line in head if line.strip()][:50]
    if len(head) == 1 and head[0].startswith('{"'):
        return True  # also a first line that runs past the head
    if not lines or lines[0] == "[" or _STARTS_ROWS.match(lines[0]) or lines[0] == "{" or lines[0].endswith("["):
        return False
    whole = sum(line.startswith("{") and line.endswith(("}", "},")) for line in lines)
    return whole > 0 and (lines[0].startswith("{") or whole * 3 >= len(lines))


def is_json(head: Sequence[str]) -> bool:
    return bool(_STARTS_JSON.match("".join(head)))


def read_lines(text: TextIO) -> Rows:
    loads, is_row = orjson.loads, _MAY_BE_PAGE.isdisjoint
    for number, line in enumerate(bounded_lines(text, MAX_VALUE), 1):
        if line is None or (len(line) > MAX_CONTAINERS and _is_crowded(line)):
            yield BadRow(number, _TOO_LONG)
            continue
        try:
            value = loads(line)
            if type(value) is dict and is_row(value) and type(value.get("id")) is not float:
                yield number, value
                continue
        except orjson.JSONDecodeError:
            pass
        # Python's own parser also takes NaN, half an emoji and integers past 64 bits, all of which real files hold.
        line = line.strip().strip("\ufeff\x00").removesuffix(",")
        try:
            if line:
                yield from _rows(number, _DECODER.decode(line)) if is_utf8(line) else [BadRow(number, NOT_UTF8)]
        except RecursionError:
            yield BadRow(number, _TOO_DEEP)
        except ValueError as error:
            yield BadRow(number, f"not valid JSON: {_reason(error)}")


def read_values(text: TextIO) -> Rows:
    """Values laid out over any number of lines. A top-level array is read an item at a time, so it may be any size."""
    buffer, at, line, in_array, ended = "", 0, 1, False, False
    while True:
        start = _BETWEEN.match(buffer, at).end()  # type: ignore[union-attr]
        line += buffer.count("\n", at, start)
        at = start
        if ended and at == len(buffer):
            if in_array:
                raise FileError(f"The file is cut short: its JSON array is still open at line {line}.")
            return
        if ended or len(buffer) - at > 1024:
            if _STARTS_ROWS.match(buffer, at) if not in_array else buffer[at] == "]":
                at, in_array = at + 1, not in_array
                continue
            try:
                value, end = _DECODER.raw_decode(buffer, at)
            except RecursionError:
                raise FileError(f"Line {line}: {_TOO_DEEP}.") from None
            except ValueError as error:
                broken_at = getattr(error, "pos", at)
                if ended or (broken_at < len(buffer) - 16 and "Unterminated" not in str(error)):
                    line += buffer.count("\n", at, broken_at)
                    raise FileError(f"Line {line} is not valid JSON: {_reason(error)}.") from None
                if len(buffer) - at > MAX_VALUE:
                    raise FileError(f"Line {line}: {_TOO_LONG}. Save it as JSON Lines or as one array.") from None
            else:
                yield from _rows(line, value) if is_utf8(buffer[at:end]) else [BadRow(line, NOT_UTF8)]
                line += buffer.count("\n", at, end)
                at = end
                continue
        held = len(buffer) - at
        more = text.read(min(max(CHUNK, 3 * held), max(MAX_VALUE + 1 - held, 1)))
        buffer, at, ended = buffer[at:] + more, 0, not more
        if _is_crowded(buffer):
            raise FileError(f"Line {line}: {_TOO_LONG}. Save it as JSON Lines or as one array.")


def _is_crowded(text: str) -> bool:
    return text.count("{") + text.count("[") > MAX_CONTAINERS


def _reason(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.removesuffix(' at').lower()} at character {error.colno}"
    return "a number is too long"


def _rows(line: int, value: Any, depth: int = 0) -> Rows:
    """A value's rows: itself, or what it holds if it is an array, a page or a wrapper around one row."""
    if depth < 6 and isinstance(value, dict) and _ROW_KEYS.isdisjoint(value):
        for key in _PAGE_KEYS:
            inner = value.get(key)
            if _holds_rows(inner) or (isinstance(inner, dict) and key in ("data", "Data", "result")):
                yield from _rows(line, inner, depth + 1)
                return
        if isinstance(meta := value.get("meta"), dict) and meta.get("result_count") == 0:
            return  # X's empty page has no `data`
    if depth < 6 and _holds_rows(value):
        for item in value:
            yield from _rows(line, item, depth + 1)
    elif isinstance(value, dict | list):
        yield line, value
    else:
        yield BadRow(line, "not a JSON object")


def _holds_rows(value: Any) -> bool:
    return isinstance(value, list) and (not value or isinstance(value[0], dict | list))
