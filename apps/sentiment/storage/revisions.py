"""Reading and writing revisions of buckets, whatever they hold."""

from collections.abc import Sequence
from datetime import datetime
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from apps.core import clock, sql
from apps.core.errors import Invalid
from apps.sentiment.models import CURRENT

COVERAGE = -1
_TABLE = "sentiment_revision"
_COLUMNS = ("series", "interval", "start", "batch_id", "until", "sums")
_SERIES = 'series = %s AND "interval" = %s'
VISIBLE_BATCH = "SELECT id FROM sentiment_batch WHERE visible_at <= %s ORDER BY visible_at DESC, id DESC LIMIT 1"


class Revisions(NamedTuple):
    """Revisions in order of start and batch, with all their packed rows in one array."""

    start: NDArray
    visible_at: NDArray
    edition: NDArray
    rows: NDArray
    owner: NDArray
    """For each row, the position of its revision."""


def visible_batch(as_of: datetime | None = None) -> int:
    """The newest batch that readers could see at that time, or now; 0 if there was none."""
    found = sql.rows(VISIBLE_BATCH, [clock.epoch(min(as_of, clock.now()) if as_of else clock.now())])
    return found[0][0] if found else 0


def unpack(packed: Sequence[bytes], width: int, dtype: str = "<i8") -> tuple[NDArray, NDArray]:
    """All rows, and for each the position of the bucket it came from."""
    rows = np.frombuffer(b"".join(packed), dtype).reshape(-1, width)
    sizes = np.fromiter(map(len, packed), np.int64, len(packed)) // (width * rows.itemsize)
    return rows, np.repeat(np.arange(len(packed)), sizes)


def read(series: int, starts: range, batch: int, width: int, dtype: str = "<i8", *, every: bool = False) -> Revisions:
    """The revisions in force in `batch`, or with `every` all that are kept up to it."""
    found = sql.rows(
        f"SELECT start, visible_at, edition_id, sums FROM {_TABLE} JOIN sentiment_batch ON id = batch_id"
        f" WHERE {_SERIES} AND start >= %s AND start < %s AND batch_id <= %s AND until > %s"
        f"{' AND sums IS NOT NULL' if every else ''} ORDER BY start, batch_id",
        [series, starts.step, starts.start, starts.stop, batch, 0 if every else batch],
    )
    *numbers, packed = zip(*found, strict=True) if found else ((), (), (), ())
    if None in packed:
        raise Invalid(
            "Revisions from that time have been pruned. Ask for a later time, or vintage=first.", field="as_of"
        )
    start, visible_at, edition = np.array(numbers, np.int64)
    return Revisions(start, visible_at, edition, *unpack(packed, width, dtype))


def newest(series: int, interval: int, starts: Sequence[int] | NDArray) -> dict[int, bytes]:
    """These buckets as last written, whether visible yet or not."""
    query = f"SELECT start, sums FROM {_TABLE} WHERE {_SERIES} AND {sql.among('start')} AND until = %s"
    return dict(sql.rows(query, [series, interval, sql.integers(starts), CURRENT]))


def write(batch: int, series: int, interval: int, buckets: dict[int, bytes], *, replacing: Sequence[int]) -> None:
    """Give these buckets new contents in an unfinished batch. `replacing` names those that exist already."""
    rows = [(series, interval, start, batch, CURRENT, sums) for start, sums in buckets.items()]
    if not replacing:
        sql.insert(_TABLE, _COLUMNS, rows)
        return
    sql.rows(
        f"UPDATE {_TABLE} SET until = %s WHERE {_SERIES} AND {sql.among('start')} AND until = %s AND batch_id < %s",
        [batch, series, interval, sql.integers(replacing), CURRENT, batch],
    )
    sql.upsert(_TABLE, _COLUMNS, rows, key=_COLUMNS[:4])


def thin_open(series: Sequence[int]) -> None:
    """Keep, of a bucket that is still open, only each hour's first revision and the latest."""
    now = clock.epoch(clock.now())
    for interval in (clock.HOUR, clock.DAY):
        found = sql.rows(
            f"SELECT series, start, visible_at / {clock.HOUR}, batch_id, until FROM {_TABLE}"
            f' JOIN sentiment_batch ON id = batch_id WHERE {sql.among("series")} AND "interval" = %s AND start > %s'
            " AND until < %s ORDER BY series, start, batch_id",
            [sql.integers(series), interval, now - interval, CURRENT],
        )
        for (one, start, _), group in groupby(found, lambda row: row[:3]):
            first, *later = group
            if later:
                merge(one, interval, start, first[3], later[-1][4])


def merge(series: int, interval: int, start: int, batch: int, until: int) -> None:
    """Let the revision made in `batch` stand for all those up to `until`."""
    bucket, key = f"{_SERIES} AND start = %s", [series, interval, start]
    sql.rows(f"DELETE FROM {_TABLE} WHERE {bucket} AND batch_id > %s AND batch_id < %s", [*key, batch, until])
    sql.rows(f"UPDATE {_TABLE} SET until = %s WHERE {bucket} AND batch_id = %s", [until, *key, batch])


def runs(values: NDArray) -> list[slice]:
    """Slices of equal neighbours."""
    edges = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return [slice(low, high) for low, high in pairwise(edges) if high > low]


def days_changed(series: Sequence[int], after: int, batch: int) -> dict[int, int]:
    """For each day revised by the batches from just after one to another, the newest to do so."""
    return dict(
        sql.rows(
            f'SELECT start, max(batch_id) FROM {_TABLE} WHERE {sql.among("series")} AND "interval" = %s'
            " AND batch_id > %s AND batch_id <= %s GROUP BY start",
            [sql.integers(series), clock.DAY, after, batch],
        )
    )
