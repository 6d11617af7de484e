"""Sentiment series, derived on reading from stored sums. No document or mention is read."""

from collections.abc import Callable, Container, Iterable, Sequence
from datetime import datetime
from functools import cache, cached_property
from itertools import repeat
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from apps.core import clock
from apps.core.errors import Invalid
from apps.documents.records import KINDS
from apps.markets import candles
from apps.markets.coins import MARKET_ID, coin_ids
from apps.sentiment.reading import zscore
from apps.sentiment.storage import batches, coverage, sums, vintages
from apps.sentiment.storage.mentions import SCORE_UNIT


class SentimentRow(TypedDict):
    """One coin over [start, end). A quiet bucket has volume 0 and no mean; a gap or a pending one has neither."""

    coin: str
    start: datetime
    end: datetime
    status: Literal["open", "closed", "gap", "pending"]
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
    """Buckets as arrays: of one coin, or by coin and bucket. Times are epoch seconds, and a missing float is NaN."""

    start: NDArray
    open: NDArray
    gap: NDArray
    """Nothing is known of it: no source covered it, or it is pending."""
    pending: NDArray
    """The coin is new, and the documents have not been searched for it yet."""
    volume: NDArray
    raw_volume: NDArray
    positive: NDArray
    negative: NDArray
    mean: NDArray
    weighted: NDArray
    disagreement: NDArray
    """The standard deviation of the scores."""
    zscore: NDArray
    usual: NDArray
    """The mean that the z-score compares with."""
    dominance: NDArray
    coverage: NDArray
    available_ms: NDArray
    """In epoch milliseconds. `available_at` and `usable_at` are rounded up to a second."""
    available_at: NDArray
    usable_at: NDArray
    backfilled: NDArray
    edition: NDArray


class _Found(NamedTuple):
    """What the two vintages find in their own ways. Arrays are by coin and bucket, or by bucket alone."""

    buckets: vintages.Buckets
    shares: coverage.Shares
    coin_volume: NDArray
    windows: Callable[[], vintages.Windows]


def kind_mask(kinds: Iterable[str] | None) -> int:
    try:
        return sum({1 << KINDS.index(kind.lower()) for kind in kinds or KINDS})
    except ValueError:
        raise Invalid(f"The kinds are {', '.join(KINDS)}.", field="kinds") from None


