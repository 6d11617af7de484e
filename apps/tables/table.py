"""One streaming reader for every file that is imported."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from apps.tables import delimited, json_rows
from apps.tables.columns import Columns, Picker
from apps.tables.dates import Dates
from apps.tables.numbers import Numbers
from apps.tables.rows import BadRow, FileError
from apps.tables.streams import NOT_UTF8, is_utf8, open_text

HEAD = 2**18  # characters from which the format is told
CACHED_NAMES = 5_000_000  # characters in the sets of JSON keys that are remembered

Row = tuple[int, dict[str, Any]]


class Table:
    """A CSV, JSON Lines or JSON file, packed or not, seen as rows of the fields that `columns` asks for.

    Making one reads the start of the file and raises FileError if a required field has no column. `names` are the
    file's columns, and `found` says which of them each field comes from. `upload` limits what the file may unpack to.
    """

    def __init__(
        self, path: Path, columns: Columns, *, mapping: Mapping[str, str] | None = None, upload: bool = False
    ) -> None:
        self.path, self.upload = path, upload
        self.columns = columns.mapped(mapping)
        self._layout: delimited.Layout | None = None
        self._pickers: dict[Any, Picker] = {}
        self._cached_names = 0
        self.notes = ""
        self.json_arrays = False  # whether rows are JSON arrays, whose cells have no names
        with open_text(path, upload=upload) as text:
            head = list(islice(_head_lines(text.readline), 1000))
        if not "".join(head).strip():
            raise FileError("The file is empty.")
        if head[0].count("\x00") * 5 > len(head[0]) or head[0].startswith(("\udcff\udcfe", "\udcfe\udcff")):
            raise FileError(f"This is {NOT_UTF8}.")
        self._read_json = json_rows.read_lines if json_rows.is_json_lines(head) else json_rows.read_values
        if self._read_json is json_rows.read_lines or json_rows.is_json(head):
            self.names, self.found = self._first_json_columns()
            if not self.names:
                return
        else:
            self._layout = delimited.find_layout(head, self.columns)
            self.names, self.notes = self._layout.names, self._layout.notes
            self.found = self.columns.picker(self.names, keyed=False).columns
            if self.columns.missing(self.found) and not is_utf8("".join(head[:3])):
                raise FileError(f"This is {NOT_UTF8}.")
        self.columns.check(self.found, self.names)

    def rows(self, progress: Callable[[int], None] | None = None) -> Iterator[Row | BadRow]:
        """Each row as (line, {field: value}). CSV values are strings. `progress` is told the bytes read so far."""
        with open_text(self.path, upload=self.upload, progress=progress) as text:
            if self._layout:
                pick = self.columns.picker(self.names, keyed=False).pick
                for item in delimited.read_cells(text, self._layout, whole_rows=self.columns.whole_rows):
                    yield item if isinstance(item, BadRow) else (item[0], pick(item[1]))
            else:
                known = self._pickers.get
                for entry in self._read_json(text):
                    if type(entry) is BadRow:
                        yield entry
                    else:
                        line, value = entry
                        picker = known(tuple(value)) if type(value) is dict else None
                        yield line, (picker or self._json_picker(value)).pick(value)

    def dates(self, *fields: str, zone: str | None = None, order: str | None = None) -> Dates:
        """A reader for the times in these fields."""
        return Dates(zone=zone, order=order, others=lambda: self._values(fields))

    def numbers(self, *fields: str, decimal: str | None = None) -> Numbers:
        """A reader for the numbers in these fields, which share one decimal mark."""
        separator = self._layout.separator if self._layout else ","
        return Numbers(decimal=decimal, others=lambda: self._values(fields), separator=separator)

    def _values(self, fields: tuple[str, ...]) -> Iterator[Any]:
        return (item[1].get(name) for item in self.rows() if not isinstance(item, BadRow) for name in fields)

    def _json_names(self, value: Any) -> list[str]:
        if isinstance(value, dict):
            return list(islice(value, delimited.MAX_COLUMNS))
        return delimited.unnamed_columns(min(len(value), delimited.MAX_COLUMNS), self.columns)

    def _json_picker(self, value: Any) -> Picker:
        shape = tuple(value) if isinstance(value, dict) else len(value)
        if shape not in self._pickers:
            names = self._json_names(value)
            self._cached_names += 1000 + sum(len(name) + 20 for name in names)
            if self._cached_names > CACHED_NAMES:
                self._pickers.clear()
                self._cached_names = 0
            self._pickers[shape] = self.columns.picker(names, keyed=isinstance(value, dict))
        return self._pickers[shape]

    def _first_json_columns(self) -> tuple[list[str], dict[str, str]]:
        """JSON rows may each have other keys, so the columns are those of the first rows together."""
        names: dict[str, None] = {}
        found: dict[str, str] = {}
        chosen = {name for name, column in self.columns.mapping.items() if column}
        with open_text(self.path, upload=self.upload) as text:
            for count, item in enumerate(islice(self._read_json(text), 1000)):
                if not isinstance(item, BadRow):
                    self.json_arrays = isinstance(item[1], list)
                    names |= dict.fromkeys(self._json_names(item[1]))
                    found = self._json_picker(item[1]).columns | found
                if count >= 20 and not self.columns.missing(found) and found.keys() >= chosen:
                    break
        return list(names), found


def _head_lines(readline: Callable[[int], str]) -> Iterator[str]:
    left = HEAD
    while left > 0 and (line := readline(left)):
        left -= len(line)
        yield line
