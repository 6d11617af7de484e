"""CSV, whatever its separator and whatever stands above its header."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from io import StringIO
from typing import Any, NamedTuple, TextIO

from apps.tables.columns import MAX_COLUMNS, Columns
from apps.tables.matching import Entries
from apps.tables.rows import BadRow, FileError, shown
from apps.tables.streams import NOT_UTF8, TextFile, bounded_lines, is_utf8

MAX_ROW = 2**20  # characters
HEADER_WITHIN = 50  # lines that are not empty
SEPARATORS = ",;\t|"
_ONE_COLUMN = "\x1f"
_NUMERIC = re.compile(r"\s*[-+]?\d[\d\s.,:/TZe+-]*")


class Layout(NamedTuple):
    separator: str
    names: list[str]
    first_line: int  # of the data
    notes: str = ""  # titles above the header, and the ticker line under it
    unnamed: bool = False
    fewest_cells: int = 0


class DelimitedSource:
    def __init__(
        self, file: TextFile, head: Sequence[str], columns: Columns, *, label: str = "", separators: str = SEPARATORS
    ) -> None:
        self._file, self._head, self._columns, self.label = file, head, columns, label
        self.layout = layout = find_layout(head, columns, separators)
        self.names: list[str] | None = layout.names
        if columns.whole_rows:
            # A header may name a last column that no row has. A row with fewer cells than the others was cut off.
            lines = filter(str.strip, head[layout.first_line - 1 :][:HEADER_WITHIN])
            widths = Counter(len(_split(line, layout.separator, trimmed=False)) for line in lines)
            usual = max(widths, key=lambda width: (widths[width], width), default=0)
            self.layout = layout._replace(fewest_cells=min(len(layout.names), usual))

    def read(self, progress: Callable[[int], None] | None, keys: Collection[Any]) -> Entries:
        with self._file.open(progress) as text:
            yield from read_cells(text, self.layout, self._columns)

    def first(self) -> Entries:
        return read_cells(StringIO("".join(self._head), newline=""), self.layout, self._columns)


def find_layout(head: Sequence[str], columns: Columns, separators: str) -> Layout:
    """Take as the header the line, and with it the separator, that names the most of the wanted fields."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW))
    lines = [(number, line) for number, line in enumerate(head, 1) if line.strip(SEPARATORS + ' "\r\n')]
    splits = {mark: [(number, _split(line, mark)) for number, line in lines[:HEADER_WITHIN]] for mark in separators}
    best, best_rank = Layout(",", [], 1), (False, -1, False, False)
    for mark, rows in splits.items():
        for index, (number, _) in enumerate(rows):
            names, last = _header(rows[index : index + 3])
            found = columns.named_in(names)
            wordy = not any(_NUMERIC.fullmatch(name) for name in names)
            numbered = {name for name, column in columns.mapping.items() if column.isdigit() and wordy and found}
            rank = (not columns.missing(found | numbered), len(found), wordy, len(names) > 1)
            if rank > best_rank:
                notes = "".join(head[: number - 1]) + "".join(head[number:last])
                best, best_rank = Layout(mark, names, last + 1, notes), rank
            if best_rank[0] and rank[0] and wordy and len(names) > 1 and _same_width(rows[index : index + 3]):
                break  # data may hold words that name columns too
    if best_rank[0] and best_rank[1]:
        return (
            _with_rows_above(best, splits[best.separator])
            if len(best.names) > 1
            else best._replace(separator=_ONE_COLUMN)
        )
    if lines and any(lines[0][1].count(mark) >= MAX_COLUMNS and not splits[mark][0][1] for mark in separators):
        raise FileError(f"A file may have {MAX_COLUMNS:,} columns.")
    return _unnamed(splits, columns, fallback=best if best_rank[1] > 0 else None)


def _with_rows_above(layout: Layout, rows: list[tuple[int, list[str]]]) -> Layout:
    """Where files were joined and only a later one had a header, what stands above it is data too."""
    above = [_form(cells) for number, cells in rows if number < layout.first_line - 1]
    below = [_form(cells) for number, cells in rows if number >= layout.first_line]
    # Two narrow lines with a date in them may be a title.
    if not above or not any(above[0]) or (len(layout.names) <= 2 and len(above) <= 2):
        return layout
    is_data = above[0] in below if below else len(above[0]) == len(layout.names)
    return layout._replace(first_line=rows[0][0], notes="") if is_data else layout


def _form(cells: list[str]) -> list[str]:
    """Equal for rows that have text, numbers and dates in the same columns."""
    return [re.sub(r"[\d.,\s]+", "0", cell) if _NUMERIC.fullmatch(cell) else "" for cell in cells]


def _same_width(rows: list[tuple[int, list[str]]]) -> bool:
    return len({len(cells) for _, cells in rows}) == 1 and len(rows[0][1]) > 2


def _split(line: str, separator: str, *, trimmed: bool = True) -> list[str]:
    try:
        cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
    while trimmed and cells and not cells[-1].strip():
        cells.pop()
    return [cell.strip() for cell in cells] if len(cells) <= MAX_COLUMNS else []


def _header(rows: list[tuple[int, list[str]]]) -> tuple[list[str], int]:
    """The names that the first of these rows would give, and the header's last line."""
    number, names = rows[0]
    # pandas, and so yfinance, gives the name of the date column a line of its own.
    for last, cells in rows[1:]:
        for index, (name, cell) in enumerate(zip(names[:100], cells, strict=False)):
            is_index = cell in ("Date", "Datetime") and name.lower() in ("", "price", "attributes", "ticker")
            if is_index and len(names) > 1 and sum(map(bool, cells)) * 2 <= len(names):
                names = names if last == rows[1][0] else _qualified(names, rows[1][1], index + 1)
                return [*names[:index], cell, *names[index + 1 :]], last
    return names, number


