"""An indicator's series from a file."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any

from apps.core.clock import DAY, HOUR
from apps.markets.files.dated import COIN_COLUMNS, SAMPLE, TIME_FIELDS, Dated, row_time
from apps.markets.files.labels import Labels
from apps.markets.files.spacing import MINUTE, gaps_between, spoken
from apps.markets.indicators import PERIODS, WEEK
from apps.tables.columns import Columns, plain
from apps.tables.numbers import is_number, read_count
from apps.tables.options import Spelling
from apps.tables.rows import FileError, RowError, shown
from apps.tables.table import Table

_OTHER_NAMES = {
    "tx_count": "tx_cnt transactions n_transactions transaction_count txs",
    "fear_greed": "fng_value fear_and_greed fear_greed_index fng",
    "dvol": "close",
}
_FUNDING = "funding_rate last_funding_rate"
_BELOW = re.compile(r"< ?([0-9.]+)")
_EARLIEST_MIDNIGHT = 10 * HOUR  # UTC, where clocks are 14 hours ahead


@dataclass
class IndicatorFile:
    rows: Dated[float]
    columns: dict[str, str]
    period: int
    lag: int
    """Seconds by which the file's days end after the UTC days of the same date."""


def _holds_numbers(name: str, values: Sequence[Any]) -> int:
    # A column without a name is pandas' count of rows.
    return int(bool(name) and sum(is_number(str(value).lstrip("<")) for value in values) * 2 > len(values))


def read_indicator(
    path: Path,
    *,
    name: str,
    labels: Labels | None = None,
    spelling: Spelling,
    period: int | None = None,
    limit: int | None = None,
    progress: Callable[[int], None] | None = None,
) -> IndicatorFile:
    """The values are in the column named like the indicator, or else in the only other column of numbers."""
    names = f"{name} {_OTHER_NAMES.get(name, '')} {_FUNDING if 'funding' in name else ''} value y"
    columns = Columns(
        fields={**TIME_FIELDS, "end": "funding_time calc_time", "value": names, "symbol": COIN_COLUMNS},
        required=("date time clock end", "value"),
        headerless={2: ("date", "value"), 5: ("date", "open", "high", "low", "close")},
        whole_rows=True,
        times=(*TIME_FIELDS, "end"),
        known_by={"value": _holds_numbers} | ({"symbol": labels.holds_coins} if labels else {}),
        measure="value",
    )
    table = spelling.table(path, columns)
    dates = table.dates(*TIME_FIELDS, "end", zone=spelling.timezone, order=spelling.date_order)
    numbers = table.numbers("value", decimal=spelling.decimal)
    rows: Dated[float] = Dated(notes=list(table.remarks))
    by_end = "end" in table.found and ("end" in spelling.mapping or table.found.keys().isdisjoint(TIME_FIELDS))

    is_funding = "funding" in plain(f"{name} {table.found.get('value')} {path.name}")
    if labels and "symbol" not in table.found and "symbol" not in spelling.mapping:
        _refuse_other_coin(table, labels)

    def parse(row: dict[str, Any]) -> tuple[datetime, float] | None:
        if labels and row.get("symbol") and labels.quote_in(row["symbol"]) is None:
            rows.pass_over(row["symbol"])
            return None
        moment = dates.read(row.get("end"), "end", as_written=True) if by_end else row_time(row, dates, as_written=True)
        cell = row.get("value")
        below = _BELOW.fullmatch(cell) if type(cell) is str and "<" in cell else None  # Google Trends writes <1
        try:
            value = numbers.read(below[1] if below else cell, "value")
        except FileError:
            if name != "tx_count":
                raise
            value = read_count(cell, "value")  # in a count, 1.234 is not ambiguous
        if value is None:
            raise RowError("value", "is missing")
        if value < 0 and name in _OTHER_NAMES:
            raise RowError("value", f"{shown(cell)} is negative")
        if is_funding and type(cell) is str and "%" in cell:  # as on an exchange's page; its API gives fractions
            value /= 100
        return moment, value / 2 if below else value

    parsed = islice(rows.read(table, parse, progress), limit)
    sample = list(islice(parsed, SAMPLE))
    if not sample and labels:
        rows.refuse_other_coin(labels.symbol)
    moments = [moment for _, (moment, _) in sample]
    period = period or _period(moments, table)
    # A funding rate is stamped when it is paid, for the period before.
    at_end = by_end or (period < DAY and is_funding)
    if period >= DAY and not spelling.timezone and not at_end and not dates.met_local_time:
        _refuse_unknown_zone(moments)
    lag = 0
    for line, (moment, value) in chain(sample, parsed):
        time = int(moment.timestamp())
        # A day goes by its date, wherever it was; but one that starts at 00:00 UTC is only shown in local time.
        if period >= DAY and time % DAY and (offset := moment.utcoffset()):
            time, lag = time + int(offset.total_seconds()), max(lag, -int(offset.total_seconds()))
        rows.keep(line, _start(time, period, at_end), value)
    rows.refuse_several_series()
    rows.problems.sort()
    return IndicatorFile(rows, table.found, period, lag)


def _refuse_other_coin(table: Table, labels: Labels) -> None:
    for name in (table.found.get("value", ""), table.path.name):
        if (coin := labels.in_name(name).coin) == labels.symbol:
            return
        if coin:
            raise FileError(
                f"The name {shown(name)} shows {coin}, not {labels.symbol}. To read it regardless, add --map symbol="
            )


def _start(time: int, period: int, at_end: bool) -> int:
    if period >= DAY:
        return (time - 1) // DAY * DAY + DAY - period if at_end else time // DAY * DAY
    if at_end:  # an exchange's stamp may be a moment late
        return -((MINUTE - time) // HOUR) * HOUR - period
    return (time - period + HOUR if time % HOUR == HOUR - 1 else time) // HOUR * HOUR


def _period(moments: Sequence[datetime], table: Table) -> int:
    if plain(table.found.get("date", "")) == "week":
        return WEEK
    gaps = gaps_between(round(moment.timestamp() / MINUTE) * MINUTE for moment in moments)
    if not gaps:
        return DAY
    usual = min(gaps, key=lambda gap: (-gaps[gap], gap))
    # Snapshots are taken a little early or late, and clocks change by an hour.
    for period in PERIODS.values():
        if abs(usual - period) <= min(period / 4, 6 * HOUR) and (period < WEEK or min(gaps) > 3 * DAY):
            return period
    if DAY < usual < 28 * DAY and (min(gaps) <= DAY + HOUR or gaps[usual] < 3):
        return DAY  # days, of which many are missing
    advice = " If each of them covers one day all the same, add --interval 1d." if usual > DAY else ""
    raise FileError(
        f"The rows are {spoken(usual)} apart, and an indicator's are 1, 4 or 8 hours, a day or a week apart.{advice}"
    )


def _refuse_unknown_zone(moments: Sequence[datetime]) -> None:
    """A day that starts at 23:00 UTC is the next one somewhere. Dated a day early, it would leak into forecasts."""
    times = {moment.hour * HOUR + moment.minute * MINUTE + moment.second for moment in moments}
    in_utc = not any(moment.utcoffset() for moment in moments)
    on_late_hours = len(times) <= 2 and all(at >= _EARLIEST_MIDNIGHT and not at % HOUR for at in times)
    if len(moments) > 1 and in_utc and on_late_hours:
        hour = moments[0].hour
        raise FileError(
            f"The days are stamped {hour}:00 UTC. If that is midnight where they were counted, add "
            f"--timezone +{24 - hour:02}:00. If each belongs to its UTC day, add --timezone UTC."
        )
