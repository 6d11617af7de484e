"""One rule's crossings of its threshold in a window.

While a crossing lasts, the rule keeps its newest bucket: that one's `start`, `side` and `coverage`, and whether the
crossing is `firm`, having been reported or having outlasted a bucket.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from apps.alerts.events import Event
from apps.alerts.models import Kind, Rule
from apps.alerts.same_sources import fewest_shared
from apps.alerts.windows import RECENT, Signal, Window
from apps.core import clock

NEWS, MOVED, UNCONFIRMED = range(3)
"""What took a bucket past the threshold: new documents, a change to history, or a change of sources."""
_COVERAGE_NOISE = 0.05

Crossing = dict[str, Any]


class Watch:
    def __init__(self, rule: Rule, signal: Signal, window: Window) -> None:
        self.signal, self.window, self.options = signal, window, rule.options
        self.readings = window.readings(signal)
        self.sides = self.side(
            np.where(self.readings.documents >= self.options["min_volume"], self.readings.zscore, np.nan)
        )

    def side(self, zscore: Any) -> Any:
        """1 or -1 where a z-score is past the threshold in a direction that the rule watches, and else 0."""
        threshold, direction = self.options["threshold"], self.options.get("direction", "above")
        return (zscore >= threshold) * int(direction != "below") - (zscore <= -threshold) * int(direction != "above")

    def look(
        self, rows: Mapping[str, int], before: Mapping[str, Crossing], cause: Callable[["Watch", int, int], int]
    ) -> tuple[dict[str, Crossing], list[Event]]:
        """The crossings that now last, and those to report. `rows` has the coins to look at, by symbol."""
        crossings = dict(before)
        events: list[Event] = []
        is_past = self.sides[:, self.window.first_crossable :].any(axis=1)
        for symbol, row in rows.items():
            if is_past[row] or symbol in crossings:
                events += self._follow(symbol, row, crossings, cause)
        return crossings, events

    def _follow(
        self, symbol: str, row: int, crossings: dict[str, Crossing], cause: Callable[["Watch", int, int], int]
    ) -> Iterator[Event]:
        for at, start in enumerate(self.window.starts):
            crossed, can_cross = crossings.get(symbol), at >= self.window.first_crossable
            if not (start >= crossed["start"] if crossed else can_cross):
                continue
            side = (None, "above", "below")[self.sides[row, at]]
            goes_on = crossed and crossed["side"] == side
            if crossed and not goes_on and self._is_back(crossed, at):
                del crossings[symbol]
            if side is None:
                continue
            firm = bool(crossed and (crossed["firm"] or start > crossed["start"]))
            found = MOVED if goes_on or not can_cross else cause(self, row, at)
            if found == NEWS:
                firm = True
                yield self._event(symbol, row, at, side)
            if found != UNCONFIRMED:
                crossings[symbol] = {"start": start, "side": side, "coverage": self.window.coverage(at), "firm": firm}

    def _is_back(self, crossed: Crossing, at: int) -> bool:
        """A calm bucket ends a crossing once closed, unless it may be calm only because a source is missing."""
        starts = self.window.starts
        if at == RECENT - 1:
            # One that was never reported must not hide a real one later in the same bucket.
            return starts[at] == crossed["start"] and not crossed["firm"]
        settled = starts[at] - crossed["start"] >= fewest_shared(starts.step) * starts.step
        return settled or self.window.coverage(at) > max(0, crossed["coverage"] - _COVERAGE_NOISE)

    def _event(self, symbol: str, row: int, at: int, side: str) -> Event:
        options, kind, starts = self.options, self.signal.kind, self.window.starts
        value, _, usual, _, zscore = (float(column[row, at]) for column in self.readings)
        subject = {name: options[name] for name in ("concept", "events") if name in options}
        data = {
            "coin": symbol,
            **subject,
            "interval": options["interval"],
            "start": clock.from_epoch(starts[at]),
            "end": clock.from_epoch(starts[at] + starts.step),
            "direction": side,
            "value": round(value, 6) if kind == Kind.SENTIMENT else int(value),
            "usual": round(usual, 6),
            "zscore": round(zscore, 3),
            "threshold": options["threshold"],
            "volume": self.window.volume(row, at),
        }
        what = f"talk of {options.get('concept') or ' or '.join(options['events'])}" if subject else kind
        summary = f"{symbol} {what} is {abs(zscore):.1f} standard deviations {side} its usual level."
        return Event(f"{symbol} {what[:120]} {options['interval']} {starts[at]} {side}", summary, data)
