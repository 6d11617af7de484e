"""A daily series from a file."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from apps.core.clock import DAY
from apps.markets.files.dated import TIME_FIELDS, Dated, row_time
from apps.markets.files.origin import quote_of
from apps.tables.columns import Columns
from apps.tables.numbers import is_blank, is_number, read_count
from apps.tables.options import Spelling
from apps.tables.rows import BadRow, FileError, RowError, shown
from apps.tables.table import Table

_OTHER_NAMES = {
    "tx_count": "tx_cnt transactions n_transactions transaction_count txs",
    "fear_greed": "fng_value fear_and_greed fear_greed_index fng",
}


@dataclass
class IndicatorFile:
    rows: Dated[float]
    columns: dict[str, str]


def read_indicator(
    path: Path,
    *,
    name: str,
    symbol: str | None = None,
    coin_name: str = "",
    spelling: Spelling,
    limit: int | None = None,
    progress: Callable[[int], None] | None = None,
) -> IndicatorFile:
    table = _table(path, name, spelling)
    dates = table.dates(*TIME_FIELDS, zone=spelling.timezone, order=spelling.date_order)
    numbers = table.numbers("value", decimal=spelling.decimal)
    rows: Dated[float] = Dated()

    def parse(row: dict[str, Any]) -> tuple[int, float] | None:
        if symbol and row.get("symbol") and quote_of(row["symbol"], symbol, coin_name or symbol) is None:
            rows.pass_over(row["symbol"])
            return None
        start = int(row_time(row, dates).timestamp()) // DAY * DAY
        try:
            value = numbers.read(row.get("value"), "value")
        except FileError:
            if name != "tx_count":
                raise
            value = read_count(row["value"], "value")  # in a count, 1.234 is not ambiguous
        if value is None:
            raise RowError("value", "is missing")
        if value < 0 and name in _OTHER_NAMES:
            raise RowError("value", f"{shown(row['value'])} is negative")
        return start, value

    for line, (start, value) in islice(rows.read(table, parse, progress), limit):
        rows.keep(line, start, value)
    if not rows.values:
        rows.refuse_other_coin(symbol)
    if rows.conflicts > max(len(rows.values) / 2, 1):
        raise FileError("Most days have several values, and an indicator has one a day. Keep one series in the file.")
    return IndicatorFile(rows, table.found)


def _table(path: Path, name: str, spelling: Spelling) -> Table:
    """The values are in the column named like the indicator, or else in the only other column of numbers."""
    columns = Columns(
        fields={**TIME_FIELDS, "value": f"{name} {_OTHER_NAMES.get(name, '')} value y", "symbol": "asset symbol coin"},
        required=("date time clock",),
        headerless={2: ("date", "value")},
        whole_rows=True,
    )
    table = Table(path, columns, mapping=spelling.mapping, upload=spelling.upload)
    if "value" in table.found or not table.names:
        return table
    spare = [column for column in table.names[:100] if column and column not in table.found.values()]
    probes = {f"_{index}": column for index, column in enumerate(spare)}
    probing = replace(columns, fields={**columns.fields, **dict.fromkeys(probes, "")})
    probe = Table(path, probing, mapping={**spelling.mapping, **probes}, upload=spelling.upload)
    sample = [item[1] for item in islice(probe.rows(), 200) if not isinstance(item, BadRow)]
    numeric = []
    for key, column in probes.items():
        filled = [row[key] for row in sample if not is_blank(row.get(key))]
        if sum(map(is_number, filled)) * 2 > len(filled):
            numeric.append(column)
    if len(numeric) != 1:
        listed = ", ".join(map(shown, numeric or table.names[:30]))
        problem = "Several columns could hold the values" if numeric else "No column holds numbers. The columns are"
        raise FileError(f"{problem}: {listed}. Choose with --map value=COLUMN.")
    return Table(path, columns, mapping={**spelling.mapping, "value": numeric[0]}, upload=spelling.upload)
