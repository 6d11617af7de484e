"""Finding an importer's fields in a source of rows: by the columns' names, and failing that by their values."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple, Protocol

from apps.tables.columns import MAX_COLUMNS, Columns, Recogniser, name_parts
from apps.tables.dates import Dates
from apps.tables.numbers import is_blank, is_number
from apps.tables.rows import BadRow, FileError, RowError, quoted, shown

SAMPLE = 50
_MOST_JSON_ROWS = 1000
_OF_TIME = frozenset("time date datetime timestamp ts epoch unix utc at created published posted".split())  # noqa: SIM905
_OF_SOMETHING_ELSE = re.compile(
    "user|author|account|birth|join|updat|modif|edit|scrap|crawl|fetch|retriev|collect|expir"
)

Entries = Iterator[tuple[int, Any] | BadRow]


class Source(Protocol):
    """Rows by line number: lists of cells, or objects."""

    label: str
    """The sheet or JSON key that holds them, if the file has such places."""
    names: list[str] | None
    """None where each row has keys of its own."""

    def read(self, progress: Callable[[int], None] | None, keys: Collection[Any]) -> Entries:
        """Only the columns in `keys` need be filled, where the rows have `names`."""

    def first(self) -> Entries: ...


class Match(NamedTuple):
    source: Source
    columns: Columns
    names: list[str]
    found: dict[str, str]
    sample: list[Any]
    remarks: list[str]

    @property
    def is_whole(self) -> bool:
        chosen = {name for name, column in self.columns.mapping.items() if column}
        return not self.columns.missing(self.found) and self.found.keys() >= chosen


def json_names(value: Any, columns: Columns) -> list[str]:
    return list(islice(value, MAX_COLUMNS)) if isinstance(value, dict) else columns.unnamed(value[:MAX_COLUMNS])


def match(source: Source, columns: Columns) -> Match:
    """What the source has of these columns, which may be too little."""
    found = _by_name(source, columns)
    chosen, remarks = {}, []
    times = columns.times
    lacks_time = times and columns.mapping.keys().isdisjoint(times) and not _has_readable_time(found)
    if lacks_time and (column := _by_values(found, times[0], looks_like_time, taken=found.found.values())):
        chosen[times[0]] = column
        remarks.append(f"Times are read from the column {shown(column)}.")
    for field, recognise in columns.known_by.items():
        alternatives = next((one.split() for one in columns.required if field in one.split()), [field])
        if field in columns.mapping or found.found.keys() & alternatives:
            continue
        if column := _by_values(found, field, recognise, taken=[*found.found.values(), *chosen.values()]):
            chosen[field] = column
    return _by_name(source, columns.mapped(chosen))._replace(remarks=remarks) if chosen else found


def best_of(matches: Sequence[Match], rank: Callable[[Match], Any]) -> Match | None:
    """Of a file's sheets or keys, the one whose rows are wanted. The others that have such rows are named."""
    whole = sorted((one for one in matches if one.is_whole), key=rank, reverse=True)
    if not whole:
        return None
    best = whole[0]
    others = list(dict.fromkeys(one.source.label for one in whole if one.source.label != best.source.label))
    rivals = [one.source.label for one in whole if one.source.label in others and rank(one) == rank(best)]
    if rivals:
        listed = ", ".join(map(shown, [best.source.label, *list(dict.fromkeys(rivals))[:20]]))
        raise FileError(
            f"The file has rows under each of {listed}. Choose one, as in --map {quoted(f'rows={best.source.label}')}."
        )
    if others:
        best.remarks.append(
            f"Rows are read from {shown(best.source.label)}. For those under {shown(others[0])}, "
            f"import the file with --map {quoted(f'rows={others[0]}')}."
        )
    return best


def _by_name(source: Source, columns: Columns) -> Match:
    rows = (item[1] for item in islice(source.first(), _MOST_JSON_ROWS) if not isinstance(item, BadRow))
    if source.names is not None:
        sample = list(islice(rows, SAMPLE))
        keyed = any(isinstance(cells, dict) for cells in sample)
        return Match(source, columns, source.names, columns.picker(source.names, keyed=keyed).columns, sample, [])
    # JSON rows may each have other keys, so the columns are those of the first rows together.
    found, shapes = Match(source, columns, [], {}, [], []), dict[tuple[str, ...], None]()
    for count, cells in enumerate(rows):
        if (names := tuple(json_names(cells, columns))) not in shapes:
            shapes[names] = None
            for field, column in columns.picker(names, keyed=isinstance(cells, dict)).columns.items():
                found.found.setdefault(field, column)
        if count < SAMPLE:
            found.sample.append(cells)
        if count >= 20 and found.is_whole:
            break
    return found._replace(names=list(dict.fromkeys(name for names in shapes for name in names))[:MAX_COLUMNS])


def _has_readable_time(found: Match) -> bool:
    if found.found.keys().isdisjoint(found.columns.times):
        return False
    for cells in found.sample:
        names = found.source.names or json_names(cells, found.columns)
        row = found.columns.picker(names, keyed=isinstance(cells, dict)).pick(cells)
        if any(_moment(row.get(field)) for field in found.columns.times):
            return True
    return False


def _by_values(found: Match, field: str, recognise: Recogniser, taken: Collection[str]) -> str | None:
    """The unused column that is likeliest to hold the field, as `--map` would name it."""
    scores = {}
    for index, name in enumerate(found.names):
        column = name if name and found.names.count(name) == 1 else str(index + 1)
        cells = (one.get(name) if isinstance(one, dict) else one[index:] and one[index] for one in found.sample)
        values = [value for value in cells if isinstance(value, str | int | float) and not is_blank(value)]
        if values and name not in taken and column not in taken:
            scores[column] = recognise(name, values)
    best = [column for column, score in scores.items() if score and score == max(scores.values())]
    if len(best) > 1 and (field in found.columns.times or any(field in one.split() for one in found.columns.required)):
        raise FileError(
            f"Several columns could hold the {field}: {', '.join(map(shown, best[:30]))}. "
            f"Choose one, as in --map {quoted(f'{field}={best[0]}')}."
        )
    return best[0] if len(best) == 1 else None


def looks_like_time(name: str, values: Sequence[Any]) -> int:
    """Ids and volumes pass for epoch times, so numbers need a name that speaks of time, or must be in order."""
    if _OF_SOMETHING_ELSE.search(name.lower()):
        return 0
    moments = [moment for value in values if (moment := _moment(value))]
    if len(moments) < 0.8 * len(values):
        return 0
    if not all(is_number(value) and str(value).count(".") != 2 for value in values):
        return 2
    recent = min(moments).year >= 2005 and max(moments) < datetime.now(UTC) + timedelta(days=2)
    if not recent or min(len(str(value).partition(".")[0]) for value in values) < 8:
        return 0
    parts = name_parts(name.lower() if name.isupper() else name)
    if _OF_TIME.intersection(part.lower() for part in parts):
        return 2
    in_order = len(set(moments)) > 2 and moments in (sorted(moments), sorted(moments, reverse=True))
    return int(in_order and not name.lower().endswith("id"))


def _moment(value: Any) -> datetime | None:
    for order in ("dmy", "mdy"):
        try:
            return Dates(zone="UTC", order=order).read(value, "")
        except RowError:
            continue
    return None
