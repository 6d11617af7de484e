"""Whether a file's prices can be what they are said to be."""

import math
from bisect import bisect
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise, permutations
from statistics import median

from apps.core.clock import DAY, from_epoch
from apps.markets.candles import Bar
from apps.tables.rows import FileError, quoted
from apps.tables.table import Table

PRICES = ("open", "high", "low", "close")
FAR = 2.0
"""The ratio between two files' prices for one day past which they are not of one coin and currency."""
_DRIFT = 0.15  # times the root of the days between two prices: three times a volatile coin's usual move, in logarithms


def wrong_order(table: Table, bars: Sequence[Bar]) -> FileError:
    """For a file in most of whose rows the high and the low do not hold the open and the close."""
    refusal = "In most rows the high and low do not enclose the other prices, so the columns are in another order."
    names, rows = _candidates(table, bars)
    fitting = [order for order in permutations(range(len(names)), 4) if rows and _share_held(rows, order) > 0.9]
    if not fitting:
        return FileError(f"{refusal} Name or number them with --map, as FIELD=COLUMN for each of {', '.join(PRICES)}.")
    used = [names[index] for index in min(fitting, key=lambda order: _misfit(rows, order))]
    columns = used if table.has_header else [str(table.names.index(name) + 1) for name in used]
    advice = " ".join(f"--map {quoted(f'{field}={column}')}" for field, column in zip(PRICES, columns, strict=True))
    if any(name not in map(table.found.get, PRICES) for name in used):  # so the volume is anyone's guess
        advice = f"--map volume= {advice}"
    return FileError(f"{refusal} They fit with {advice}.")


def _candidates(table: Table, bars: Sequence[Bar]) -> tuple[list[str], list[tuple]]:
    """The columns that may hold the four prices, and their first rows by time. Without a header, others may too."""
    if not table.has_header:
        first = min((table.names.index(table.found[name]) for name in PRICES if name in table.found), default=0)
        with suppress(ValueError, TypeError):
            rows: list[tuple] = [tuple(map(float, cells[first : first + 5])) for cells in table.sample]
            if len({*map(len, rows)}) == 1:
                return table.names[first : first + 5], rows[:: 1 if bars[0].start < bars[-1].start else -1]
    rows = [bar[1:5] for bar in sorted(bars, key=lambda bar: bar.start) if None not in bar[1:5]]
    return [table.found.get(name, "") for name in PRICES], rows


def _share_held(rows: Sequence[tuple], order: Sequence[int]) -> float:
    prices = ([row[index] for index in order] for row in rows)
    return sum(one[1] == max(one) and one[2] == min(one) > 0 for one in prices) / len(rows)


def _misfit(rows: Sequence[tuple], order: Sequence[int]) -> tuple[bool, float]:
    """A volume lies far from prices. The close is the one that the next row opens at, or else comes after the open."""
    is_wide = median(row[order[1]] / (row[order[2]] or 1) for row in rows) > FAR
    return is_wide, sum(abs(a[order[3]] - b[order[0]]) for a, b in pairwise(rows))


def refuse_far_prices(symbol: str, bars: Mapping[int, Bar], stored: Mapping[int, float]) -> None:
    """Compare the file with the stored closes of the same days or, if there are none, of the nearest."""
    ours = {start // DAY: bars[start].close for start in sorted(bars)}
    theirs = {start // DAY: close for start, close in stored.items()}
    if not (ours and theirs):
        return
    days = sorted(theirs)
    nearest = {
        day: min(days[max((at := bisect(days, day)) - 1, 0) : at + 1], key=lambda near: abs(near - day)) for day in ours
    }
    apart = min(abs(day - near) for day, near in nearest.items())
    pairs = [(day, near) for day, near in nearest.items() if abs(day - near) == apart]
    distances = [abs(math.log(ours[day]) - math.log(theirs[near])) for day, near in pairs if theirs[near] > 0]
    if distances and median(distances) > math.log(FAR) + _DRIFT * math.sqrt(apart) + 1e-9:
        day, near = pairs[distances.index(sorted(distances)[len(distances) // 2])]
        raise FileError(
            f"These prices are far from {symbol}'s: the file has {ours[day]:,.8g} on {from_epoch(day * DAY):%Y-%m-%d}, "
            f"and {theirs[near]:,.8g} is stored for {from_epoch(near * DAY):%Y-%m-%d}. "
            "Check the coin and the currency. If the file is right, add --force."
        )
