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
SAMPLE = 2_000  # rows from which the spacing is told
COIN_COLUMNS = "symbol ticker asset coin coin_name coin_symbol crypto crypto_name cryptocurrency"
TIME_FIELDS = {
    "time": "open_time time_open time_period_start start start_time open_date datetime timestamp unix unix_timestamp "
    "unix_time ts t x",
    "date": "date day datum fecha data week month",
    "clock": "time hour",
}

V = TypeVar("V")


@dataclass
class Dated(Generic[V]):
    """The good rows of a file by epoch start, and what was wrong with the others."""

    values: dict[int, V] = field(default_factory=dict)
    bad: int = 0
    problems: list[BadRow] = field(default_factory=list)
    kept: int = 0
    """Rows that could be read, whatever became of them."""
    conflicts: int = 0
    passed_over: int = 0
    """Rows about other coins or pairs, of which `other` names the first."""
    other: str = ""
    repeated: int = 0
    partial: int = 0
    """Rows at either end of the file that make only part of an hour or day."""
    notes: list[str] = field(default_factory=list)

    def pass_over(self, label: Any) -> None:
        self.passed_over += 1
        self.other = self.other or shown(label)

    def refuse_other_coin(self, symbol: str, cure: str = "--map symbol=") -> None:
        if self.other and not self.bad:
            raise FileError(
                f"The file is about {self.other}, not {symbol} in dollars. To read it regardless, add {cure}"
            )

    def refuse(self, row: BadRow) -> None:
        self.bad += 1
        if len(self.problems) < MAX_REPORTED:
            self.problems.append(row)

    def keep(self, line: int, start: int, value: V) -> None:
        if start not in self.values:
            self.values[start] = value
            self.check_size(len(self.values))
        elif self.values[start] == value:
            self.repeated += 1
        else:
            self.conflict(line, "an earlier row has other values for the same time")

    def conflict(self, line: int, message: str) -> None:
        self.conflicts += 1
        self.refuse(BadRow(line, message))

    def check_size(self, periods: int) -> None:
        if periods > MAX_ROWS:
            raise FileError(f"The file covers more than {MAX_ROWS:,} hours or days. Split it.")

    def refuse_several_series(self) -> None:
        if self.conflicts > max(self.kept / 3, 1):
            raise FileError(
                "Most times have several rows with different values. Keep one series in the file or, if a column "
                "tells its coins apart, add --map symbol=COLUMN and say which with --coin."
            )

    def read(
        self, table: Table, parse: Callable[[dict[str, Any]], Any], progress: Callable[[int], None] | None
    ) -> Iterator[tuple[int, Any]]:
        """Each row's line and what `parse` makes of it, unless that is None or a RowError."""
        for item in table.rows(progress):
            try:
                if isinstance(item, BadRow):
                    self.refuse(item)
                elif (parsed := parse(item[1])) is not None:
                    self.kept += 1
                    yield item[0], parsed
            except RowError as error:
                self.refuse(BadRow(item[0], str(error)))
            except FileError as error:
                raise FileError(f"Line {item[0]}: {error}") from None


def row_time(row: dict[str, Any], dates: Dates, *, as_written: bool = False) -> datetime:
    if "time" not in row and "clock" not in row:
        return dates.read(row.get("date"), "date", as_written=as_written)
    if not is_blank(row.get("time")):
        try:
            value = row["time"] if "date" in row else joined_time(row["time"], row.get("clock"))
            return dates.read(value, "time", as_written=as_written)
        except RowError:
            if is_blank(row.get("date")):
                raise
    return dates.read(joined_time(row.get("date"), row.get("clock")), "date", as_written=as_written)
