"""Mentions as NumPy arrays: loading them as they stood in some batch, and storing new versions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.db import connection
from numpy.typing import NDArray

from apps.core import clock, sql
from apps.markets.coins import MARKET_ID
from apps.sentiment.models import CURRENT, Batch
from apps.sentiment.storage import batches

SCORE_UNIT, WEIGHT_UNIT, ENGAGEMENT_UNIT = 10_000, 1_000_000, 1_000
"""Scores and weights are integers, so that sums kept up by differences equal sums made from scratch."""

NOWHERE = -1
"""The coin of the one mention of a document that counts in no series: it is off the subject, or set aside."""
NO_EVENT = -1

ABSENT, UNCOUNTED, COUNTED, UNDECIDED, WITHDRAWN = range(5)
"""Values of `first_part`. In backfill's first vintage a mention is missing, in `raw_volume` only, or in `volume` too;
or it will be there once it has a weight; or it is to be as if it had never been, whether it came late or not."""

_COLUMNS = [
    ("document_id", "<i8"),
    ("coin", "<i4"),
    ("published_at", "<i8"),
    ("source", "<i4"),
    ("kind", "i1"),
    ("language", "<U2"),
    ("event", "i1"),
    ("late", "?"),
    ("spam", "?"),
    ("known", "?"),
    ("score", "<i2"),
    ("label", "i1"),
    ("copy", "?"),
    ("weight", "<i4"),
    ("engagement", "<i4"),
]
_DETAILS = np.dtype(
    [
        ("gone", "?"),  # The mention has ended: a rescoring no longer finds it, or its document was withdrawn.
        # What a late mention adds to the first vintage, which no rescoring changes.
        ("first_part", "i1"),
        ("first_score", "<i2"),
        ("first_label", "i1"),
        ("first_event", "i1"),
        ("first_weight", "<i4"),
        ("first_engagement", "<i4"),
        # The document's signature for finding copies. The top half of the market's `guard` is a hash of its coins.
        ("bits", "V32"),
        ("guard", "<u4"),
        ("tiebreak", "<u2"),  # Orders documents of the same second, whichever arrived first. See `time_order`.
        ("author", "<u4"),  # A hash of author and day: it limits an author within the day, and links no two days.
    ]
)
MENTION = np.dtype(_COLUMNS + _DETAILS.descr)
FIRST_FIELDS = [name for name in _DETAILS.names or () if name.startswith("first_")]

_ROW = np.dtype([*_COLUMNS, ("details", f"V{_DETAILS.itemsize}")])
"""The same bytes as the table holds them."""
_VERSIONED_ROW = np.dtype([*_ROW.descr, ("batch", "<i8")])
_NAMES = _ROW.names or ()
_SELECT = f"""SELECT {", ".join(f'"{name}"' for name in _NAMES)}, batch FROM sentiment_mention m"""
_ROWS_AT_ONCE = 20_000
_COIN_BITS = 20
_KEY = f"(document_id * {1 << _COIN_BITS} + coin + 1)"


def visible(batch: int | None = None, alias: str = "m") -> str:
    """The SQL condition that a row of `sentiment_mention` is the version that readers see in a batch, or now."""
    batch = batches.visible_batch() if batch is None else batch
    return f"{alias}.batch <= {batch:d} AND {alias}.until > {batch:d}"


def join(parts: Sequence[NDArray]) -> NDArray:
    # As plain bytes, which NumPy copies many times faster than field by field.
    return np.concatenate([np.zeros(0, "u1"), *(np.ascontiguousarray(part).view("u1") for part in parts)]).view(MENTION)


def take(mentions: NDArray, which: NDArray) -> NDArray:
    """`mentions[which]`, also as plain bytes."""
    return _as_bytes(mentions)[which].view(MENTION)


def _as_bytes(mentions: NDArray) -> NDArray:
    return mentions.view(f"V{MENTION.itemsize}")


def keys(mentions: NDArray) -> NDArray:
    return key(mentions["document_id"], mentions["coin"])


def key(document_id: NDArray, coin: NDArray) -> NDArray:
    """One integer for each document and coin."""
    return document_id << _COIN_BITS | (coin + 1)


def match(one: NDArray, other: NDArray) -> tuple[NDArray, NDArray]:
    """The positions in each of the mentions that both have."""
    return np.intersect1d(keys(one), keys(other), assume_unique=True, return_indices=True)[1:]


def in_series(mentions: NDArray) -> NDArray:
    return ~mentions["gone"] & (mentions["coin"] != NOWHERE)


def days_of(mentions: NDArray) -> NDArray:
    return mentions["published_at"] // clock.DAY * clock.DAY


def words_of(mentions: NDArray) -> NDArray:
    """The signatures' bits, as four integers each."""
    return np.ascontiguousarray(mentions["bits"]).view("<u8").reshape(-1, 4)


def differ(one: NDArray, other: NDArray) -> NDArray:
    """Row by row."""
    return _as_bytes(one) != _as_bytes(other)


def difference(old: NDArray, new: NDArray) -> tuple[NDArray, NDArray]:
    """The rows of each that the other does not hold exactly."""
    in_old, in_new = match(old, new)
    same = _as_bytes(old)[in_old] == _as_bytes(new)[in_new]
    if not same.any():
        return old, new
    return take(old, np.delete(np.arange(len(old)), in_old[same])), take(
        new, np.delete(np.arange(len(new)), in_new[same])
    )


def of_documents(ids: Sequence[int] | NDArray, batch: int | None = None) -> NDArray:
    """What readers see of these documents in a batch, or now."""
    # "+ 0" keeps the planner from using the index on `coin`.
    return _load(f"{sql.among('document_id')} AND coin + 0 >= 0 AND {visible(batch)}", [sql.integers(ids)])[0]


