"""The recent buckets that spike rules watch, each with its 30 days before. They are read once for all rules."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from apps.alerts import measures, same_sources
from apps.alerts.measures import Measure, Reading
from apps.alerts.models import Kind
from apps.concepts import series as concept_series
from apps.concepts import versions
from apps.core import clock
from apps.markets.coins import MARKET, MARKET_ID, coin_ids
from apps.sentiment.models import Batch
from apps.sentiment.reading.series import TRAILING, Series, View
from apps.sentiment.storage import revisions

RECENT = 48
"""Buckets looked back over for the end of a crossing, as after an outage of this service."""


@dataclass(frozen=True)
class Window:
    """One coin's buckets, up to the open one. `at` is a position in `starts`."""

    coin_id: int
    starts: range
    values: NDArray
    volumes: NDArray
    coverage: NDArray
    disagreement: NDArray
    measure: Measure
    batch: int
    method: str
    """Changes when the documents are scored anew."""

    def _before(self, at: int) -> slice:
        return slice(at - TRAILING // self.starts.step, at)

    def point(self, at: int) -> tuple[float, float]:
        return float(self.values[at]), float(self.volumes[at])

    def read(self, at: int, value: float, volume: float, fewest: int) -> Reading | None:
        """How unusual this value would be in that bucket, if it rests on at least `fewest` documents."""
        if not (value if self.measure is measures.concept else volume) >= fewest:
            return None
        return self.measure(value, volume, self.values[self._before(at)], self.volumes[self._before(at)])

    def old_documents(self, at: int) -> int:
        """How many it is compared with that are over a day older than it. Only imports and rescoring change this."""
        return int(self.volumes[self._before(at).start : at - clock.DAY // self.starts.step].sum())

    def confirmation(self, at: int, fewest: int) -> Reading | None:
        """The bucket's reading once changes of source, and the luck of an open bucket's first few, are allowed for."""
        window, before = self._like_for_like(at), self._before(at)
        value, volume = window.point(at)
        reading = window.read(at, value, volume, fewest)
        if reading and self.measure is measures.sentiment and at == len(self.starts) - 1:
            return measures.early(reading, volume, window.volumes[before], self.disagreement[before])
        return reading

    def _like_for_like(self, at: int) -> "Window":
        """This window with bucket `at` and its past told by the same sources."""
        if self.measure is measures.concept:
            return self
        before = self._before(at)
        history = (self.method, self.volumes[before].tobytes(), self.values[before].tobytes())
        told = same_sources.like_for_like(self.coin_id, self.starts[before.start : at + 1], self.batch, history)
        if told is None:
            return self
        means, volumes = (np.r_[np.full(before.start, np.nan), column] for column in told)
        values = means if self.measure is measures.sentiment else volumes
        return replace(self, values=values, volumes=volumes)


class Windows:
    """The series as of one batch."""

    def __init__(self) -> None:
        self._now = clock.now()
        self._batch = revisions.visible_batch(self._now)
        self._edition = Batch.objects.filter(pk=self._batch).values_list("edition", flat=True).first()
        self._concepts = versions.served()
        self._view, self._series, self.window = cache(self._read_view), cache(self._read_series), cache(self._read)
        self._coins = coin_ids()
        self.stamp = (
            self._batch,
            clock.epoch(self._now) // clock.HOUR,
            [(version.pk, version.read_to) for version in self._concepts.values()],
        )
        """Equal for two of these if they hold the same."""

    def coins(self, symbols: list[str] | None) -> dict[str, int]:
        """Those of a rule's coins that are still active."""
        known = self._coins | {MARKET: MARKET_ID}
        return {symbol: known[symbol] for symbol in symbols or self._coins if symbol in known}

    def _read_view(self, step: int) -> View:
        current = clock.epoch(self._now) // step * step
        return View(range(current - TRAILING - RECENT * step, current + step, step), as_of=self._now)

    def _read_series(self, step: int, coin_id: int) -> Series:
        return self._view(step).series(coin_id)

    def _read(self, kind: str, interval: str, coin_id: int, slug: str | None) -> Window | None:
        """None for a concept that is deleted or not yet built."""
        step = clock.INTERVALS[interval]
        starts, series = self._view(step).starts, self._series(step, coin_id)
        values, volumes, method = series.volume, series.volume, f"edition {self._edition}"
        measure: Measure = measures.volume
        if kind == Kind.SENTIMENT:
            values, measure = series.mean, measures.sentiment
        elif kind == Kind.CONCEPT:
            version = self._concepts.get(slug or "")
            if version is None or version.read_to is None:
                return None
            totals = concept_series.totals(version, coin_id, starts)
            edition = Batch.objects.filter(pk=version.read_to).values_list("edition", flat=True).first()
            values, volumes, measure = totals.matches, totals.volume, measures.concept
            method = f"edition {edition}, concept version {version.pk}"
        values = np.where(series.gap, np.nan, values)
        return Window(
            coin_id, starts, values, volumes, series.coverage, series.disagreement, measure, self._batch, method
        )
