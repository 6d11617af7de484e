"""From some whole days' mentions and their documents' concept scores to buckets."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from apps.core.clock import DAY, HOUR
from apps.sentiment.storage.mentions import SCORE_UNIT
from ml.concepts.scoring import MATCH

SCORED = np.dtype([("document", "<i8"), ("score", "<i2")])
UNREAD = -(2**15)
"""The score of a document that was erased before the concept met it. It counts in `volume`, but not in the mean."""
SUMS = np.dtype(
    [("hour", "u1"), ("kind", "u1"), ("volume", "<i4"), ("matches", "<i4"), ("weight", "<i8"), ("score", "<i8")]
)
TOP_A_DAY = 10
COLUMNS = ("coin", "day", "sums", "top", "first_mean", "first_count", "usable_at")


class Days:
    """What all concepts share: the mentions grouped by coin and day, and which of them forecasts may use."""

    def __init__(self, mentions: NDArray, ingested: Mapping[int, int]) -> None:
        """`ingested` has the arrival time of each document that is not late."""
        day, second = np.divmod(mentions["published_at"], DAY)
        key = ((mentions["coin"].astype(np.int64) << 20 | day) << 5 | second // HOUR) << 5 | mentions["kind"]
        order = np.lexsort((mentions["document_id"], key))
        self._mentions, key = mentions[order], key[order]
        self.documents, self._document = np.unique(self._mentions["document_id"], return_inverse=True)
        self.document_days = np.zeros(len(self.documents), np.int64)
        self.document_days[self._document] = day[order] * DAY
        self._cells, self._cell_starts = np.unique(key, return_index=True)
        buckets, self._starts, self._bucket = np.unique(key >> 10, return_index=True, return_inverse=True)
        self._coin, self._day = buckets >> 20, (buckets & 2**20 - 1) * DAY
        self._counted = ~self._mentions["copy"] & ~self._mentions["spam"]
        arrival = np.array([ingested.get(pk, 2**40) for pk in self.documents.tolist()], np.int64)
        self._first, self._usable_at = self._first_vintage(arrival[self._document])

    def _first_vintage(self, arrival: NDArray) -> tuple[NDArray, NDArray]:
        """The documents that had come by the day's end or, if none had, by the end of the hour of the first to come.

        A day that is all backfill uses all of it, from the day's end.
        """
        earliest = np.minimum.reduceat(arrival, self._starts)
        backfilled = earliest == 2**40
        end = self._day + DAY
        usable_at = np.where(backfilled, end, np.maximum(end, (earliest // HOUR + 1) * HOUR))
        return backfilled[self._bucket] | (arrival < usable_at[self._bucket]), usable_at

    def buckets(self, scores: NDArray) -> Iterator[tuple[int, int, bytes, bytes, float | None, int, int]]:
        """Rows of COLUMNS, given a score for each of `documents`."""
        score = scores[self._document].astype(np.int64)
        weight = self._mentions["weight"].astype(np.int64) * (score != UNREAD)
        matches = (weight > 0) & (np.abs(score) >= MATCH * SCORE_UNIT)

        sums = np.zeros(len(self._cells), SUMS)
        sums["hour"], sums["kind"] = self._cells >> 5 & 31, self._cells & 31
        parts = {"volume": self._counted, "matches": matches, "weight": weight, "score": weight * score}
        for name, values in parts.items():
            sums[name] = np.add.reduceat(values.astype(np.int64), self._cell_starts)
        cell_bucket = self._bucket[self._cell_starts]

        best = np.flatnonzero(matches)
        best = best[np.lexsort((-np.abs(score[best]), self._bucket[best]))]
        best = best[np.arange(len(best)) - np.searchsorted(self._bucket[best], self._bucket[best]) < TOP_A_DAY]
        top = np.zeros(len(best), SCORED)
        top["document"], top["score"] = self._mentions["document_id"][best], score[best]

        first_score, first_weight, first_count = (
            np.add.reduceat(values * self._first, self._starts) for values in (weight * score, weight, np.int64(1))
        )
        return zip(
            self._coin.tolist(),
            self._day.tolist(),
            pack(sums, cell_bucket, np.arange(len(self._day))),
            pack(top, self._bucket[best], np.arange(len(self._day))),
            np.where(first_weight > 0, first_score / np.maximum(first_weight, 1) / SCORE_UNIT, None).tolist(),  # type: ignore[call-overload]
            first_count.tolist(),
            self._usable_at.tolist(),
            strict=True,
        )


def pack(rows: NDArray, owner: NDArray, owners: NDArray) -> list[bytes]:
    """The bytes of each owner's rows. `owner` is in order."""
    packed = rows.tobytes()
    low, high = ((np.searchsorted(owner, owners, side) * rows.itemsize).tolist() for side in ("left", "right"))
    return [packed[a:b] for a, b in zip(low, high, strict=True)]
