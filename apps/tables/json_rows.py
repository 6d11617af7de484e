"""The rows of JSON Lines, of JSON arrays, of the pages that APIs reply with, and of any place within them."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, TextIO

import orjson

from apps.tables.json_scanner import (
    DECODER,
    MAX_CONTAINERS,
    MAX_VALUE,
    NOT_DATA,
    STARTS_ROWS,
    TOO_DEEP,
    TOO_LONG,
    Scanner,
    is_crowded,
    reason,
)
from apps.tables.matching import Entries
from apps.tables.rows import BadRow
from apps.tables.streams import NOT_UTF8, bounded_lines, is_utf8

PAGE_KEYS = tuple(
    "data Data statuses results result posts feed articles items children hits messages tweets documents rows records "  # noqa: SIM905
    "values prices candles".split()
)
_MAY_BE_PAGE = frozenset([*PAGE_KEYS, "meta"])
_ROW_KEYS = frozenset(["text", "body", "content", "created_at", "created_utc", "published_at", "date"])
_STARTS_JSON = re.compile(r'\s*(\[\s*[\[{\]]|\{\s*["}])')


class Place(NamedTuple):
    """Where a file's rows are. By default they are its values, or what those hold under one of PAGE_KEYS."""

    path: tuple[str, ...] = ()
    """Keys. The arrays on the way are gone through."""
    shape: str = "rows"
    """Or "keyed", as in {"2025-01-13": 5}, or "columns", as in {"time": [...], "close": [...]}."""
    inside: tuple[str, ...] = ()
    """The keys to an object within each row, whose members count as the row's own."""


USUAL = Place()


def is_json_lines(head: Sequence[str]) -> bool:
    lines = [line.strip() for line in _data(head) if line.strip()][:50]
    if len(head) == 1 and head[0].startswith('{"'):
        return True  # also a first line that runs past the head
    if not lines or lines[0] == "[" or STARTS_ROWS.match(lines[0]) or lines[0] == "{" or lines[0].endswith("["):
        return False
    whole = sum(line.startswith("{") and line.endswith(("}", "},")) for line in lines)
    return whole > 0 and (lines[0].startswith("{") or whole * 3 >= len(lines))


def is_json(head: Sequence[str]) -> bool:
    return bool(_STARTS_JSON.match("".join(_data(head))))


def _data(head: Sequence[str]) -> list[str]:
    return [line for line in head if not line.startswith(NOT_DATA)]


def read_lines(text: TextIO, place: Place) -> Entries:
    loads, is_row, is_usual = orjson.loads, _MAY_BE_PAGE.isdisjoint, place == USUAL
    for number, line in enumerate(bounded_lines(text, MAX_VALUE, need_ends=False), 1):
        if line is None or (len(line) > MAX_CONTAINERS and is_crowded(line)):
            yield BadRow(number, TOO_LONG)
            continue
        try:
            if is_usual and type(value := loads(line)) is dict and is_row(value) and type(value.get("id")) is not float:
                yield number, value
                continue
        except orjson.JSONDecodeError:
            pass
        # Python's own parser also takes NaN, half an emoji and integers past 64 bits, all of which real files hold.
        line = line.strip().strip("\ufeff\x00").removesuffix(",")
        try:
            if line and not line.startswith(NOT_DATA):
                yield from rows_at(number, DECODER.decode(line), place) if is_utf8(line) else [BadRow(number, NOT_UTF8)]
        except RecursionError:
            yield BadRow(number, TOO_DEEP)
        except ValueError as error:
            yield BadRow(number, f"not valid JSON: {reason(error)}")


def read_values(text: TextIO, place: Place) -> Entries:
    """Values laid out over any number of lines. An array of rows is read an item at a time, so it may be any size."""
    scanner = Scanner(text)
    while scanner.peek():
        yield from _scan(scanner, place)


