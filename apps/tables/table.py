"""One streaming reader for every file that is imported."""

import codecs
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from apps.tables import delimited, json_places, json_rows, streams, workbooks
from apps.tables.columnar import ArrowSource
from apps.tables.columns import Columns, Picker
from apps.tables.dates import Dates
from apps.tables.matching import Match, Source, best_of, json_names, match
from apps.tables.numbers import Numbers
from apps.tables.rows import BadRow, FileError, shown
from apps.tables.streams import NOT_UTF8, TextFile, is_utf8

CACHED_NAMES = 5_000_000  # characters in the sets of JSON keys that are remembered
ROWS = "rows"
"""Not a field: `--map rows=KEY` says which sheet or JSON key holds the rows."""

Row = tuple[int, dict[str, Any]]


class Table:
    """A file of any known format, packed or not, seen as rows of the fields that `columns` asks for.

    Making one reads the start of the file and raises FileError if a required field has no column. `names` are the
    file's columns, `found` says which of them each field comes from, and `remarks` are the choices that its user
    should hear of. `upload` limits what the file may unpack to.
    """

    def __init__(
        self,
        path: Path,
        columns: Columns,
        *,
        mapping: Mapping[str, str] | None = None,
        upload: bool = False,
        encoding: str | None = None,
    ) -> None:
        self.path = path
        self.remarks: list[str] = []
        self._pickers: dict[Any, Picker] = {}
        self._cached_names = 0
        mapping = dict(mapping or {})
        place = mapping.pop(ROWS, "")
        columns = columns.mapped(mapping)
        if (container := streams.container(path)) == "workbook":
            found = self._in_workbook(columns, place, upload)
        elif container:
            found = match(ArrowSource(path, container, upload), columns)
        else:
            found = self._in_text(streams.text_file(path, upload=upload, encoding=encoding), columns, place)
        if found.names or found.source.names is not None:
            found.columns.check(found.found, found.names)
        self._source: Source = found.source
        self.columns, self.names, self.found = found.columns, found.names, found.found
        self.remarks += found.remarks
        self.sample = found.sample
        layout = found.source.layout if isinstance(found.source, delimited.DelimitedSource) else None
        self.notes, self.separator = (layout.notes, layout.separator) if layout else ("", ",")
        self.json_arrays = not layout and any(isinstance(cells, list) for cells in found.sample)
        self.has_header = not (layout.unnamed if layout else self.json_arrays)

    def _in_workbook(self, columns: Columns, place: str, upload: bool) -> Match:
        self._sheets = workbooks.Sheets(self.path, upload=upload)  # held, since its files go when it does
        sheets = {name: TextFile(file) for name, file in self._sheets.files.items()}
        if place and place not in sheets:
            raise FileError(f"There is no sheet {shown(place)}. The sheets are: {', '.join(map(shown, sheets))}.")
        matches = [
            match(delimited.DelimitedSource(file, head, columns, label=name, separators=","), columns)
            for name, file in sheets.items()
            if place in ("", name) and "".join(head := file.head()).strip(', "\r\n')
        ]
        if not matches:
            raise FileError("The file is empty.")
        return best_of(matches, rank=lambda one: len(one.found) * (not one.source.layout.unnamed)) or matches[0]  # type: ignore[attr-defined]

    def _in_text(self, file: TextFile, columns: Columns, place: str) -> Match:
        head = file.head()
        if not "".join(head).strip():
            raise FileError("The file is empty.")
        if head[0].count("\x00") * 5 > len(head[0]):
            raise FileError("This is not text. If it is UTF-16 without a byte order mark, add --encoding utf-16-le.")
        if not (encoding := codecs.lookup(file.encoding).name).startswith("utf"):
            self.remarks.append(f"The text is read as {encoding}; --encoding chooses another.")
        if json_rows.is_json_lines(head) or json_rows.is_json(head):
            return json_places.find_rows(file, head, columns, place)
        if place:
            raise FileError("--map rows= chooses a workbook's sheet or a JSON key, and this is a CSV file.")
        found = match(delimited.DelimitedSource(file, head, columns), columns)
        if not found.is_whole and not is_utf8("".join(head[:3])):
            raise FileError(f"This is {NOT_UTF8}.")
        return found

    def rows(self, progress: Callable[[int], None] | None = None) -> Iterator[Row | BadRow]:
        """Each row as (line, {field: value}). CSV values are strings. `progress` is told the bytes read so far."""
        if self._source.names is not None:
            picker = self.columns.picker(self.names, keyed=isinstance(self._source, ArrowSource))
            pick = picker.pick
            for item in self._source.read(progress, picker.keys):
                yield item if type(item) is BadRow else (item[0], pick(item[1]))
        else:
            known = self._pickers.get
            for entry in self._source.read(progress, ()):
                if type(entry) is BadRow:
                    yield entry
                else:
                    line, value = entry
                    found = known(tuple(value)) if type(value) is dict else None
                    yield line, (found or self._json_picker(value)).pick(value)

    def facts(self) -> list[tuple[str, str]]:
        """What a JSON file says beside its rows, as (key, text)."""
        return json_places.facts_around(self._source) if isinstance(self._source, json_places.JsonSource) else []

    def dates(self, *fields: str, zone: str | None = None, order: str | None = None) -> Dates:
        """A reader for the times in these fields."""
        return Dates(zone=zone, order=order, others=lambda: self._values(fields))

    def numbers(self, *fields: str, decimal: str | None = None) -> Numbers:
        """A reader for the numbers in these fields, which share one decimal mark."""
        return Numbers(decimal=decimal, others=lambda: self._values(fields), separator=self.separator)

    def _values(self, fields: tuple[str, ...]) -> Iterator[Any]:
        return (item[1].get(name) for item in self.rows() if not isinstance(item, BadRow) for name in fields)

    def _json_picker(self, value: Any) -> Picker:
        shape = tuple(value) if isinstance(value, dict) else len(value)
        if shape not in self._pickers:
            names = json_names(value, self.columns)
            self._cached_names += 1000 + sum(len(name) + 20 for name in names)
            if self._cached_names > CACHED_NAMES:
                self._pickers.clear()
                self._cached_names = 0
            self._pickers[shape] = self.columns.picker(names, keyed=isinstance(value, dict))
        return self._pickers[shape]
