"""A busy day's index, which finds the few documents that can bear on a new one's weight without reading the day.

A document has an entry in each band of `ml.text.copies`, and one more for its author. An entry's *place* packs the
band, the key, the second of the day and the tiebreak, so documents with one key are neighbours, in time order.
Entries are kept in pages of about a hundred: as rows they would take twenty times as long to write.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.core import clock, sql
from apps.sentiment.storage import mentions
from ml.text import copies

TIEBREAK_BITS = 13
_TIME_BITS = 17 + TIEBREAK_BITS
_AUTHORS = copies.BANDS
_PAGE, _FULL_PAGE = 90, 120
"""Entries. A full page stays under the 2 kB at which PostgreSQL would move it out of its row."""
_PAGES_AT_ONCE = 5_000
_TABLE = "sentiment_indexpage"
_COLUMNS = ("day", "batch", "low", "entries")


def time_order(documents: NDArray) -> NDArray:
    """Sorts documents as they count. Where it is equal, the lower id comes first."""
    return documents["published_at"] << TIEBREAK_BITS | documents["tiebreak"]


def builders(days: Sequence[int] | NDArray, batch: int) -> dict[int, int]:
    """For those of these days that have an index in `batch`: the batch that built it."""
    # The first page is written last, so an index that has one is whole.
    newest = f"SELECT max(batch) FROM {_TABLE} WHERE day = asked.value AND batch <= {batch:d}"
    return dict(
        sql.rows(
            f"SELECT day, batch FROM {sql.listed('asked')} CROSS JOIN {_TABLE}"
            f" WHERE day = asked.value AND batch = ({newest}) AND low = 0",
            [sql.integers(days)],
        )
    )


def pages(day: int, batch: int, documents: NDArray) -> Iterator[list[tuple[Any, ...]]]:
    """A whole index of these documents, which are the market's mentions of one day, in steps for `insert`."""
    ids, rows = documents["document_id"], []
    for band, places in reversed(list(enumerate(_places(documents)))):
        if len(entries := _sorted(np.c_[places, ids][places >= 0])) or not band:
            rows += [(day, batch, *page) for page in reversed(_split(entries, int(entries[0, 0]) if band else 0))]
        while len(rows) > _PAGES_AT_ONCE:
            yield rows[:_PAGES_AT_ONCE]
            del rows[:_PAGES_AT_ONCE]
    yield rows


def insert(rows: list[tuple[Any, ...]]) -> None:
    sql.insert(_TABLE, _COLUMNS, rows)


def drop_some(day: int, first_batch: int, last_batch: int) -> bool:
    """Delete part of the day's indexes that these batches built, first pages first. False once there is none left."""
    these = f"FROM {_TABLE} WHERE day = {day:d} AND batch BETWEEN {first_batch:d} AND {last_batch:d}"
    some = f"SELECT batch, low {these} ORDER BY batch, low LIMIT {_PAGES_AT_ONCE}"
    gone = sql.rows(f"DELETE FROM {_TABLE} WHERE day = {day:d} AND (batch, low) IN ({some}) RETURNING 1")
    return len(gone) == _PAGES_AT_ONCE


def indexed_days(before: int) -> list[int]:
    return [day for (day,) in sql.rows(f"SELECT DISTINCT day FROM {_TABLE} WHERE day < %s", [before])]


