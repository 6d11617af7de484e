"""How long a file's rows are, and summing the finer ones into hours or days."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from apps.core.clock import DAY, HOUR, from_epoch
from apps.markets.candles import Bar, sum_of
from apps.tables.rows import FileError

MINUTE = 60
_STEPS = (DAY, *(hours * HOUR for hours in (12, 8, 6, 4, 3, 2, 1)), *(n * MINUTE for n in (30, 20, 15, 10, 5, 3, 2, 1)))
_DAY_END = 10 * MINUTE  # Google stamps a day's close 23:58


def is_on_grid(moment: int, step: int) -> bool:
    """A candle is stamped at its start or at its end."""
    return -moment % step <= (_DAY_END if step == DAY else 1)


def gaps_between(moments: Iterable[int]) -> Counter[int]:
    return Counter(later - earlier for earlier, later in pairwise(sorted(set(moments))))


def spoken(seconds: int) -> str:
    size, unit = next(
        one for one in ((DAY, "day"), (HOUR, "hour"), (MINUTE, "minute"), (1, "second")) if seconds >= one[0]
    )
    return f"{seconds / size:g} {unit}{'s' * (seconds != size)}"


def find_step(moments: list[int], *, at_most: int | None, zone_matters: bool, zone: str | None) -> int:
    """The seconds that each row covers. `at_most` is what the user says, which finer rows overrule."""
    distinct, gaps = sorted(set(moments)), gaps_between(moments)

    def fits(step: int) -> bool:
        # A few stray rows are reported as bad. But many hours with gaps would pass for two hours each.
        share = 0.6 if step in (DAY, HOUR) else 0.95
        return sum(is_on_grid(moment, step) for moment in distinct) > share * len(distinct)

    for step in _STEPS:
        if step <= (at_most or DAY) and gaps[step] and fits(step):
            return step
    for step in [at_most] if at_most else [DAY, HOUR] if len(distinct) < 4 else []:
        if fits(step) and (step == DAY or not gaps[DAY] or at_most):
            return step
    if not gaps:
        return at_most or DAY
    [(gap, _)] = gaps.most_common(1)
    if gap == DAY:
        raise FileError(_days_elsewhere(distinct[0], zone_matters, zone))
    refusal = f"The rows are {spoken(gap)} apart"
    for step, name, whole in ((DAY, "1d", "day"), (HOUR, "1h", "hour")):
        if fits(step):
            raise FileError(f"{refusal}. If each of them covers one {whole} all the same, add --interval {name}.")
    raise FileError(
        f"{refusal}, the first at {from_epoch(distinct[0]):%H:%M:%S} UTC, so they make up no hours or days. "
        "Export candles, or one price a day at 00:00 UTC."
    )


def _days_elsewhere(first: int, zone_matters: bool, zone: str | None) -> str:
    refusal = f"The rows are days that start at {from_epoch(first):%H:%M} UTC, and days here start at 00:00 UTC."
    if not zone_matters:
        return f"{refusal} Export UTC days, or hours."
    if zone:
        return f"{refusal} If the file's dates are UTC days, leave the time zone out."
    minutes = (first % DAY + 10 * HOUR) % DAY // MINUTE - 600
    offset = f"{'-+'[minutes >= 0]}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"
    return f"{refusal} If they are UTC days written in local time, add --timezone UTC{offset}."


class Sums:
    """Candles of `step` seconds, in any order, summed into hours; or into days, if they are longer than an hour."""

    def __init__(self, step: int) -> None:
        self.step, self.interval = step, HOUR if step < HOUR else DAY
        self.bars: dict[int, Bar] = {}
        self._parts: dict[int, int] = {}  # a bit for each part that a sum holds

    def add(self, bar: Bar) -> bool:
        """False if it has had one of that start."""
        start = bar.start - bar.start % self.interval
        bit, parts = 1 << (bar.start - start) // self.step, self._parts.get(start, 0)
        if parts & bit:
            return False
        self._parts[start] = parts | bit
        own = bar[1:]
        if parts:
            held = self.bars[start][1:]
            is_first, is_last = not parts & (bit - 1), bit > parts
            own = sum_of([own, held] if is_first else [held, own])
            own = own if is_first or is_last else (*own[:3], held[3], own[4])
        self.bars[start] = Bar(start, *own)
        return True

    def drop_unfinished(self) -> int:
        """Leave out a sum within which the file starts or ends, and return how many rows those had.

        Between them, a missing part is a time without trades.
        """
        rows, last_bit = 0, 1 << self.interval // self.step - 1
        for start, bit in ((min(self.bars), 1), (max(self.bars), last_bit)) if self.bars else ():
            if start in self.bars and not self._parts[start] & bit:
                del self.bars[start]
                rows += self._parts[start].bit_count()
        return rows
