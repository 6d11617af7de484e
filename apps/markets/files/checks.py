"""Whether a file's prices can be what they are said to be."""

import math
from bisect import bisect
from collections.abc import Mapping, Sequence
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
    rows: list[tuple] = [bar[1:5] for bar in sorted(bars, key=lambda bar: bar.start) if None not in bar[1:5]]
    fitting = [order for order in permutations(range(4)) if rows and _share_held(rows, order) > 0.9]
    if not fitting:
        return FileError(f"{refusal} Name or number them with --map, as FIELD=COLUMN for each of {', '.join(PRICES)}.")
    # The close is the one that the next row opens at. Failing that, it comes after the open.
    order = min(fitting, key=lambda order: sum(abs(a[order[3]] - b[order[0]]) for a, b in pairwise(rows)))
    columns = [table.found[PRICES[index]] for index in order]
    if not table.has_header:
        columns = [str(table.names.index(column) + 1) for column in columns]
    advice = " ".join(f"--map {quoted(f'{field}={column}')}" for field, column in zip(PRICES, columns, strict=True))
    return FileError(f"{refusal} They fit with {advice}.")


def _share_held(rows: Sequence[tuple], order: Sequence[int]) -> float:
    return sum(row[order[1]] == max(row) and row[order[2]] == min(row) for row in rows) / len(rows)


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
