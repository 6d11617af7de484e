"""Checking the rules for sentiment, volume, concepts and events, all at once, against what some batches changed."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from apps.alerts import windows
from apps.alerts.causes import Causes
from apps.alerts.crossings import MOVED, Watch
from apps.alerts.events import Check
from apps.alerts.models import Kind
from apps.alerts.windows import Signal, Window
from apps.concepts import versions
from apps.core import clock
from apps.markets.coins import MARKET, MARKET_ID, coin_ids
from apps.sentiment.models import Batch
from apps.sentiment.storage import batches, changes, revisions, sums

_MOST_REWRITES = 10
"""After an outage, earlier ones are taken together with the batches around them."""


class Step(NamedTuple):
    """The batches from just after one up to another: a single rewrite, or a run of live ones."""

    after: int
    batch: int
    kind: str


def check(checks: Sequence[Check], batch: int) -> None:
    """Step by step, so that a rescoring neither passes for news nor hides news that comes just before or after it."""
    checker, after = _Checker(), min(one.after for one in checks)
    # A concept's new version starts from how things stood before the batches to check.
    checker.look([one for one in checks if checker.has_new_version(one)], Step(after, after, Batch.Kind.RESCORING))
    for step in _steps(after, batch):
        checker.look([one for one in checks if one.after < step.batch], step)


def start(one: Check) -> None:
    """Note the crossings that are under way in its batch."""
    _Checker().look([one], Step(one.after, one.after, Batch.Kind.RESCORING))


def _steps(after: int, batch: int) -> Iterator[Step]:
    for rewrite, kind in batches.rewrites(after, batch, limit=_MOST_REWRITES):
        yield Step(after, rewrite - 1, Batch.Kind.LIVE)
        yield Step(rewrite - 1, rewrite, kind)
        after = rewrite
    if after < batch:
        yield Step(after, batch, Batch.Kind.LIVE)


class _Checker:
    def __init__(self) -> None:
        self._now = clock.epoch(clock.now())

    @cached_property
    def _coins(self) -> dict[str, int]:
        return coin_ids() | {MARKET: MARKET_ID}

    @cached_property
    def _concepts(self) -> dict[str, int]:
        return {slug: version.pk for slug, version in versions.served().items() if version.served_at}

    def has_new_version(self, one: Check) -> bool:
        return one.rule.kind == Kind.CONCEPT and one.state.get("version") != self._concepts.get(
            one.rule.options["concept"]
        )

    def _signal(self, one: Check) -> Signal | None:
        """None for a concept that is deleted or not yet built."""
        kind, options = one.rule.kind, one.rule.options
        if kind != Kind.CONCEPT:
            return Signal(kind, tuple(map(sums.event_family, options.get("events", ()))))
        version = one.state["version"] = self._concepts.get(options["concept"])
        return Signal(kind, (sums.concept_family(version),)) if version else None

    def look(self, checks: Sequence[Check], step: Step) -> None:
        signals = {one: signal for one in checks if (signal := self._signal(one))}
        changed = self._changed(step) if signals else {}
        for interval, length in clock.INTERVALS.items():
            if changed and (own := {one: s for one, s in signals.items() if one.rule.options["interval"] == interval}):
                self._look_at(own, changed, length, step)

    def _changed(self, step: Step) -> dict[str, int]:
        """The active coins whose buckets may have changed."""
        if step.kind != Batch.Kind.LIVE or not changes.reaches_back_to(step.after):
            return self._coins
        keys = np.concatenate(
            [np.zeros(0, np.int64), *(one.buckets for one in changes.between(step.after, step.batch))]
        )
        family, coin = sums.family_and_coin(revisions.series_of(keys))
        changed = set(coin[family == sums.SENTIMENT].tolist())
        return {symbol: pk for symbol, pk in self._coins.items() if pk in changed} if changed else {}

    def _look_at(self, signals: Mapping[Check, Signal], changed: dict[str, int], length: int, step: Step) -> None:
        watched = {symbol for one in signals for symbol in _watched(one, changed)}
        coins = {symbol: pk for symbol, pk in changed.items() if symbol in watched}
        fewest = min(one.rule.options["min_volume"] for one in signals)
        busy = (
            windows.busy_coins(list(coins.values()), windows.crossable(length, self._now), step.batch, fewest)
            if coins
            else ()
        )
        crossed = {symbol for one in signals for symbol in one.state.get("crossed", ())}
        if not (coins := {symbol: pk for symbol, pk in coins.items() if pk in busy or symbol in crossed}):
            return
        families = sorted({family for signal in signals.values() for family in signal.families})
        window = Window(list(coins.values()), families, length, step.batch, self._now)
        rows, causes = {symbol: row for row, symbol in enumerate(coins)}, Causes(window, step.after)
        can_be_news = step.kind in (Batch.Kind.LIVE, Batch.Kind.IMPORT)

        doubtful = []
        for one, signal in signals.items():
            with one.guarded():
                watch, own = Watch(one.rule, signal, window), {symbol: rows[symbol] for symbol in _watched(one, rows)}
                crossings, events = watch.look(
                    own, one.state.get("crossed", {}), causes.note if can_be_news else _moved
                )
                if events:
                    doubtful.append((one, watch, own))
                elif crossings != one.state.get("crossed", {}):
                    one.state["crossed"] = crossings
        for one, watch, own in doubtful:
            with one.guarded():
                one.state["crossed"], events = watch.look(own, one.state.get("crossed", {}), causes.find)
                one.events += events


def _watched(one: Check, coins: Mapping[str, int]) -> list[str]:
    """Those of these coins that a rule watches. MARKET must be named."""
    named = one.rule.options["coins"]
    return (
        [symbol for symbol in named if symbol in coins] if named else [symbol for symbol in coins if symbol != MARKET]
    )


def _moved(watch: Watch, row: int, at: int) -> int:
    return MOVED
