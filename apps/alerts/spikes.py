"""Crossings of a threshold by sentiment, volume or a concept. Only new documents can make one."""

import math
from collections.abc import Iterator
from typing import Any

from apps.alerts.events import Event, Findings
from apps.alerts.measures import Reading
from apps.alerts.models import Kind, Rule
from apps.alerts.same_sources import FEWEST_SHARED
from apps.alerts.windows import RECENT, Window, Windows
from apps.core import clock

GRACE = clock.HOUR
"""How long after its end a bucket can still cross, since documents take a while to arrive."""
_COVERAGE_NOISE = 0.05


def look(rule: Rule, windows: Windows) -> Findings:
    state, options = {}, rule.options
    events: list[Event] = []
    for symbol, coin_id in windows.coins(options["coins"]).items():
        if window := windows.window(rule.kind, options["interval"], coin_id, options.get("concept")):
            watch = _Watch(rule, symbol, window)
            events += watch.events()
            state[symbol] = watch.state
    return state, events


class _Watch:
    """One rule's view of one coin.

    Its state has the window's `method`, what was `seen` of the buckets that can still cross, and while a crossing
    lasts, the newest bucket that has `crossed`: its start, side and coverage, and whether the crossing is `firm`,
    having been reported or having outlasted a bucket.
    """

    def __init__(self, rule: Rule, symbol: str, window: Window) -> None:
        self._rule, self._symbol, self._window = rule, symbol, window
        self._fewest = rule.options["min_volume"]
        self._last: dict[str, Any] = rule.state.get(symbol, {})
        self.state: dict[str, Any] = {"method": window.method, "seen": {}, "crossed": self._last.get("crossed")}

    def events(self) -> Iterator[Event]:
        window, now = self._window, clock.epoch(clock.now())
        for at in range(len(window.starts) - RECENT, len(window.starts)):
            start, crossed = window.starts[at], self.state["crossed"]
            can_cross = now < start + window.starts.step + GRACE
            value, volume = window.point(at)
            if can_cross and volume:
                seen = [None if math.isnan(value) else value, volume, window.old_documents(at)]
                self.state["seen"][str(start)] = seen
            if not (start >= crossed["start"] if crossed else can_cross):
                continue
            reading = window.read(at, value, volume, self._fewest)
            side = self._side(reading)
            goes_on = crossed and crossed["side"] == side
            if crossed and not goes_on and self._is_back(at):
                self.state["crossed"] = None
            if reading is None or side is None:
                continue
            firm = bool(crossed and (crossed["firm"] or start > crossed["start"]))
            if not goes_on and can_cross and not self._was_moved(at, side):
                if self._side(window.confirmation(at, self._fewest)) != side:
                    continue
                firm = True
                yield self._event(at, side, reading)
            coverage = float(window.coverage[at])
            self.state["crossed"] = {"start": start, "side": side, "coverage": coverage, "firm": firm}

    def _side(self, reading: Reading | None) -> str | None:
        """Which way the reading is past the rule's threshold, if it is."""
        options = self._rule.options
        if reading is None or abs(reading.zscore) < options["threshold"]:
            return None
        side = "above" if reading.zscore > 0 else "below"
        return side if options.get("direction", "above") in (side, "either") else None

    def _was_moved(self, at: int, side: str) -> bool:
        """Whether the rule is new, or rescoring or an import put the bucket past the threshold."""
        window = self._window
        if self._last.get("method") != window.method:
            return True
        value, volume, old_documents = self._last["seen"].get(str(window.starts[at]), (None, 0, 0))
        imported = value is not None and old_documents != window.old_documents(at)
        return imported and self._side(window.read(at, value, volume, self._fewest)) == side

    def _is_back(self, at: int) -> bool:
        """A calm bucket ends a crossing once closed, unless it may be calm only because a source is missing."""
        window, crossed = self._window, self.state["crossed"]
        if at == len(window.starts) - 1:
            # One that was never reported must not hide a real one later in the same bucket.
            return window.starts[at] == crossed["start"] and not crossed["firm"]
        settled = window.starts[at] - crossed["start"] >= FEWEST_SHARED[window.starts.step] * window.starts.step
        return bool(window.coverage[at] > max(0, crossed["coverage"] - _COVERAGE_NOISE) or settled)

    def _event(self, at: int, side: str, reading: Reading) -> Event:
        window, options, kind = self._window, self._rule.options, self._rule.kind
        (value, volume), start = window.point(at), window.starts[at]
        data = {
            "coin": self._symbol,
            **({"concept": options["concept"]} if kind == Kind.CONCEPT else {}),
            "interval": options["interval"],
            "start": clock.from_epoch(start),
            "end": clock.from_epoch(start + window.starts.step),
            "direction": side,
            "value": round(value, 6) if kind == Kind.SENTIMENT else int(value),
            "usual": round(reading.usual, 6),
            "zscore": round(reading.zscore, 3),
            "threshold": options["threshold"],
            "volume": int(volume),
        }
        what = f"talk of {options['concept']}" if kind == Kind.CONCEPT else kind
        summary = f"{self._symbol} {what} is {abs(reading.zscore):.1f} standard deviations {side} its usual level."
        return Event(f"{self._symbol} {what} {options['interval']} {start} {side}", summary, data)
