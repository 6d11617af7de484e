"""A busy day's index, which finds the few documents that can bear on a new one's weight without reading the day.

A document has an entry in each band of `ml.text.copies`, and one more for its author. An entry's *place* packs the
band, the key and its `time_order` within the day, so documents with one key are neighbours, in the order they count.
Entries are kept in pages of about a hundred: as rows they would take twenty times as long to write.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from struct import Struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.core import clock, sql
from apps.sentiment.storage import mentions
from ml.text import copies

TIEBREAK_BITS = 13
POSTED = 1 << 15
"""In a `tiebreak`: a `write` key holds the document."""
_TIME_BITS = 17 + TIEBREAK_BITS
_AUTHORS = copies.BANDS
_PAGE, _FULL_PAGE = 90, 120
"""Entries. A full page stays under the 2 kB at which PostgreSQL would move it out of its row."""
_PAGES_AT_ONCE = 5_000
_ENTRY = Struct("<qq")
_HOLDING = "low <= asked.value ORDER BY low DESC"
_TABLE = "sentiment_indexpage"
_COLUMNS = ("day", "batch", "low", "entries")


def time_order(documents: NDArray) -> NDArray:
    """Sorts documents as they count. Where it is equal, the lower id comes first.

    What `write` keys posted comes last in its day, so it makes none of the operator's a copy and lowers no weight.
    """
    day, second = np.divmod(documents["published_at"], clock.DAY)
    time = second << TIEBREAK_BITS | documents["tiebreak"] % POSTED
    # Halved, to fit between the day's last second and the end of the bits.
    return day << _TIME_BITS | np.where(documents["tiebreak"] & POSTED, (clock.DAY << TIEBREAK_BITS) + time // 2, time)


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
    rows = []
    for band, places in reversed(list(enumerate(_places(documents)))):
        if len(entries := _sorted(_entries_of(documents, [places]))) or not band:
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
        new = _sorted(_entries_of(documents, _places(documents)))
        self._read(_HOLDING, new[:, 0])
        lows = sorted(self._pages)
        written: dict[int, bytes] = {}
        for at, (place, pk) in zip((np.searchsorted(lows, new[:, 0], "right") - 1).tolist(), new.tolist(), strict=True):
            page = written.get(lows[at]) or self._pages[lows[at]]
            offset, entry = _offset(page, place, pk), _ENTRY.pack(place, pk)
            if page[offset : offset + _ENTRY.size] != entry:
                written[lows[at]] = page[:offset] + entry + page[offset:]
        for low in [low for low, page in written.items() if len(page) > _FULL_PAGE * _ENTRY.size]:
            written.update(_split(_unpack([written[low]]), low))
        self._pages |= written
        sql.upsert(_TABLE, _COLUMNS, [(self._day, self._builder, *page) for page in written.items()], key=_COLUMNS[:3])

    def holds(self, documents: NDArray) -> NDArray:
        """Which of these documents are entered in the places that they have now."""
        own = _entries_of(documents, _places(documents)[:1])
        self._read(_HOLDING, own[:, 0])
        entries = _unpack(list(self._pages.values()))
        entered = set(map(tuple, entries[np.isin(entries[:, 1], own[:, 1])].tolist()))
        return np.array([(place, pk) in entered for place, pk in own.tolist()], bool)

    def remove(self, documents: NDArray) -> None:
        self._read(_HOLDING, _entries_of(documents, _places(documents))[:, 0])
        dropped, written = [], dict[int, bytes]()
        for low, page in list(self._pages.items()):
            entries = _unpack([page])
            if len(left := entries[~np.isin(entries[:, 1], documents["document_id"])]) < len(entries):
                dropped.append(low)
                del self._pages[low]
                # Any page but the first is known by its first entry.
                if len(left) or not low:
                    written[low and int(left[0, 0])] = left.tobytes()
        self._pages |= written
        sql.rows(f"DELETE FROM {_TABLE} WHERE {self._these} AND {sql.among('low')}", [sql.integers(dropped)])
        insert([(self._day, self._builder, *page) for page in written.items()])

    def before(self, documents: NDArray) -> NDArray:
        """Ids of the documents with which these, which are in the index, are compared to see if they are copies."""
        _, earlier, _ = self._neighbours(documents, later=False)
        return np.unique(earlier[earlier > 0])

    def after(self, documents: NDArray) -> tuple[NDArray, NDArray]:
        """Pairs of ids: a later document, and one that it is compared with only with these or only without them."""
        own, earlier, later = self._neighbours(documents, later=True)
        # Several of these may follow each other. Without them, the one after would be compared with the one before.
        first_of_run = np.maximum.accumulate(np.arange(len(own)) * ~np.isin(earlier, own))
        last_of_run = (later > 0) & ~np.isin(later, own)
        later, other = np.tile(later[last_of_run], 2), np.r_[own[last_of_run], earlier[first_of_run][last_of_run]]
        return later[other > 0], other[other > 0]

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

    def _neighbours(self, documents: NDArray, *, later: bool) -> tuple[NDArray, NDArray, NDArray]:
        """For these documents' entries in the bands, in order: ids, and those before and after with the key, or 0."""
        own = _sorted(_entries_of(documents, _places(documents)[:_AUTHORS]))
        places = own[:, 0]
        self._read(_HOLDING, places[self._last_places(places) < places])
        # Only an entry at the edge of its page has a neighbour in another.
        self._read("low < asked.value ORDER BY low DESC", places[np.isin(places, list(self._pages))])
        if later:
            self._read("low > asked.value ORDER BY low", places[self._last_places(places) == places])
        # A pair of zeros at either end stands for no neighbour.
        entries = _unpack([bytes(_ENTRY.size), *(self._pages[low] for low in sorted(self._pages)), bytes(_ENTRY.size)])
        at = np.searchsorted(entries[1:-1, 0], places) + 1
        while (tied := entries[at, 1] != own[:, 1]).any():
            at += tied
        keys = places >> _TIME_BITS
        before, after = (
            np.where((side[:, 0] >> _TIME_BITS) == keys, side[:, 1], 0) for side in (entries[at - 1], entries[at + 1])
        )
        return own[:, 1], before, after

    def _last_places(self, places: NDArray) -> NDArray:
        """For each place, the last in the nearest page at or below it that has been read; -1 if there is none."""
        lows = sorted(self._pages)
        last = _unpack([self._pages[low][-_ENTRY.size :] or bytes(_ENTRY.size) for low in lows])[:, 0]
        return np.r_[-1, last][np.searchsorted(lows, places, "right")]

    def _read(self, choice: str, places: NDArray) -> None:
        if not len(places):
            return
        chosen = f"SELECT (SELECT low FROM {_TABLE} WHERE {self._these} AND {choice} LIMIT 1)"
        chosen += f" FROM {sql.listed('asked')}"
        query = f"SELECT low, entries FROM {_TABLE} WHERE {self._these} AND {sql.looked_up('low', chosen)}"
        self._pages.update(sql.rows(query, [sql.integers(places)]))