class View:
    """The series over some buckets, as they stood at one time. What all coins share is read once."""

    def __init__(
        self,
        starts: range,
        *,
        kinds: Sequence[str] | None = None,
        as_of: datetime | None = None,
        first: bool = False,
        batch: int | None = None,
    ) -> None:
        """`batch` is by default the one that was visible at `as_of`."""
        now = min(as_of, clock.now()) if as_of else clock.now()
        self.starts, self.as_of = starts, as_of
        self.batch = batches.visible_batch(now) if batch is None else batch
        self._kinds, self._first = kind_mask(kinds), first
        self._ends = starts.start + (np.arange(len(starts)) + 1) * starts.step
        self._open = self._ends > clock.epoch(now)
        if starts.step < clock.HOUR and as_of and batches.is_before_upgrade(self.batch):
            raise Invalid("Five-minute buckets were not kept at that time.", field="as_of")

    def totals(self, coins: Sequence[int]) -> NDArray:
        """The plain sums by coin, bucket and column of `sums`. Neither coverage nor earlier buckets are read."""
        asked = coins, self.starts, self.batch, self._kinds
        return (vintages.History(*asked).first_vintages() if self._first else vintages.Latest(*asked)).buckets.sums

    def subsets(self, coins: Sequence[int]) -> tuple[NDArray, Callable[[int], NDArray]]:
        """`totals`, and a function that gives the part of them that a family, such as a type of event, holds.

        A family has no first vintages of its own: an hour that closed without a hack had none, whatever came later.
        """

        def asked(family: int) -> tuple[list[int], range, int, int]:
            return [sums.series_id(family, coin) for coin in coins], self.starts, self.batch, self._kinds

        if not self._first:
            return self.totals(coins), lambda family: vintages.Latest(*asked(family)).buckets.sums
        first = vintages.History(*asked(sums.SENTIMENT)).first_vintages()
        total, late, changed_at, _ = first.buckets
        moments, backfill_only = np.maximum(changed_at, self._ends * 1000), late & ~first.found_by_rescoring
        return total, lambda family: vintages.History(*asked(family)).totals_at(moments, backfill_only)

    def series(self, coin_id: int, *, zscores: bool = True) -> Series:
        return Series(*(column[0] for column in self.table([coin_id], zscores=zscores)))

    def table(self, coins: Sequence[int], *, zscores: bool = True) -> Series:
        """By coin and bucket, in the same few queries for any number of coins. Without `zscores`, those are NaN."""
        tracked = batches.tracked_since(coins, self.batch) | {MARKET_ID: 0}
        since = np.array([tracked.get(coin, 0) for coin in coins], np.int64)[:, None]
        trailing = zscore.trailing(self.starts.step) if zscores else 0
        found = self._first_vintages(coins, trailing, since) if self._first else self._latest(coins, trailing)
        total, late, changed_at, edition = found.buckets
        share, covered_late, covered_at, covered_edition = found.shares

        filled = total[..., sums.RAW] > 0
        is_new = np.array([self.batch > 0 and coin not in tracked for coin in coins], bool)[:, None]
        pending = is_new & ~filled
        known = (filled | (share > 0)) & ~pending
        available = np.where(filled, changed_at, np.maximum(covered_at, since))
        available = np.where(self._open, available, np.maximum(available, self._ends * 1000)) * known
        available_at = -(-available // 1000)
        backfilled = np.where(filled, late, covered_late) & known & ~self._open
        mean = _ratio(total[..., sums.SCORE], total[..., sums.WEIGHT]) / SCORE_UNIT
        square = _ratio(total[..., sums.SQUARE], total[..., sums.WEIGHT]) / SCORE_UNIT
        has_dominance = known & (np.array(coins) != MARKET_ID)[:, None]
        score, usual = np.full((2, *filled.shape), np.nan)
        if zscores and len((windows := found.windows()).own):
            compared = zscore.compare(windows.own, windows.trailing)
            score[windows.where], usual[windows.where] = compared.zscore, compared.usual

        def for_each_coin(values: NDArray) -> NDArray:
            return np.broadcast_to(values, filled.shape)

        return Series(
            start=for_each_coin(self._ends - self.starts.step),
            open=for_each_coin(self._open),
            gap=(~known & ~self._open) | pending,
            pending=pending,
            volume=total[..., sums.VOLUME],
            raw_volume=total[..., sums.RAW],
            positive=total[..., sums.POSITIVE],
            negative=total[..., sums.NEGATIVE],
            mean=mean,
            weighted=_ratio(total[..., sums.ENGAGED_SCORE], total[..., sums.ENGAGED]) / SCORE_UNIT,
            disagreement=np.sqrt(np.maximum(square - mean**2, 0)),
            zscore=score,
            usual=usual,
            dominance=_ratio(total[..., sums.VOLUME], found.coin_volume * has_dominance),
            coverage=for_each_coin(share),
            available_ms=available,
            available_at=available_at,
            usable_at=np.where(backfilled, self._ends, available_at),
            backfilled=backfilled,
            edition=np.where(filled, edition, covered_edition) * known,
        )

    @cached_property
    def _coverage(self) -> coverage.Coverage:
        return coverage.Coverage(self.starts, self.batch, self._kinds)

    @cached_property
    def _shared_by_latest(self) -> tuple[coverage.Shares, NDArray]:
        return self._coverage.latest(), self.totals([MARKET_ID])[..., sums.COIN_VOLUME]

    def _latest(self, coins: Sequence[int], trailing: int) -> _Found:
        latest = vintages.Latest(coins, self.starts, self.batch, self._kinds, trailing)
        return _Found(latest.buckets, *self._shared_by_latest, lambda: latest.windows(zscore.terms))

    @cached_property
    def _shared_by_first(self) -> tuple[coverage.Shares, NDArray, vintages.History]:
        """Coverage as backfill has it, when each bucket was first covered if that was promptly, and the market."""
        shares, covered_at = self._coverage.latest(prompt=True), np.zeros(len(self.starts), np.int64)
        if len(promptly := np.flatnonzero(~shares.late)):
            covered_at[promptly] = self._coverage.first_covered(promptly)
        market = vintages.History([MARKET_ID], self.starts, self.batch, self._kinds)
        return shares, covered_at, market

    def _first_vintages(self, coins: Sequence[int], trailing: int, since: NDArray) -> _Found:
        """A bucket that was seen live has a moment, at which everything about it is read."""
        first = vintages.History(coins, self.starts, self.batch, self._kinds, trailing).first_vintages()
        total, late, changed_at, edition = first.buckets
        if self._open.any():
            # An open bucket has no first vintage yet, and shows what it holds so far.
            so_far = vintages.Latest(coins, self.starts[(~self._open).sum() :], self.batch, self._kinds).buckets
            changed_at[:, self._open], edition[:, self._open] = so_far.changed_at, so_far.edition
        at_the_end, covered_at, market = self._shared_by_first

        filled = total[..., sums.RAW] > 0
        live = np.where(filled, ~late, covered_at > 0) | self._open
        moment = np.where(filled, np.maximum(changed_at, self._ends * 1000), np.maximum(covered_at, since))
        moment = np.where(self._open, self._ends * 1000, moment)
        place = np.broadcast_to(np.arange(len(self.starts)), live.shape)
        shares = coverage.Shares(*(np.tile(column, (len(coins), 1)) for column in at_the_end))
        if live.any():
            for column, values in zip(shares, self._coverage.at(place[live], moment[live]), strict=True):
                column[live] = values
        coin_volume = market.coin_volumes(place, np.where(live | filled, moment, 2**62), ~live)
        return _Found(
            first.buckets,
            shares,
            coin_volume * ~(first.found_by_rescoring & ~live),
            lambda: first.history.windows(first.kept, zscore.terms, moment * live),
        )

    def rows(self, coins: dict[str, int], only: Container[str] | None = None) -> list[SentimentRow]:
        """By coin and then by time. With `only`, rows have just those fields, and the others are not worked out."""
        ids, step = list(coins.values()), self.starts.step
        table = self.table(ids, zscores=only is None or "zscore" in only)
        one = Series(*(column.ravel() for column in table))

        def counts(values: NDArray) -> Callable[[], list[Any]]:
            return lambda: with_nulls(values, one.gap)

        def shares(values: NDArray) -> Callable[[], list[Any]]:
            return lambda: with_nulls(values.round(6) + 0.0, np.isnan(values))

        def times(values: NDArray) -> Callable[[], list[Any]]:
            return lambda: [clock.from_milliseconds(at) if at else None for at in values.tolist()]

        @cache
        def labels() -> list[Sequence[Any]]:
            known = batches.edition_labels(np.unique(one.edition))
            return [known.get(pk, (None, None)) for pk in one.edition.tolist()]

        columns: dict[str, Callable[[], Iterable[Any]]] = {
            "coin": lambda: [symbol for symbol in coins for _ in self.starts],
            "start": lambda: list(map(clock.from_epoch, self.starts)) * len(ids),
            "end": lambda: list(map(clock.from_epoch, self._ends.tolist())) * len(ids),
            "status": lambda: statuses(one),
            "volume": counts(one.volume),
            "raw_volume": counts(one.raw_volume),
            "positive": counts(one.positive),
            "neutral": counts(one.volume - one.positive - one.negative),
            "negative": counts(one.negative),
            "mean": shares(one.mean),
            "weighted": shares(one.weighted),
            "zscore": shares(one.zscore),
            "dominance": shares(one.dominance),
            "close": lambda: self._closes(ids, table),
            "coverage": one.coverage.round(4).tolist,
            "available_at": times(one.available_ms),
            "usable_at": times(np.where(one.backfilled, (one.start + step) * 1000, one.available_ms)),
            "backfilled": one.backfilled.tolist,
            "scorer": lambda: [scorer for scorer, _ in labels()],
            "lexicon_version": lambda: [version for _, version in labels()],
        }
        names = [name for name in columns if only is None or name in only]
        rows = zip(*(columns[name]() for name in names), strict=True)
        return list(map(dict, map(zip, repeat(names), rows)))  # type: ignore[arg-type]

    def _closes(self, coins: list[int], table: Series) -> list[float | None]:
        """A live first vintage has the close that was known when it appeared."""
        closes = candles.closes_of(coins, self.starts, as_of=self.as_of, first=self._first)
        if self._first and (live := (table.available_ms > 0) & ~table.backfilled).any():
            moments = {
                (coins[row], self.starts[at]): moment / 1000
                for (row, at), moment in zip(np.argwhere(live).tolist(), table.available_ms[live].tolist(), strict=True)
            }
            for coin, start in moments:
                closes[coin].pop(start, None)
            now = (self.as_of or clock.now()).timestamp()
            for coin, start, close, stored_at, withdrawn_at in candles.close_versions(coins, self.starts):
                if stored_at <= moments.get((coin, start), 0) and (withdrawn_at is None or withdrawn_at > now):
                    closes[coin][start] = close
        return [close for coin in coins for close in map(closes[coin].get, self.starts)]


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
    return View(starts, kinds=kinds, as_of=as_of, first=first).rows(ids, only)


def statuses(series: Series) -> list[Any]:
    names = np.array(["closed", "open", "gap", "pending"], object)
    return names[np.select([series.pending, series.gap, series.open], [3, 2, 1], 0)].tolist()


def _ratio(above: NDArray, below: NDArray) -> NDArray:
    return np.divide(above, below, np.full(above.shape, np.nan), where=below > 0)


def with_nulls(values: NDArray, missing: NDArray) -> list[Any]:
    return np.where(missing, None, values).tolist() if missing.any() else values.tolist()  # type: ignore[call-overload]
