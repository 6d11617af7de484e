"""What files of prices and of indicators share: a value for each time, all held at once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, TypeVar

from apps.tables.dates import Dates, joined_time
from apps.tables.numbers import is_blank
from apps.tables.rows import BadRow, FileError, RowError, shown
from apps.tables.table import Table

MAX_ROWS = 500_000  # 57 years of hours
MAX_REPORTED = 1_000
TIME_FIELDS = {
    "time": "open_time time_open time_period_start start start_time open_date datetime timestamp unix unix_timestamp "
    "unix_time ts t x",
    "date": "date day datum fecha data",
    "clock": "time hour",
}

V = TypeVar("V")


@dataclass
class Dated(Generic[V]):
    """The good rows of a file by epoch start, and what was wrong with the others."""

    values: dict[int, V] = field(default_factory=dict)
    bad: int = 0
    problems: list[BadRow] = field(default_factory=list)
    conflicts: int = 0
    passed_over: int = 0
    """Rows about other coins or pairs, of which `other` names the first."""
    other: str = ""

    def pass_over(self, label: Any) -> None:
        self.passed_over += 1
        self.other = self.other or shown(label)

    def refuse_other_coin(self, symbol: str | None) -> None:
        if self.other and not self.bad:
            raise FileError(
                f"The file is about {self.other}, not {symbol} in dollars. If that is wrong, add --map symbol= "
                "to read it regardless."
            )

    def refuse(self, row: BadRow) -> None:
        self.bad += 1
        if len(self.problems) < MAX_REPORTED:
            self.problems.append(row)

    def keep(self, line: int, start: int, value: V) -> None:
        if self.values.setdefault(start, value) != value:
            self.conflicts += 1
            self.refuse(BadRow(line, "an earlier row has other values for the same time"))

    def read(
        self, table: Table, parse: Callable[[dict[str, Any]], Any], progress: Callable[[int], None] | None
    ) -> Iterator[tuple[int, Any]]:
        """Each row's line and what `parse` makes of it, unless that is None or a RowError."""
        for count, item in enumerate(table.rows(progress)):
            if count == MAX_ROWS:
                raise FileError(f"The file has more than {MAX_ROWS:,} rows. Split it.")
            try:
                if isinstance(item, BadRow):
                    self.refuse(item)
                elif (parsed := parse(item[1])) is not None:
                    yield item[0], parsed
            except RowError as error:
                self.refuse(BadRow(item[0], str(error)))
            except FileError as error:
                raise FileError(f"Line {item[0]}: {error}") from None


def row_time(row: dict[str, Any], dates: Dates) -> datetime:
    if not is_blank(row.get("time")):
        try:
            return dates.read(row["time"] if "date" in row else joined_time(row["time"], row.get("clock")), "time")
        except RowError:
            if is_blank(row.get("date")):
                raise
    return dates.read(joined_time(row.get("date"), row.get("clock")), "date")