def _places(documents: NDArray) -> list[NDArray]:
    """For each band and then for authors, each document's place; -1 where it has no author."""
    time = time_order(documents) % (1 << _TIME_BITS)
    keys = copies.band_keys(mentions.words_of(documents), documents["guard"]).T
    bands = [(band << copies.KEY_BITS | key.astype(np.int64)) << _TIME_BITS | time for band, key in enumerate(keys)]
    return [*bands, np.where(documents["author"] > 0, _author_keys(documents) << _TIME_BITS | time, -1)]


def _author_keys(documents: NDArray) -> NDArray:
    top_bits = documents["author"].astype(np.int64) >> (32 - copies.KEY_BITS)
    return _AUTHORS << copies.KEY_BITS | top_bits


def _entries_of(documents: NDArray, bands: list[NDArray]) -> NDArray:
    entries = np.c_[np.concatenate(bands), np.tile(documents["document_id"], len(bands))]
    return entries[entries[:, 0] >= 0]


def _offset(page: bytes, place: int, pk: int) -> int:
    """Where in a page this entry belongs, in bytes."""
    numbers = memoryview(page).cast("q")
    places, ids = numbers[::2], numbers[1::2]
    at = bisect_left(places, place)
    while at < len(places) and places[at] == place and ids[at] < pk:
        at += 1
    return at * _ENTRY.size


def _sorted(entries: NDArray) -> NDArray:
    entries = entries.take(np.argsort(entries[:, 0]), axis=0)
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
    return [(one, packed[edges[at] * _ENTRY.size : edges[at + 1] * _ENTRY.size]) for at, one in enumerate(lows)]


def _unpack(packed: Sequence[bytes]) -> NDArray:
    """Rows of place and document id."""
    return np.frombuffer(b"".join(packed), "<i8").reshape(-1, 2)