class Index:
    """Remembers the pages that it has read, so it serves for one step of one writer."""

    def __init__(self, day: int, builder: int) -> None:
        self._day, self._builder = day, builder
        self._these = f"day = {day:d} AND batch = {builder:d}"
        self._pages: dict[int, bytes] = {}

    def add(self, documents: NDArray) -> None:
        """Enter these documents, unless they are there already."""
        places = np.concatenate(_places(documents))
        new = np.c_[places, np.tile(documents["document_id"], len(places) // len(documents))][places >= 0]
        held = self._read("low <= asked.value ORDER BY low DESC", new[:, 0])
        lows = np.array(sorted(held), np.int64)
        entries = _sorted(np.concatenate([_unpack([held[low] for low in lows.tolist()]), new]))
        entries = entries[np.r_[True, (entries[1:] != entries[:-1]).any(axis=1)]]
        edges = [*np.searchsorted(entries[:, 0], lows).tolist(), len(entries)]
        written: dict[int, bytes] = {}
        for at, low in enumerate(lows.tolist()):
            own = entries[edges[at] : edges[at + 1]]
            written.update(_split(own, low) if len(own) > _FULL_PAGE else [(low, own.tobytes())])
        self._pages |= written
        rows = [(self._day, self._builder, low, page) for low, page in written.items() if page != held.get(low)]
        sql.upsert(_TABLE, _COLUMNS, rows, key=_COLUMNS[:3])

    def before(self, documents: NDArray) -> NDArray:
        """Ids of the documents with which these, which are in the index, are compared to see if they are copies."""
        entries, at = self._around(documents, after=False)
        return np.unique(entries[at - 1, 1][_same_key(entries, at - 1, at)])

    def after(self, documents: NDArray) -> tuple[NDArray, NDArray]:
        """Pairs of ids: a later document, and one that it is compared with only with these or only without them."""
        entries, at = self._around(documents, after=True)
        is_other = ~np.isin(entries[:, 1], documents["document_id"])
        at = at[_same_key(entries, at, at + 1)]
        at = at[is_other[at + 1]]
        last_other = np.maximum.accumulate(np.where(is_other, np.arange(len(entries)), -1))[at]
        was_compared = _same_key(entries, last_other, at)
        later = entries[at + 1, 1]
        return np.r_[later, later[was_compared]], np.r_[entries[at, 1], entries[last_other[was_compared], 1]]

    def by_authors_of(self, documents: NDArray) -> NDArray:
        """Ids of all the day's documents by the authors of these, and by any whose hash begins alike."""
        keys = np.unique(_author_keys(documents)[documents["author"] > 0])
        if not len(keys):
            return np.zeros(0, np.int64)
        first = f"SELECT low FROM {_TABLE} WHERE {self._these} AND low <= asked.value ORDER BY low DESC LIMIT 1"
        found = sql.rows(
            f"SELECT entries FROM {sql.listed('asked')} CROSS JOIN {_TABLE}"
            f" WHERE {self._these} AND low >= ({first}) AND low < asked.value + {1 << _TIME_BITS}",
            [sql.integers(keys << _TIME_BITS)],
        )
        entries = _unpack([page for (page,) in found])
        return np.unique(entries[np.isin(entries[:, 0] >> _TIME_BITS, keys), 1])

    def _around(self, documents: NDArray, *, after: bool) -> tuple[NDArray, NDArray]:
        """Entries in order, among them those beside these documents' in each band, and the positions of theirs."""
        places = np.concatenate(_places(documents)[:_AUTHORS])
        entries = self._entries()
        self._read("low <= asked.value ORDER BY low DESC", places[~np.isin(places, entries[:, 0])])
        # Only an entry at the edge of its page has a neighbour in another.
        self._read("low < asked.value ORDER BY low DESC", np.intersect1d(places, list(self._pages)))
        if after:
            last = _unpack([page[-16:] for page in self._pages.values()])[:, 0]
            self._read("low > asked.value ORDER BY low", np.intersect1d(places, last))
        entries = self._entries()
        own = np.flatnonzero(np.isin(entries[:, 1], documents["document_id"]))
        return entries, own[np.isin(entries[own, 0], places)]

    def _entries(self) -> NDArray:
        return _unpack([self._pages[low] for low in sorted(self._pages)])

    def _read(self, choice: str, places: NDArray) -> dict[int, bytes]:
        if not len(places):
            return {}
        chosen = f"SELECT (SELECT low FROM {_TABLE} WHERE {self._these} AND {choice} LIMIT 1)"
        chosen += f" FROM {sql.listed('asked')}"
        among = f"= ANY(ARRAY({chosen}))" if sql.is_postgres() else f"IN ({chosen})"
        query = f"SELECT low, entries FROM {_TABLE} WHERE {self._these} AND low {among}"
        found = dict(sql.rows(query, [sql.integers(places)]))
        self._pages |= found
        return found


def _places(documents: NDArray) -> list[NDArray]:
    """For each band and then for authors, each document's place; -1 where it has no author."""
    time = time_order(documents) % (clock.DAY << TIEBREAK_BITS)
    keys = copies.band_keys(mentions.words_of(documents), documents["guard"]).T
    bands = [(band << copies.KEY_BITS | key.astype(np.int64)) << _TIME_BITS | time for band, key in enumerate(keys)]
    return [*bands, np.where(documents["author"] > 0, _author_keys(documents) << _TIME_BITS | time, -1)]


def _author_keys(documents: NDArray) -> NDArray:
    top_bits = documents["author"].astype(np.int64) >> (32 - copies.KEY_BITS)
    return _AUTHORS << copies.KEY_BITS | top_bits


def _same_key(entries: NDArray, one: NDArray, other: NDArray) -> NDArray:
    inside = (one >= 0) & (other < len(entries))
    keys = entries[:, 0] >> _TIME_BITS
    return inside & (keys[one * inside] == keys[other * inside])


def _sorted(entries: NDArray) -> NDArray:
    entries = entries[np.argsort(entries[:, 0])]
    # Few entries share a place, so only those are sorted by id as well.
    same = np.flatnonzero(entries[1:, 0] == entries[:-1, 0])
    tied = np.union1d(same, same + 1)
    entries[tied] = entries[tied][np.lexsort((entries[tied, 1], entries[tied, 0]))]
    return entries


def _split(entries: NDArray, low: int) -> list[tuple[int, bytes]]:
    """Pages, each with its `low`. Entries that share a place stay together."""
    later = np.unique(np.searchsorted(entries[:, 0], entries[_PAGE::_PAGE, 0]))
    edges = [0, *later[later > 0].tolist(), len(entries)]
    lows, packed = [low, *entries[edges[1:-1], 0].tolist()], entries.tobytes()
    return [(one, packed[edges[at] * 16 : edges[at + 1] * 16]) for at, one in enumerate(lows)]


def _unpack(packed: Sequence[bytes]) -> NDArray:
    """Rows of place and document id."""
    return np.frombuffer(b"".join(packed), "<i8").reshape(-1, 2)
