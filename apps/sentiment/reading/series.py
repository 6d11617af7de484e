"""Sentiment series, derived on reading from stored sums. No document or mention is read."""

from collections.abc import Callable, Container, Iterable, Sequence
from datetime import datetime
from functools import cache
from itertools import repeat
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from apps.core import clock, sql
from apps.core.errors import Invalid
from apps.documents.records import KINDS
from apps.markets import candles
from apps.markets.coins import MARKET_ID, coin_ids
from apps.sentiment.storage import coverage, revisions, sums, vintages
from apps.sentiment.storage.mentions import SCORE_UNIT

TRAILING = 30 * clock.DAY
FEWEST_TRAILING = 7


class SentimentRow(TypedDict):
    """One coin over [start, end). A quiet bucket has volume 0 and no mean; a gap has neither."""

    coin: str
    start: datetime
    end: datetime
    status: Literal["open", "closed", "gap"]
    volume: int | None
    raw_volume: int | None
    positive: int | None
    neutral: int | None
    negative: int | None
    mean: float | None
    weighted: float | None
    zscore: float | None
    dominance: float | None
    close: float | None
    coverage: float
    available_at: datetime | None
    usable_at: datetime | None
    backfilled: bool
    scorer: str | None
    lexicon_version: int | None


class Series(NamedTuple):
    """One coin's buckets as arrays. Times are epoch seconds, and a missing float is NaN."""

    start: NDArray
    open: NDArray
    gap: NDArray
    volume: NDArray
    raw_volume: NDArray
    positive: NDArray
    negative: NDArray
    mean: NDArray
    weighted: NDArray
    disagreement: NDArray
    """The standard deviation of the scores."""
    zscore: NDArray
    dominance: NDArray
    coverage: NDArray
    available_at: NDArray
    usable_at: NDArray
    backfilled: NDArray
    edition: NDArray


def kind_mask(kinds: Iterable[str] | None) -> int:
    try:
        return sum({1 << KINDS.index(kind.lower()) for kind in kinds or KINDS})
    except ValueError:
        raise Invalid(f"The kinds are {', '.join(KINDS)}.", field="kinds") from None


