"""Finding where in a JSON file its rows are."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from apps.tables import json_rows, json_scanner
from apps.tables.columns import Columns
from apps.tables.json_rows import PAGE_KEYS, USUAL, Place
from apps.tables.json_scanner import Scanner
from apps.tables.matching import Entries, Match, best_of, match
from apps.tables.numbers import is_number
from apps.tables.rows import BadRow, FileError, shown
from apps.tables.streams import TextFile

_DEPTH = 6
_ITEMS, _KEYS = 30, 2_000  # of each array and object, in an outline
_MOST_PLACES = 100
_TOP = "."


@dataclass
class JsonSource:
    file: TextFile
    by_line: bool
    place: Place = USUAL
    outline: Any = None
    names: list[str] | None = None
    label: str = _TOP

    def read(self, progress: Callable[[int], None] | None, keys: Collection[Any]) -> Entries:
        with self.file.open(progress) as text:
            yield from (json_rows.read_lines if self.by_line else json_rows.read_values)(text, self.place)

    def first(self) -> Entries:
        return self.read(None, ()) if self.outline is None else json_rows.rows_at(1, self.outline, self.place)


def find_rows(file: TextFile, head: Sequence[str], columns: Columns, wanted: str) -> Match:
    """`wanted` is the path that the user gave, if any."""
    by_line = json_rows.is_json_lines(head)
    has_lines = by_line and sum(bool(line.strip()) for line in head) > 1
    usual = failure = None
    try:
        usual = match(JsonSource(file, by_line), columns)
    except FileError as error:
        failure = error
    will_do = usual is not None and usual.is_whole and not _is_of_columns(usual)
    if usual and will_do and (wanted == _TOP or (not wanted and (has_lines or "".join(head).lstrip()[0] == "["))):
        return usual

    outline, is_sole = _outline(file)
    if (
        usual
        and will_do
        and not wanted
        and (not is_sole or not isinstance(outline, dict) or json_rows.is_split(outline))
    ):
        return usual
    matches = []
    for place in islice(dict.fromkeys(_places(outline, (), is_sole)), _MOST_PLACES):
        label = ".".join(place.path) or _TOP
        # A whole row gives way only to an array of rows within it, as a video does to its comments.
        may_be = not will_do or (place.path and place.shape == "rows")
        if label == wanted if wanted else may_be:
            source = JsonSource(file, has_lines or (by_line and not is_sole), place, outline, label=label)
            with suppress(FileError if place.shape != "rows" or place.inside else ()):  # type: ignore[arg-type]
                matches.append(match(source, _from_within(columns, label)))
    if best := best_of([one for one in matches if not _is_of_columns(one)], rank=lambda one: _rank(one, columns)):
        if usual and will_do and not wanted and len(usual.sample) == 1 and usual.sample[0] not in best.sample:
            best.remarks.append(f"Rows are read from {shown(best.source.label)}. --map rows=. reads what holds them.")
        return best
    if wanted and not matches:
        raise FileError(f"--map rows={wanted} names no key that holds rows.{_listed(outline)}")
    if failure and not wanted:
        raise failure
    if usual and not wanted and (will_do or not usual.names or not matches):
        return usual
    return max(matches, key=lambda one: (len(one.found), len(one.sample)))


def facts_around(source: JsonSource) -> list[tuple[str, str]]:
    """What a reply says beside its rows, as (key, text). The keys that lead to the rows are texts under ""."""
    holder = _outline(source.file)[0] if source.outline is None else source.outline
    path = list(source.place.path)
    facts = [("", key) for key in path]
    while isinstance(holder, dict) and (path or (source.label == _TOP and source.place == USUAL)):
        key = path.pop(0) if path else next((key for key in PAGE_KEYS if isinstance(holder.get(key), dict | list)), "")
        if not key:
            break
        about = [inner for name, inner in holder.items() if name.lower().startswith("meta") and isinstance(inner, dict)]
        facts += [(name, text) for one in (holder, *about) for name, text in one.items() if isinstance(text, str)]
        holder = holder.get(key)
    return facts


def _is_of_columns(found: Match) -> bool:
    """Whether what passed for the only row has a whole column under each key."""
    row = found.sample[0] if len(found.sample) == 1 else None
    return isinstance(row, dict) and all(isinstance(row.get(name), list | dict) for name in found.found.values())


def _listed(outline: Any) -> str:
    paths = dict.fromkeys(".".join(place.path) for place in _places(outline, (), False) if place.path)
    return f" Those that do are: {', '.join(map(shown, islice(paths, 30)))}." if paths else ""


def _from_within(columns: Columns, label: str) -> Columns:
    """`--map value=KEY.y` is the column `y` of the rows under KEY, and `--map value=KEY` their usual column."""
    mapping = {field: name.removeprefix(f"{label}.") for field, name in columns.mapping.items() if name != label}
    return replace(columns, mapping=mapping)


def _rank(found: Match, columns: Columns) -> tuple[Any, ...]:
    """A key named like the values that are wanted, then the shallowest, then one that APIs commonly use."""
    place: Place = found.source.place  # type: ignore[attr-defined]
    key = place.path[-1] if place.path else ""
    label = found.source.label
    is_mapped = any(name == label or name.startswith(f"{label}.") for name in columns.mapping.values())
    is_frame = place.shape == "columns" and columns.measure not in columns.mapping
    is_named = is_mapped or columns.measure in columns.named_in(found.names if is_frame else [key])
    common = -PAGE_KEYS.index(key) if key in PAGE_KEYS else -len(PAGE_KEYS)
    return is_named, -len(place.path), common, len(found.found), -len(place.inside)


def _places(value: Any, path: tuple[str, ...], is_sole: bool) -> Iterator[Place]:
    """Every place in an outline that could hold rows, the shallower first."""
    level = [(path, value)]
    for _ in range(_DEPTH):
        below = []
        for path, value in level:
            is_page = isinstance(value, dict) and any(json_rows.holds_rows(value.get(key)) for key in PAGE_KEYS)
            if not (path or is_page) or (value and json_rows.holds_rows(value)):
                yield Place(path)
                rows = (row for row in json_rows.rows_at(1, value, USUAL) if not isinstance(row, BadRow))
                if first := next(rows, None):
                    yield from (Place(path, inside=keys) for keys in islice(_objects_in(first[1]), 20))
            if isinstance(value, dict) and (path or is_sole):
                yield from (Place(path, shape) for shape in _shapes(value))
            for holder in value[:_ITEMS] if isinstance(value, list) else [value]:
                members = islice(holder.items(), 100) if isinstance(holder, dict) else ()
                below += [((*path, key), inner) for key, inner in members if isinstance(inner, dict | list)]
        level = below[:500]


def _shapes(table: dict[str, Any]) -> Iterator[str]:
    values = list(table.values())
    if values and (all(isinstance(one, dict) for one in values) or sum(map(is_number, values)) > 0.6 * len(values)):
        yield "keyed"
    columns = [one for one in values if isinstance(one, dict | list) and one and not json_rows.holds_rows(one)]
    if len(columns) > 1 and len({len(one) for one in columns}) == 1:
        yield "columns"


def _objects_in(row: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for key, inner in row.items() if isinstance(row, dict) and len(path) < 4 else ():
        if isinstance(inner, dict):
            yield (*path, key)
            yield from _objects_in(inner, (*path, key))


class _SeenEnough(Exception):
    pass


def _outline(file: TextFile) -> tuple[Any, bool]:
    """The file's first value with its arrays cut short, as far as it can be read; and whether it is the only one."""
    found: list[Any] = []
    is_sole = True
    with file.open() as text, suppress(FileError, _SeenEnough):
        scanner = Scanner(text)
        _trace(scanner, found.append, 0)
        is_sole = not scanner.peek()
    return found[0] if found else {}, is_sole


def _trace(scanner: Scanner, keep: Callable[[Any], None], depth: int) -> None:
    """Each container is kept before it is filled, so that what was read stays if the reading stops."""
    if depth > _DEPTH or (start := scanner.peek()) not in ("[", "{"):
        keep(scanner.value())
        return
    container: Any = [] if start == "[" else {}
    keep(container)
    for count, key in enumerate(scanner.members()):
        if scanner.characters > json_scanner.MAX_VALUE or (start == "[" and not depth and count == _ITEMS):
            raise _SeenEnough
        if count >= json_scanner.MAX_CONTAINERS and scanner.peek() in ("[", "{"):
            raise _SeenEnough
        if count >= (_ITEMS if start == "[" else _KEYS):
            scanner.value()
        elif start == "[":
            _trace(scanner, container.append, depth + 1)
        else:
            _trace(scanner, lambda value, key=key: container.__setitem__(key, value), depth + 1)  # type: ignore[misc]
