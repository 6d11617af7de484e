"""How candles and indicator values change. Nothing is overwritten, so a read `as_of` some time stays repeatable.

A correction is a new row. A row that is taken back stays, with the time at which that happened.
"""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple

from django.db import transaction

from apps.core import sql
from apps.markets import data_version
from apps.markets.models import Candle, IndicatorValue, Repeat

IN_FORCE = "ingested_at <= %s AND (withdrawn_at IS NULL OR withdrawn_at > %s)"
"""A condition on rows, whose parameters `in_force_at` gives."""

_thread = threading.local()


class Counts(NamedTuple):
    added: int = 0
    changed: int = 0
    known: int = 0


class Stored(NamedTuple):
    values: tuple[Any, ...]
    id: int
    brought_by: int | None


def in_force_at(as_of: datetime | None) -> list[float]:
    return [as_of.timestamp() if as_of else 1e18] * 2


def stamp() -> float:
    """The time to give rows that are stored or taken back now."""
    if (stamps := getattr(_thread, "stamps", None)) is None:
        return time.time()
    if not stamps:
        stamps.append(time.time())
    return stamps[0]


@contextmanager
def stamped_at_its_end() -> Iterator[None]:
    """A transaction that may be long. No reader sees its rows until it ends, so no `as_of` before then should."""
    _thread.stamps = stamps = list[float]()
    try:
        with transaction.atomic():
            yield
            end = time.time()
    finally:
        del _thread.stamps
    for began in stamps:
        with transaction.atomic():
            for column in ("ingested_at", "withdrawn_at"):
                Candle.objects.filter(**{column: began}).update(**{column: end})
                IndicatorValue.objects.filter(**{column: began}).update(**{column: end})
            data_version.bump()


def append(
    model: type[Candle | IndicatorValue],
    series: dict[str, Any],
    names: tuple[str, ...],
    given: dict[int, tuple[Any, ...]],
    brought_by: int | None,
) -> Counts:
    """Store those values, by start, that are new or changed. `series` holds the columns that all the rows share."""
    stored = latest(model, series, names, min(given, default=0), max(given, default=0))
    now, rows, changed, repeated = stamp(), [], 0, []
    for start, values in given.items():
        before = stored.get(start)
        if before is None or before.values != values:
            changed += before is not None
            rows.append((*series.values(), start, now, brought_by, *values))
        elif before.brought_by not in (None, brought_by):
            repeated.append(before.id)
    table = model._meta.db_table
    sql.insert(table, (*series, "start", "ingested_at", "brought_by", *names), rows, "ON CONFLICT DO NOTHING")
    if repeated and brought_by is None:
        sql.rows(f"UPDATE {table} SET brought_by = NULL WHERE {sql.among('id')}", [sql.integers(repeated)])
    elif repeated and brought_by:
        Repeat.objects.create(brought_by=brought_by, table=table, rows=repeated)
    return Counts(len(rows) - changed, changed, len(given) - len(rows))


def latest(
    model: type[Candle | IndicatorValue], series: dict[str, Any], names: tuple[str, ...], first: int, last: int
) -> dict[int, Stored]:
    same = " AND ".join(f'"{column}" = %s' for column in series)
    found = sql.rows(
        f"SELECT start, id, brought_by, {', '.join(names)} FROM {model._meta.db_table}"
        f" WHERE {same} AND start BETWEEN %s AND %s AND withdrawn_at IS NULL ORDER BY start, ingested_at",
        [*series.values(), first, last],
    )
    return {row[0]: Stored(row[3:], row[1], row[2]) for row in found}


def pass_on(model: type[Candle | IndicatorValue], import_id: int) -> Counter[int]:
    """Before an undo, hand its rows to the later imports that held them too. Returns how many each took."""
    table, taken = model._meta.db_table, Counter[int]()
    Repeat.objects.filter(brought_by=import_id, table=table).delete()
    for repeat in Repeat.objects.filter(table=table).order_by("pk").iterator(chunk_size=1):
        moved = sql.rows(
            f"UPDATE {table} SET brought_by = %s WHERE brought_by = %s AND {sql.among('id')} RETURNING withdrawn_at",
            [repeat.brought_by, import_id, sql.integers(repeat.rows)],
        )
        taken.update(repeat.brought_by for (withdrawn_at,) in moved if withdrawn_at is None)
    return taken