class View:
    """The series over some buckets as they stood at one moment. What all coins share is read once."""

    def __init__(
        self, starts: range, *, kinds: Sequence[str] | None = None, as_of: datetime | None = None, first: bool = False
    ) -> None:
        self.starts, self.as_of = starts, as_of
        self._kinds, self._first = kind_mask(kinds), first
        self._now = clock.epoch(min(as_of, clock.now()) if as_of else clock.now())
        self._batch = revisions.visible_batch(as_of)
        self._coverage = coverage.shares(starts, self._batch, self._kinds, first=first)
        self._coin_volume = self._buckets(MARKET_ID, starts).sums[:, sums.COIN_VOLUME]

    def _buckets(self, series: int, starts: range) -> vintages.Buckets:
        return vintages.choose(series, starts, self._batch, self._kinds, first=self._first)

    def series(self, coin_id: int) -> Series:
        starts, trailing = self.starts, TRAILING // self.starts.step
        longer = self._buckets(coin_id, range(starts.start - TRAILING, starts.stop, starts.step))
        means = _ratio(longer.sums[:, sums.SCORE], longer.sums[:, sums.WEIGHT]) / SCORE_UNIT
        total, late, visible_at, edition = (column[trailing:] for column in longer)
        share, covered_late, covered_at, covered_edition = self._coverage

        start = np.arange(starts.start, starts.stop, starts.step)
        end, filled, mean = start + starts.step, total[:, sums.RAW] > 0, means[trailing:]
        is_open = end > self._now
        known = filled | (share > 0)
        available_at = np.where(filled, visible_at, covered_at)
        available_at = np.where(is_open, available_at, np.maximum(available_at, end)) * known
        backfilled = np.where(filled, late, covered_late) & known & ~is_open
        square = _ratio(total[:, sums.SQUARE], total[:, sums.WEIGHT]) / SCORE_UNIT
        volume = total[:, sums.VOLUME]
        dominance = np.minimum(_ratio(volume, self._coin_volume), 1)
        return Series(
            start=start,
            open=is_open,
            gap=~known & ~is_open,
            volume=volume,
            raw_volume=total[:, sums.RAW],
            positive=total[:, sums.POSITIVE],
            negative=total[:, sums.NEGATIVE],
            mean=mean,
            weighted=_ratio(total[:, sums.ENGAGED_SCORE], total[:, sums.ENGAGED]) / SCORE_UNIT,
            disagreement=np.sqrt(np.maximum(square - mean**2, 0)),
            zscore=_zscores(means, trailing),
            dominance=np.where(known & (coin_id != MARKET_ID), dominance, np.nan),
            coverage=share,
            available_at=available_at,
            usable_at=np.where(backfilled, end, available_at),
            backfilled=backfilled,
            edition=np.where(filled, edition, covered_edition) * known,
        )

    def rows(self, symbol: str, coin_id: int, only: Container[str] | None = None) -> list[SentimentRow]:
        """With `only`, the rows have just those fields, and the others are not worked out."""
        one, starts = self.series(coin_id), self.starts

        def counts(values: NDArray) -> Callable[[], list[Any]]:
            return lambda: with_nulls(values, one.gap)

        def shares(values: NDArray) -> Callable[[], list[Any]]:
            return lambda: with_nulls(values.round(6) + 0.0, np.isnan(values))

        def times(values: NDArray) -> Callable[[], list[Any]]:
            return lambda: [clock.from_epoch(at) if at else None for at in values.tolist()]

        @cache
        def labels() -> list[Sequence[Any]]:
            query = f"SELECT id, scorer, lexicon_version FROM sentiment_edition WHERE {sql.among('id')}"
            known = {pk: rest for pk, *rest in sql.rows(query, [sql.integers(np.unique(one.edition))])}
            return [known.get(pk, (None, None)) for pk in one.edition.tolist()]

        columns: dict[str, Callable[[], Iterable[Any]]] = {
            "coin": lambda: [symbol] * len(starts),
            "start": times(one.start),
            "end": times(one.start + starts.step),
            "status": lambda: np.array(["closed", "open", "gap"], object)[one.open + 2 * one.gap].tolist(),
            "volume": counts(one.volume),
            "raw_volume": counts(one.raw_volume),
            "positive": counts(one.positive),
            "neutral": counts(one.volume - one.positive - one.negative),
            "negative": counts(one.negative),
            "mean": shares(one.mean),
            "weighted": shares(one.weighted),
            "zscore": shares(one.zscore),
            "dominance": shares(one.dominance),
            "close": lambda: map(candles.closes(coin_id, starts, as_of=self.as_of).get, starts),
            "coverage": one.coverage.round(4).tolist,
            "available_at": times(one.available_at),
            "usable_at": times(one.usable_at),
            "backfilled": one.backfilled.tolist,
            "scorer": lambda: [scorer for scorer, _ in labels()],
            "lexicon_version": lambda: [version for _, version in labels()],
        }
        names = [name for name in columns if only is None or name in only]
        rows = zip(*(columns[name]() for name in names), strict=True)
        return list(map(dict, map(zip, repeat(names), rows)))  # type: ignore[arg-type]


def sentiment_rows(
    *,
    coins: Sequence[str] | None,
    starts: range,
    kinds: Sequence[str] | None = None,
    as_of: datetime | None = None,
    first: bool = False,
    only: Container[str] | None = None,
) -> list[SentimentRow]:
    """Every bucket of every coin, by coin and then by time."""
    ids = coin_ids(coins, market=True)
    view = View(starts, kinds=kinds, as_of=as_of, first=first)
    return [row for symbol, coin_id in ids.items() for row in view.rows(symbol, coin_id, only)]


def _ratio(above: NDArray, below: NDArray) -> NDArray:
    return np.divide(above, below, np.full(len(above), np.nan), where=below > 0)


def _zscores(means: NDArray, trailing: int) -> NDArray:
    """Each mean after the first `trailing`, against the means of the `trailing` buckets before it."""
    have = ~np.isnan(means)
    # Integer sums, so that a bucket's z-score does not depend on where the range asked for begins.
    values = np.rint(np.where(have, means, 0) * 10**6).astype(np.int64)
    running = np.zeros((3, len(means) + 1), np.int64)
    np.cumsum([have, values, values**2], axis=1, out=running[:, 1:])
    count, total, squares = running[:, trailing:-1] - running[:, : -trailing - 1]
    spread = np.sqrt(_ratio(count * squares - total**2, count * (count - 1) * (count >= FEWEST_TRAILING)))
    return _ratio(means[trailing:] * 10**6 - _ratio(total, count), spread)


def with_nulls(values: NDArray, missing: NDArray) -> list[Any]:
    return np.where(missing, None, values).tolist() if missing.any() else values.tolist()  # type: ignore[call-overload]