def _qualified(upper: list[str], lower: list[str], first: int) -> list[str]:
    """Where the names of a header's upper line repeat, its lower line tells them apart: `Close ETH-USD`."""
    # A workbook merges the cells of one name.
    filled = upper[:1]
    for name in upper[1:] + [""] * (len(lower) - len(upper)):
        filled.append(name or filled[-1])
    if len(filled) != len(lower) or len(set(filled[first:])) == len(filled[first:]):
        return upper
    return [f"{name} {below}" for name, below in zip(filled, lower, strict=True)]


def _unnamed(splits: dict[str, list[tuple[int, list[str]]]], columns: Columns, fallback: Layout | None) -> Layout:
    """A file whose header, if it has one, lacks a required name: the table is where most lines are of one width."""
    shapes = Counter((mark, len(cells)) for mark, rows in splits.items() for _, cells in rows if len(cells) > 1)
    # With decimal commas the comma splits every line too, so it loses a tie.
    mark, width = max(shapes, key=lambda shape: (shapes[shape], shape[0] != ","), default=(",", 1))
    number, cells = next(((n, cells) for n, cells in splits[mark] if len(cells) == width), (1, []))
    numbered = cells[cells[:1] == [""] :]
    if len(numbered) > 1 and numbered == [str(at) for at in range(len(numbered))]:  # pandas' names for nameless columns
        row = next((row for n, row in splits[mark] if n > number and len(row) == width), cells)
        index = ["row"] * (width - len(numbered))
        return Layout(mark, [*index, *columns.unnamed(row[len(index) :])], number + 1, unnamed=True)
    recognisers = () if fallback else columns.known_by.values()
    is_data = any(_NUMERIC.fullmatch(cell) or any(knows("", [cell]) > 1 for knows in recognisers) for cell in cells)
    if not is_data and (fallback or width > 1 or not columns.headerless):
        return fallback or Layout(mark, cells, number + 1)
    return Layout(mark, columns.unnamed(cells or [""]), number, unnamed=True)


class _Feed:
    """Hands lines to the csv module and remembers those of the current row, so that they can be read again."""

    def __init__(self, text: TextIO) -> None:
        self.lines = bounded_lines(text, MAX_ROW)
        self.again: deque[str | None] = deque()
        self.taken: list[str | None] = []
        self.size = 0

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        line = self.again.popleft() if self.again else next(self.lines)
        self.taken.append(line)
        self.size += len(line or "")
        if line is None or self.size > MAX_ROW + 2:
            raise OverflowError
        return line


def read_cells(text: TextIO, layout: Layout, columns: Columns) -> Entries:
    feed = _Feed(text)
    for _ in range(layout.first_line - 1):
        next(feed.lines, None)
    reader = csv.reader(feed, delimiter=layout.separator, skipinitialspace=True, strict=True)
    width, following, reread_to = len(layout.names), layout.first_line, 0
    separator = layout.separator
    while True:
        line, problem = following, ""
        taken = feed.again.popleft() if feed.again else next(feed.lines, "")
        if taken == "":
            return
        if taken and '"' not in taken and f"{separator} " not in taken and taken[0] != " ":
            # Most lines need no parser, and feeding one takes longer than the rest of this loop.
            cells, feed.taken = taken.rstrip("\r\n").split(separator), [taken]
        else:
            feed.again.appendleft(taken)
            cells, problem = _parsed(reader, feed, separator, width)
        following += len(feed.taken)
        joined = "".join(cells)
        if not problem:
            if joined.strip() in ("", "```") or cells[:width] == layout.names:  # joined files repeat their header
                continue
            if (
                layout.unnamed
                and not any(map(str.isdigit, joined[:3]))
                and not columns.missing(columns.named_in(cells))
            ):
                continue  # or only the later ones have one
            if (len(cells) > width and "".join(cells[width:]).strip()) or len(cells) < layout.fewest_cells:
                problem = f"{len(cells)} cells where {width} were expected, starting {shown(cells[0])}"
        if not problem:
            cells += [""] * (width - len(cells))
            yield (line, cells) if joined.isascii() or is_utf8(joined) else BadRow(line, NOT_UTF8)
            continue
        if len(feed.taken) > 1 and line >= reread_to:
            # A stray quote swallowed the next rows. Each line is read again once at most, to keep time linear.
            feed.again.extendleft(reversed(feed.taken[1:]))
            reread_to, following = following - 1, line + 1
        elif len(feed.taken) > 1:
            problem += f" (skipped up to line {following - 1})"
        yield BadRow(line, problem)


def _parsed(reader: Iterator[list[str]], feed: _Feed, separator: str, width: int) -> tuple[list[str], str]:
    """The next row's cells, and what is wrong with it."""
    feed.taken, feed.size = [], 0
    try:
        return next(reader), ""
    except OverflowError:
        return [], f"the row is longer than {MAX_ROW:,} characters, or a quote is never closed"
    except csv.Error:
        cells = _forgiving(feed.taken, separator)
        return cells, "" if len(cells) >= width else "a quote is never closed"


def _forgiving(lines: list[str | None], separator: str) -> list[str]:
    """A row whose quotes pair up but have text after them, as in `"Bitcoin" is back`."""
    texts = [line or "" for line in lines]
    if sum(line.count('"') for line in texts) % 2 or (len(texts) > 1 and not texts[-1].endswith((" \n", " \r\n"))):
        return []
    return next(csv.reader(texts, delimiter=separator, skipinitialspace=True), [])
