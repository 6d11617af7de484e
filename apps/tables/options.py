"""What every import command asks of its user, and tells them."""

import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tqdm import tqdm

from apps.tables.columns import Columns
from apps.tables.dates import DATE_ORDERS
from apps.tables.rows import BadRow
from apps.tables.table import Table

BAD_ROWS_SHOWN = 50


@dataclass(frozen=True)
class Spelling:
    """How to read a file where it cannot be told from the file itself."""

    mapping: Mapping[str, str] = field(default_factory=dict)
    timezone: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    upload: bool = False

    def table(self, path: Path, columns: Columns) -> Table:
        return Table(path, columns, mapping=self.mapping, upload=self.upload, encoding=self.encoding)

    @property
    def options(self) -> dict[str, Any]:
        """By the names that the commands give them."""
        given = {name: value for name, value in vars(self).items() if name not in ("mapping", "upload")}
        return {"map": dict(self.mapping), **given}


def column_choice(pair: str) -> tuple[str, str]:
    name, equals, column = pair.partition("=")
    if not equals:
        raise ArgumentTypeError("takes FIELD=COLUMN, such as text=body")
    return name.strip().lower(), column.strip()


def add_map_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--map",
        action="append",
        default=[],
        type=column_choice,
        metavar="FIELD=COLUMN",
        dest="pairs",
        help="The column, by name or number, that holds a field. FIELD= leaves the field out. "
        "rows=NAME chooses a workbook's sheet, or the JSON key that holds the rows.",
    )


def add_spelling_options(parser: ArgumentParser, *, decimal: bool = True) -> None:
    add_map_option(parser)
    parser.add_argument("--timezone", metavar="ZONE", help="For times that state none. By default, UTC.")
    parser.add_argument("--date-order", choices=DATE_ORDERS, help="For dates such as 01/02/2024.")
    parser.add_argument("--encoding", metavar="NAME", help="Such as cp1252. By default, told from the file's start.")
    if decimal:
        parser.add_argument("--decimal", choices=["point", "comma"], help="For numbers such as 1.234.")


@contextmanager
def progress_bar(size: int) -> Iterator[tuple[Callable[[int], None], Callable[[str], None]]]:
    """Yields two functions: one takes the bytes read so far, the other a description of the step."""
    interval = 0.2 if sys.stderr.isatty() else 10
    with tqdm(total=size, unit="B", unit_scale=True, desc="Reading", mininterval=interval, leave=False) as bar:

        def advance(done: int) -> None:
            bar.update(done - bar.n)

        yield advance, bar.set_description


def bad_row_lines(problems: Sequence[tuple[Path, BadRow]], total: int) -> Iterator[str]:
    for path, row in problems[:BAD_ROWS_SHOWN]:
        yield f"{path.name}, line {row.line}: {row.message}"
    if total > BAD_ROWS_SHOWN:
        yield f"... and {total - BAD_ROWS_SHOWN:,} more bad rows"
