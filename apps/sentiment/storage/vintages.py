"""The sums of some series' buckets as a reader asked for them: as they stood in a batch, or as first vintages.

Here a *cell* is one bucket of one series, numbered series by series, and a *moment* is a time in epoch milliseconds.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from apps.sentiment.storage import batches, revisions, sums
from apps.sentiment.storage.sums import KIND_SLOTS, RAW, SLOT, WIDTH

Terms = Callable[[NDArray], NDArray]
"""Gives, for rows of sums, integers that can be added up over a trailing window."""


class Buckets(NamedTuple):
    """Arrays by series and bucket; zeros where there is nothing."""

    sums: NDArray
    backfilled: NDArray
    changed_at: NDArray
    edition: NDArray


class Windows(NamedTuple):
    """For each bucket that has any weight, by source kind: its sums, and the terms of the buckets before it."""

    where: tuple[NDArray, NDArray]
    own: NDArray
    trailing: NDArray


class _Grid:
    """The buckets asked for, and the `trailing` before them."""

    def __init__(self, series: Sequence[int], starts: range, trailing: int) -> None:
        self.series, self.trailing = np.array(series, np.int64), trailing
        self.longer = range(starts.start - trailing * starts.step, starts.stop, starts.step)
        self.shape = len(series), len(starts)
        self.size = len(series) * len(self.longer)

    def cells(self, buckets: NDArray) -> NDArray:
        order = np.argsort(self.series)
        row = order[np.searchsorted(self.series, revisions.series_of(buckets), sorter=order)]
        return row * len(self.longer) + (revisions.start_of(buckets) - self.longer.start) // self.longer.step

    def ends(self, cells: NDArray) -> NDArray:
        return (self.longer.start + (cells % len(self.longer) + 1) * self.longer.step) * 1000

    def asked(self, cells: NDArray) -> NDArray:
        return cells % len(self.longer) >= self.trailing

    def where(self, cells: NDArray) -> tuple[NDArray, NDArray]:
        row, place = np.divmod(cells, len(self.longer))
        return row, place - self.trailing

    def spread(self, cells: NDArray, values: NDArray) -> NDArray:
        """An array by series and bucket. Where a cell is repeated, its last value holds."""
        asked = self.asked(cells)
        table = np.zeros((*self.shape, *values.shape[1:]), values.dtype)
        table[self.where(cells[asked])] = values[asked]
        return table

    def totals(self, cells: NDArray, rows: NDArray) -> NDArray:
        """The rows, which are in order of cell, added up by series and bucket."""
        cells, rows = cells[self.asked(cells)], rows[self.asked(cells)]
        first = np.flatnonzero(np.diff(cells, prepend=-1))
        table = self.spread(cells[first], sums.add_runs(rows, first))
        table[..., SLOT] = 0
        return table

    def windows(self, cells: NDArray, rows: NDArray, terms: Terms) -> Windows:
        """From rows of one cell and kind each."""
        kinds, kind = np.unique(rows[:, SLOT], return_inverse=True)
        own = self.asked(cells) & (rows[:, sums.WEIGHT] > 0)
        filled, which = np.unique(cells[own], return_inverse=True)
        by_kind = np.zeros((len(filled), len(kinds), WIDTH), np.int64)
        by_kind[which, kind[own]] = rows[own]
        asked = filled[:, None] + np.arange(len(kinds)) * self.size
        return Windows(self.where(filled), by_kind, self.add_up(kind * self.size + cells, terms(rows), asked))

    def add_up(self, keys: NDArray, values: NDArray, asked: NDArray) -> NDArray:
        """For each key asked, the total of the values whose keys are among the `trailing` below it."""
        order = np.argsort(keys, kind="stable")
        running = np.zeros((len(keys) + 1, values.shape[1]), np.int64)
        np.cumsum(values[order], axis=0, out=running[1:])
        low, high = (np.searchsorted(keys[order], edge) for edge in (asked - self.trailing, asked))
        return running[high] - running[low]


def _by_kind(cells: NDArray, rows: NDArray) -> tuple[NDArray, NDArray]:
    """With the layers added up. SLOT is then the kind."""
    rows[:, SLOT] %= KIND_SLOTS
    return sums.total(cells, rows)


class Latest:
    """Buckets as they stood in one batch."""

    def __init__(self, series: Sequence[int], starts: range, batch: int, kinds: int, trailing: int = 0) -> None:
        grid = self._grid = _Grid(series, starts, trailing)
        held = revisions.read(series, grid.longer, batch, WIDTH)
        cells = grid.cells(held.bucket)
        asked = sums.of_kinds(held.rows[:, SLOT] % KIND_SLOTS, kinds)
        rows, row_cells = held.rows[asked], cells[held.owner[asked]]
        live = row_cells[(rows[:, SLOT] // KIND_SLOTS == sums.LIVE) & (rows[:, RAW] > 0)]
        self._cells, self._rows = _by_kind(row_cells, rows)

        # A long bucket last changed when the last of its parts did.
        order = np.flatnonzero(grid.asked(cells))
        order = order[np.argsort(held.batch[order], kind="stable")]
        times, editions = batches.times_and_editions(held.batch[order])
        self.buckets = Buckets(
            grid.totals(self._cells, self._rows),
            ~grid.spread(live, np.ones(len(live), bool)),
            grid.spread(cells[order], times),
            grid.spread(cells[order], editions),
        )

    def column(self, column: int) -> NDArray:
        """One of the sums, by series and bucket, the trailing ones included."""
        return (
            np.bincount(self._cells, self._rows[:, column], self._grid.size).reshape(-1, len(self._grid.longer)) * 1.0
        )

    def windows(self, terms: Terms) -> Windows:
        return self._grid.windows(self._cells, self._rows, terms)


class History:
    """Every change to some buckets up to a batch, as it would have been without what was withdrawn by then."""

    def __init__(self, series: Sequence[int], starts: range, batch: int, kinds: int, trailing: int = 0) -> None:
        grid = self._grid = _Grid(series, starts, trailing)
        held = revisions.history(series, grid.longer, batch, WIDTH)
        fixes = revisions.corrections(series, grid.longer, batch, WIDTH)
        since, slot = np.divmod(fixes.rows[:, SLOT], sums.SLOTS)
        # A revision adds its rows when it appears, and takes them away when its bucket's next one does.
        replaced = np.r_[held.bucket[1:] == held.bucket[:-1], False][held.owner]
        rows = np.concatenate([held.rows, -held.rows[replaced], fixes.rows])
        rows[:, SLOT] = np.r_[held.rows[:, SLOT], held.rows[replaced, SLOT], slot]
        revision = np.r_[held.owner, held.owner[replaced] + 1, len(held.bucket) + np.arange(len(slot))]

        times, editions = batches.times_and_editions(np.r_[held.batch, since])
        self._times, rank = np.unique(np.r_[times, 0], return_inverse=True)
        self._editions = np.zeros(len(self._times), np.int64)
        in_order = np.argsort(np.r_[held.batch, since])
        self._editions[rank[in_order]] = editions[in_order]
        # A *step* is a cell and the rank of a moment at which it changed.
        steps = grid.cells(np.r_[held.bucket, fixes.bucket[fixes.owner]]) * len(self._times) + rank[:-1]
        changed, rows = sums.total(steps[revision], rows)
        self._steps = np.union1d(changed, steps[: len(held.bucket)][~np.isin(held.bucket, fixes.bucket)])
        asked = sums.of_kinds(rows[:, SLOT] % KIND_SLOTS, kinds)
        self._row_steps, self._rows = changed[asked], rows[asked]
        self._cells, self._layer = self._row_steps // len(self._times), self._rows[:, SLOT] // KIND_SLOTS

    def _running(self, values: NDArray, steps: NDArray) -> NDArray:
        """For each step, the total of its cell's values up to it."""
        running, first = np.r_[0, np.cumsum(values)], steps - steps % len(self._times)
        return (
            running[np.searchsorted(self._row_steps, steps, "right")] - running[np.searchsorted(self._row_steps, first)]
        )

    def coin_volumes(self, buckets: NDArray, moments: NDArray, backfilled: NDArray) -> NDArray:
        """All coins' volume in these buckets of the first series, which is a market's, each at its own moment.

        Beside a backfilled bucket, backfill counts as in its own first vintage.
        """
        cells, count = buckets + self._grid.trailing, len(self._times)
        then = cells * count + np.searchsorted(self._times, moments, "right") - 1
        volume = self._rows[:, sums.COIN_VOLUME]
        live = self._running(volume * (self._layer == sums.LIVE), then)
        backfill = self._running(volume * (self._layer == sums.BACKFILL), cells * count + count - 1)
        return np.where(backfilled, live + backfill, self._running(volume, then))

    def totals_at(self, moments: NDArray, backfill_only: NDArray) -> NDArray:
        """Each cell's sums at its own moment, or its backfill as first scored. All arrays are by series and bucket."""
        where, time = self._grid.where(self._cells), self._times[self._row_steps % len(self._times)]
        counts = np.where(backfill_only[where], self._layer == sums.BACKFILL, time <= moments[where])
        return self._grid.totals(self._cells[counts], self._rows[counts])

    def first_vintages(self) -> "FirstVintages":
        grid, rows = self._grid, self._rows
        cell, rank = np.divmod(self._steps, len(self._times))
        time, end = self._times[rank], grid.ends(cell)
        replaced_while_open = np.r_[(cell[1:] == cell[:-1]) & (time[1:] <= end[1:]), False][: len(cell)]
        eligible = np.flatnonzero((self._running(rows[:, RAW], self._steps) > 0) & ~replaced_while_open)
        cells, first = np.unique(cell[eligible], return_index=True)
        chosen = self._steps[eligible[first]]
        live = self._running(rows[:, RAW] * (self._layer == sums.LIVE), chosen) > 0

        # History that came late has no first moment: it is all the backfill so far, as first scored.
        is_backfill, last = self._layer == sums.BACKFILL, (cells + 1) * len(self._times) - 1
        late = ~live & (self._running(rows[:, RAW] * is_backfill, last) > 0)
        arrivals = self._row_steps[is_backfill]
        chosen[late] = arrivals[np.searchsorted(arrivals, last[late], "right") - 1]

        row_cell = np.searchsorted(cells, self._cells)
        is_listed = np.r_[cells, -1][row_cell] == self._cells
        counts = is_listed & (self._row_steps <= np.r_[chosen, -1][row_cell])
        counts &= is_backfill | ~np.r_[late, False][row_cell]
        kept = _by_kind(self._cells[counts], rows[counts])
        chosen %= len(self._times)
        buckets = Buckets(
            grid.totals(*kept),
            ~grid.spread(cells, live),
            grid.spread(cells, self._times[chosen]),
            grid.spread(cells, self._editions[chosen]),
        )
        return FirstVintages(self, buckets, kept, found_by_rescoring=grid.spread(cells, ~live & ~late))

    def windows(self, kept: tuple[NDArray, NDArray], terms: Terms, moments: NDArray) -> Windows:
        """A bucket with a moment gets the buckets before it as they stood then, and any other their first vintages."""
        grid, count = self._grid, len(self._times)
        # A kind that the first vintages lack may have been there at some moment, so each gets an empty row.
        kinds = np.unique(self._rows[:, SLOT] % KIND_SLOTS)
        empty = np.zeros((len(kinds), WIDTH), np.int64)
        empty[:, SLOT] = kinds
        windows = grid.windows(np.r_[kept[0], np.zeros_like(kinds)], np.r_[kept[1], empty], terms)
        live = np.flatnonzero(moments[windows.where])
        if not len(live):
            return windows
        moment = moments[windows.where][live]
        cells = windows.where[0][live] * len(grid.longer) + windows.where[1][live] + grid.trailing
        asked = cells[:, None] + np.arange(len(kinds)) * grid.size

        # What each change of a cell and kind did to its terms.
        rows = self._rows.copy()
        kind, rows[:, SLOT] = np.searchsorted(kinds, rows[:, SLOT] % KIND_SLOTS), 0
        steps, rows = sums.total(kind * grid.size * count + self._row_steps, rows)
        keys, time = steps // count, self._times[steps % count]
        running = np.cumsum(rows, axis=0)
        after = running - (running - rows)[np.searchsorted(keys, keys)]
        change = terms(after) - terms(after - rows)

        # Most were made before any later bucket had closed, and so count for all of those alike.
        early = time <= grid.ends(keys % grid.size) + grid.longer.step * 1000
        totals = grid.add_up(keys[early], change[early], asked)
        rest = ~early & (time <= moment.max())
        keys, time, change = keys[rest], time[rest], change[rest]
        low, high = (np.searchsorted(keys, edge) for edge in (asked - grid.trailing, asked))
        for bucket, one in np.argwhere(high > low).tolist():
            window = slice(low[bucket, one], high[bucket, one])
            totals[bucket, one] += change[window][time[window] <= moment[bucket]].sum(axis=0)
        windows.trailing[live] = totals
        return windows


class FirstVintages(NamedTuple):
    history: History
    buckets: Buckets
    kept: tuple[NDArray, NDArray]
    found_by_rescoring: NDArray
    """Buckets of backfill that were empty as first scored."""