def _scan(scanner: Scanner, place: Place, depth: int = 0) -> Entries:
    """`place` is from where the scanner stands."""
    if place.path and scanner.peek() == "{":
        within = place._replace(path=place.path[1:])
        for key in scanner.members():
            if key == place.path[0]:
                yield from _scan(scanner, within, depth + 1)
            else:
                scanner.skip()
    elif place.path and scanner.is_at_rows() and depth < 20:
        for _ in scanner.members():
            yield from _scan(scanner, place, depth + 1)
    else:
        is_direct = place == USUAL
        for _ in scanner.members() if scanner.is_at_rows() else [""]:
            line, value = scanner.line, scanner.value()
            if not scanner.was_text:
                yield BadRow(line, NOT_UTF8)
            elif is_direct and type(value) is dict and _MAY_BE_PAGE.isdisjoint(value):
                yield line, value
            elif value is not None or not depth:
                yield from _rows(line, value) if is_direct else rows_at(line, value, place)


def rows_at(line: int, value: Any, place: Place) -> Entries:
    if isinstance(value, list) and (place.path or place.shape != "rows"):
        for item in filter(lambda item: isinstance(item, dict), value):
            yield from rows_at(line, item, place)
    elif place.path:
        if isinstance(value, dict) and value.get(place.path[0]) is not None:
            yield from rows_at(line, value[place.path[0]], place._replace(path=place.path[1:]))
    elif place.shape != "rows":
        if isinstance(value, dict):
            yield from ((line, row) for row in (_keyed if place.shape == "keyed" else _transposed)(value))
    else:
        for entry in _rows(line, value):
            yield entry if isinstance(entry, BadRow) else (line, _merged(entry[1], place.inside))


def _keyed(table: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"key": key, **(one if isinstance(one, dict) else {"value": one})} for key, one in table.items()]


def _transposed(table: dict[str, Any]) -> list[dict[str, Any]]:
    """pandas writes each column as an object, by the frame's index."""
    rows: dict[Any, dict[str, Any]] = {}
    for name, column in table.items():
        cells = column.items() if isinstance(column, dict) else enumerate(column) if isinstance(column, list) else ()
        for key, cell in cells:
            rows.setdefault(key, {"index": key} if isinstance(column, dict) else {})[name] = cell
    return list(rows.values())


def _merged(row: Any, inside: tuple[str, ...]) -> Any:
    for key in inside:
        if isinstance(row, dict) and isinstance(row.get(key), dict):
            row = {name: value for name, value in row.items() if name != key} | row[key]
    return row


def _rows(line: int, value: Any, depth: int = 0) -> Entries:
    """A value's rows: itself, or what it holds if it is an array, a page or a wrapper around one row."""
    if depth < 6 and isinstance(value, dict) and _ROW_KEYS.isdisjoint(value):
        if is_split(value):
            index = value["index"] if isinstance(value.get("index"), list) else []
            for at, cells in enumerate(value["data"]):
                key = {"index": index[at]} if at < len(index) else {}
                yield line, key | dict(zip(map(str, value["columns"]), cells, strict=False))
            return
        for name in PAGE_KEYS:
            inner = value.get(name)
            if holds_rows(inner) or (isinstance(inner, dict) and name in ("data", "Data", "result")):
                yield from _rows(line, inner, depth + 1)
                return
        if isinstance(meta := value.get("meta"), dict) and meta.get("result_count") == 0:
            return  # X's empty page has no `data`
    if depth < 6 and holds_rows(value):
        for item in value:
            yield from _rows(line, item, depth + 1)
    elif isinstance(value, dict | list):
        yield line, value
    else:
        yield BadRow(line, "not a JSON object")


def is_split(value: dict[str, Any]) -> bool:
    """pandas' layout with the columns' names apart from the rows."""
    data = value.get("data")
    return isinstance(value.get("columns"), list) and holds_rows(data) and all(type(row) is list for row in data)  # type: ignore[union-attr]


def holds_rows(value: Any) -> bool:
    return isinstance(value, list) and (not value or isinstance(value[0], dict | list))
