"""The recent buckets that spike rules watch, each with those before it. They are read once for all rules and coins."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from apps.alerts import measures
from apps.alerts.models import Kind
from apps.core import clock
from apps.sentiment.reading import zscore
from apps.sentiment.reading.series import kind_mask
from apps.sentiment.storage import coverage, sums, vintages
from apps.sentiment.storage.mentions import SCORE_UNIT

RECENT = 48
"""Buckets looked back over for the end of a crossing."""
GRACE = clock.HOUR
"""How long after its end a bucket can still cross, since documents take a while to arrive."""
_ALL_KINDS = kind_mask(None)


class Signal(NamedTuple):
    """What a rule watches. A concept or some types of event are the documents in their `families`."""

    kind: str
    families: tuple[int, ...] = ()


class Readings(NamedTuple):
    """By coin and recent bucket."""

    value: NDArray
    documents: NDArray
    """What a rule's `min_volume` applies to."""
    usual: NDArray
    spread: NDArray
    zscore: NDArray


def crossable(step: int, now: int) -> range:
    """Starts of the buckets that can still cross. The last is the open one."""
    return range(clock.bucket_start(now - GRACE, step), now + 1, step)


def busy_coins(coins: Sequence[int], starts: range, batch: int, fewest: int) -> set[int]:
    """Those with at least so many documents in one of these buckets."""
    volume = vintages.Latest(coins, starts, batch, _ALL_KINDS).column(sums.VOLUME)
    return {coin for coin, most in zip(coins, volume.max(axis=1).tolist(), strict=True) if most >= fewest}


class Window:
    """Some coins' buckets in one batch, up to the open one. `row` is a place in `coins`, and `at` one in `starts`."""

    def __init__(self, coins: Sequence[int], families: Sequence[int], step: int, batch: int, now: int) -> None:
        self.coins, self.batch, self._families, self._now = coins, batch, families, now
        self.starts = range(clock.bucket_start(now, step) - (RECENT - 1) * step, now + 1, step)
        self.trailing = zscore.trailing(step)
        self.longer = range(self.starts.start - self.trailing * step, now + 1, step)
        self.first_crossable = RECENT - len(crossable(step, now))
        self._sentiment = vintages.Latest(coins, self.starts, batch, _ALL_KINDS, self.trailing)
        self.volumes = self._sentiment.column(sums.VOLUME)
        """By coin and bucket of `longer`."""
        self._readings: dict[Signal, Readings] = {}

    def in_batch(self, batch: int) -> "Window":
        return Window(self.coins, self._families, self.starts.step, batch, self._now)

    def volume(self, row: int, at: int) -> int:
        return int(self.volumes[row, self.trailing + at])

    def old_documents(self, row: int, at: int) -> int:
        """How many the bucket is compared with that are over a day older than it."""
        return int(self.volumes[row, at : self.trailing + at - clock.DAY // self.starts.step].sum())

    def digest(self, row: int, buckets: int) -> int:
        """Changes when a coin's first so many buckets do."""
        return xxh3_64_intdigest(self.volumes[row, :buckets].tobytes() + self._scores[row, :buckets].tobytes())

    def coverage(self, at: int) -> float:
        return float(self._coverage[self.trailing + at])

    def readings(self, signal: Signal) -> Readings:
        if signal not in self._readings:
            self._readings[signal] = self._read(signal)
        return self._readings[signal]

    def _read(self, signal: Signal) -> Readings:
        recent = np.s_[:, self.trailing :]
        volume = self.volumes[recent]
        if signal.kind == Kind.SENTIMENT:
            total, windows = self._sentiment.buckets.sums, self._sentiment.windows(zscore.terms)
            compared = np.full((len(zscore.Comparison._fields), *volume.shape), np.nan)
            compared[:, *windows.where] = zscore.compare(windows.own, windows.trailing)
            return Readings(
                total[..., sums.SCORE] / np.maximum(total[..., sums.WEIGHT], 1) / SCORE_UNIT, volume, *compared
            )
        if signal.kind == Kind.VOLUME:
            is_known = (self._coverage > 0) | (self._sentiment.column(sums.RAW) > 0)
            return Readings(volume, volume, *measures.volume(np.where(is_known, self.volumes, np.nan), self.trailing))
        counts = self._subsets.column(sums.POSITIVE if signal.kind == Kind.CONCEPT else sums.VOLUME)
        counts = counts.reshape(len(self._families), *self.volumes.shape)[np.isin(self._families, signal.families)].sum(
            0
        )
        return Readings(counts[recent], counts[recent], *measures.share(counts, self.volumes, self.trailing))

    @cached_property
    def _scores(self) -> NDArray:
        return self._sentiment.column(sums.SCORE)

    @cached_property
    def _coverage(self) -> NDArray:
        return coverage.shares(self.longer, self.batch, _ALL_KINDS).share

    @cached_property
    def _subsets(self) -> vintages.Latest:
        series = [sums.series_id(family, coin) for family in self._families for coin in self.coins]
        return vintages.Latest(series, self.starts, self.batch, _ALL_KINDS, self.trailing)