def latest(ids: Sequence[int] | NDArray, batch: int, own: int = -1) -> NDArray:
    """The last version of each mention of these documents up to `batch`, ended ones too. Those of batch `own` win."""
    return _last_versions(sql.among("document_id"), [sql.integers(ids)], batch, own)


def latest_of_days(days: NDArray, batch: int, own: int = -1) -> NDArray:
    return join([_last_versions(_ON_DAYS, run, batch, own) for run in _runs(days)])


def count_by_day(days: NDArray) -> dict[int, int]:
    """About how many documents each of these days holds, by its number since the epoch. Every version counts."""
    query = f"SELECT published_at / {clock.DAY}, count(*) {_DOCUMENTS_BETWEEN} GROUP BY 1"
    return {day: count for run in _runs(days) for day, count in sql.rows(query, run)}


def written_by(batch: int, ids: Sequence[int] | NDArray) -> NDArray:
    return _load(f"{sql.among('document_id')} AND batch = %s", [sql.integers(ids), batch])[0]


def histories(days: NDArray, batch: Batch) -> tuple[NDArray, NDArray]:
    """Every version on these days that a batch's writer sees, and the batch that made each. By mention, then batch."""
    parts = [_load(f"{_ON_DAYS} AND (batch <= {batch.before:d} OR batch = {batch.pk:d})", run) for run in _runs(days)]
    found, made_in = join([part[0] for part in parts]), np.concatenate([part[1] for part in parts])
    order = np.lexsort((made_in, keys(found)))
    return take(found, order), made_in[order]


def versions(ids: Sequence[int] | NDArray, batch: int) -> tuple[NDArray, NDArray]:
    """Every version up to a visible batch, and its own batch, of these documents. By mention, then batch."""
    found, made_in = _load(f"{sql.among('document_id')} AND batch <= {batch:d}", [sql.integers(ids)])
    order = np.lexsort((made_in, keys(found)))
    return take(found, order), made_in[order]


def rows_to_store(batch: int, new: NDArray) -> list[tuple[Any, ...]]:
    """Made apart from `store`, so that no lock is held meanwhile."""
    new = take(new, np.argsort(keys(new)))
    rows = new.view(_ROW)
    until = np.where(new["gone"], batch, CURRENT).tolist()
    return list(zip(*(rows[name].tolist() for name in _NAMES), [batch] * len(new), until, strict=True))


def store(batch: int, rows: list[tuple[Any, ...]], replacing: NDArray) -> None:
    """Add versions to an unfinished batch, in place of the mentions `replacing`."""
    if len(replacing):
        sql.rows(f"DELETE FROM sentiment_mention WHERE {_these()} AND batch = %s", [*_listed(replacing), batch])
        end_earlier(batch, replacing)
    sql.insert("sentiment_mention", (*_NAMES, "batch", "until"), rows)


def end_earlier(batch: int, mentions: NDArray) -> None:
    """Let the earlier versions of these mentions end at `batch`, if not before."""
    query = f"UPDATE sentiment_mention SET until = %s WHERE {_these()} AND batch < %s AND until > %s"
    sql.rows(query, [batch, *_listed(mentions), batch, batch])


def discard(batch: int, ids: Sequence[int] | NDArray) -> None:
    """Undo what a batch that will never be visible did to these documents."""
    these = [sql.integers(ids), batch]
    sql.rows(f"DELETE FROM sentiment_mention WHERE {sql.among('document_id')} AND batch = %s", these)
    sql.rows(f"UPDATE sentiment_mention SET until = {CURRENT} WHERE {sql.among('document_id')} AND until = %s", these)


_DOCUMENTS_BETWEEN = (
    f"FROM sentiment_mention WHERE coin IN ({NOWHERE}, {MARKET_ID}) AND published_at >= %s AND published_at < %s"
)
_ON_DAYS = sql.looked_up("document_id", f"SELECT document_id {_DOCUMENTS_BETWEEN}")


def _runs(days: NDArray) -> list[list[int]]:
    """The start and end of each run of days."""
    runs = np.split(days, np.flatnonzero(np.diff(days) > clock.DAY) + 1) if len(days) else []
    return [[int(run[0]), int(run[-1]) + clock.DAY] for run in runs]


def _these() -> str:
    return f"{sql.among('document_id')} AND {sql.among(_KEY)}"


def _listed(mentions: NDArray) -> list[str]:
    return [sql.integers(np.unique(mentions["document_id"])), sql.integers(keys(mentions))]


def _last_versions(condition: str, parameters: Sequence[Any], batch: int, own: int) -> NDArray:
    in_force_or_ended = f"batch <= {batch:d} AND (until > {batch:d} OR until = batch)"
    found, made_in = _load(f"{condition} AND ({in_force_or_ended} OR batch = {own:d})", parameters)
    order = np.lexsort((made_in, keys(found)))
    is_last = np.diff(keys(found)[order], append=-1) != 0
    return found if is_last.all() else take(found, order[is_last])


def _load(condition: str, parameters: Sequence[Any]) -> tuple[NDArray, NDArray]:
    """Mentions, and the batch that made each."""
    parts, made_in = [], [np.zeros(0, np.int64)]
    with connection.cursor() as cursor:
        cursor.execute(f"{_SELECT} WHERE {condition}", parameters)
        # In steps, since a row takes six times the memory as a tuple.
        while rows := cursor.fetchmany(_ROWS_AT_ONCE):
            loaded = np.array(rows, _VERSIONED_ROW)
            parts.append(loaded.view("u1").reshape(len(rows), -1)[:, : MENTION.itemsize].ravel().view(MENTION))
            made_in.append(loaded["batch"].copy())
    return join(parts), np.concatenate(made_in)
