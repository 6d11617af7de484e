"""Moves release 0.1.0's series into the new tables. The layouts of both are spelt out here, as they were then."""

import time
from collections import defaultdict
from itertools import groupby
from typing import Any

import numpy as np
from django.db import migrations
from numpy.typing import NDArray

from apps.core import sql

CURRENT, DAY, FIVE_MINUTES = 2**62, 86400, 300

SHARED = [("late", "?"), ("spam", "?"), ("known", "?"), ("score", "<i2"), ("label", "i1")]
WEIGHTS = [("copy", "?"), ("weight", "<i4"), ("engagement", "<i4")]
FIRST = [("document_id", "<i8"), ("coin", "<i4"), ("published_at", "<i8")]
OLD_COLUMNS = [*FIRST, ("kind", "i1"), *SHARED, ("first_score", "<i2"), ("first_label", "i1"), *WEIGHTS]
OLD = np.dtype([*OLD_COLUMNS, ("bits", "V32"), ("guard", "<u4"), ("lean", "i1"), ("order", "<u4"), ("author", "<u4")])
OLD_ROW = np.dtype([*OLD_COLUMNS, ("signature", "V45")])

COLUMNS = [*FIRST, ("source", "<i4"), ("kind", "i1"), ("language", "<U2"), ("event", "i1"), *SHARED, *WEIGHTS]
DETAILS = [
    *(("gone", "?"), ("first_part", "i1"), ("first_score", "<i2"), ("first_label", "i1"), ("first_event", "i1")),
    *(("first_weight", "<i4"), ("first_engagement", "<i4"), ("bits", "V32"), ("guard", "<u4")),
    *(("tiebreak", "<u2"), ("author", "<u4")),
]
NEW = np.dtype(COLUMNS + DETAILS)
NEW_ROW = np.dtype([*COLUMNS, ("details", f"V{np.dtype(DETAILS).itemsize}")])


def convert(apps: Any, schema_editor: Any) -> None:
    # A batch that was cut off is shown as far as it got. Its parcels are published again, which finishes them.
    ((last_stamp,),) = sql.rows("SELECT coalesce(max(visible_at), 0) FROM sentiment_batch")
    sql.rows("UPDATE sentiment_batch SET visible_at = %s WHERE visible_at IS NULL", [max(last_stamp, int(time.time()))])
    batches = np.array(sql.rows("SELECT id, visible_at FROM sentiment_batch ORDER BY id"), np.int64).reshape(-1, 2)
    sql.rows("UPDATE sentiment_batch SET visible_at = visible_at * 1000")
    _parcels(apps)
    if len(batches):
        newest = int(batches[-1, 0])
        _mentions(batches)
        _revisions()
        _coverage()
        _five_minutes(schema_editor.connection, newest)
        _tracked_coins(apps)
        apps.get_model("sentiment", "Change").objects.create(batch_id=newest, documents=b"", buckets=b"")


def _converted(old: NDArray) -> tuple[NDArray, NDArray]:
    """The mentions, and when each one's document was stored."""
    query = f"SELECT id, source_id, ingested_at FROM documents_document WHERE {sql.among('id')} ORDER BY id"
    documents = np.array([(0, 0, 0), *sql.rows(query, [sql.integers(np.unique(old["document_id"]))])], np.int64)
    documents = documents[np.searchsorted(documents[:, 0], old["document_id"], "right") - 1]
    new = np.zeros(len(old), NEW)
    for name in set(OLD.names or ()) & set(NEW.names or ()):
        new[name] = old[name]
    new["source"], new["event"], new["first_event"], new["tiebreak"] = documents[:, 1], -1, -1, old["order"] >> 19
    new["first_part"] = old["late"] * np.where(old["copy"] | old["spam"], 1, 2)
    new["first_label"] *= old["known"]
    new["first_weight"], new["first_engagement"] = old["weight"], old["engagement"]
    return new, documents[:, 2]


def _parcels(apps: Any) -> None:
    parcels = apps.get_model("sentiment", "ScoredParcel").objects
    for pk in list(parcels.values_list("pk", flat=True)):
        new = _converted(np.frombuffer(parcels.get(pk=pk).mentions, OLD))[0]
        new["first_part"] = new["late"] * 3
        parcels.filter(pk=pk).update(mentions=new.tobytes(), batch=None)


def _mentions(batches: NDArray) -> None:
    """They had no versions. Each is taken to have come with the first batch after its document was stored."""
    columns = ", ".join(f'"{name}"' for name in OLD_ROW.names or ())
    query = f"SELECT {columns} FROM sentiment_releasedmention WHERE document_id >= %s AND document_id < %s"
    ((last,),) = sql.rows("SELECT coalesce(max(document_id), 0) FROM sentiment_releasedmention")
    newest = batches[-1, 0]
    for low in range(0, last + 1, 20_000):
        new, stored_at = _converted(np.array(sql.rows(query, [low, low + 20_000]), OLD_ROW).view(OLD))
        arrival = batches[np.minimum(np.searchsorted(batches[:, 1], stored_at, "right"), len(batches) - 1), 0]
        # One that was rescored since gets a version as first scored, which a withdrawal takes out of its first vintage.
        rescored = ~new["late"] & (new["score"] != new["first_score"]) & (arrival < newest)
        first = new[rescored]
        first["score"], first["label"] = first["first_score"], first["first_label"]
        for found, made_in, until in (
            (first, arrival[rescored], newest),
            (new, np.where(rescored, newest, arrival), CURRENT),
        ):
            rows = zip(found.view(NEW_ROW).tolist(), made_in.tolist(), strict=True)
            names = (*(NEW_ROW.names or ()), "batch", "until")
            sql.insert("sentiment_mention", names, [(*row, batch, int(until)) for row, batch in rows])


def _revisions() -> None:
    sql.rows(
        "INSERT INTO sentiment_revision (bucket, batch, state, sums) SELECT"
        f' CAST(series AS BIGINT) * {2**26} + CASE "interval" WHEN {DAY} THEN 2 ELSE 1 END * {2**24}'
        f" + start / {FIVE_MINUTES}, batch_id, CASE WHEN sums IS NULL THEN 2 WHEN until = {CURRENT} THEN 0 ELSE 1 END,"
        " sums FROM sentiment_releasedrevision WHERE series >= 0"
    )


def _coverage() -> None:
    """Its rows gain the import, so that undoing one takes out what it covered."""
    by_day, by_source = defaultdict(set), defaultdict(set)
    for source, day, brought_by in sql.rows(
        f"SELECT DISTINCT source_id, published_at / {DAY} * {DAY}, coalesce(brought_by_id, 0) FROM documents_document"
    ):
        by_day[source, day].add(brought_by)
        by_source[source].add(brought_by)
    rows = []
    for day, batch, until, packed in sql.rows(
        "SELECT start, batch_id, until, sums FROM sentiment_releasedrevision WHERE series = -1"
    ):
        new = [
            [*row, brought_by]
            for row in np.frombuffer(packed, "<i4").reshape(-1, 7).tolist()
            for brought_by in by_day.get((row[0], day)) or (by_source[row[0]] if len(by_source[row[0]]) == 1 else [0])
        ]
        bucket = -(2**26) + 2 * 2**24 + day // FIVE_MINUTES
        rows.append((bucket, batch, int(until != CURRENT), np.array(sorted(new), "<i4").tobytes()))
    sql.insert("sentiment_revision", ("bucket", "batch", "state", "sums"), rows)


def _five_minutes(connection: Any, newest: int) -> None:
    def sums(score: str, label: str) -> str:
        counted, weight = 'NOT "copy" AND NOT spam', "CAST(weight AS BIGINT)"
        engaged = f"(({weight} * engagement + 999) / 1000)"
        counts = [counted, f"{counted} AND known AND {label} > 0", f"{counted} AND known AND {label} < 0"]
        parts = ["1", *(f"CASE WHEN {count} THEN 1 ELSE 0 END" for count in counts), "0", weight, f"{weight} * {score}"]
        parts += [f"{weight} * {score} * {score} / 10000", engaged, f"{engaged} * {score}"]
        return ", ".join(f"CAST(sum({part}) AS BIGINT)" for part in parts)

    def groups() -> Any:
        while some := cursor.fetchmany(10_000):
            yield from some

    rows = []
    with connection.chunked_cursor() as cursor:
        cursor.execute(
            f"SELECT published_at / {FIVE_MINUTES}, coin, kind, late, {sums('score', 'label')},"
            f" {sums('first_score', 'first_label')} FROM sentiment_releasedmention GROUP BY 1, 2, 3, 4 ORDER BY 1"
        )
        for step, found in groupby(groups(), lambda row: row[0]):
            buckets: defaultdict[int, defaultdict[int, Any]] = defaultdict(
                lambda: defaultdict(lambda: np.zeros(10, int))
            )
            for _, coin, kind, late, *values in found:
                now, first = np.array(values).reshape(2, 10)
                for layer, row in ((1, first), (2, now - first)) if late else ((0, now),):
                    buckets[coin][layer * 32 + kind] += row
                    buckets[0][layer * 32 + kind][4] += row[1] * (coin != 0)
            for coin, slots in buckets.items():
                packed = np.array([[slot, *row] for slot, row in sorted(slots.items()) if row.any()], "<i8").tobytes()
                rows.append((coin * 2**26 + step, newest, 0, packed))
            if len(rows) > 10_000:
                sql.insert("sentiment_revision", ("bucket", "batch", "state", "sums"), rows)
                rows = []
    sql.insert("sentiment_revision", ("bucket", "batch", "state", "sums"), rows)


def _tracked_coins(apps: Any) -> None:
    """That release showed a coin's history as quiet until it was found, so every coin counts from the start."""
    used = apps.get_model("sentiment", "Batch").objects.values("edition")
    lists = apps.get_model("sentiment", "Edition").objects.filter(pk__in=used).values_list("coins", flat=True)
    coins = {coin[0] for listed in lists for coin in listed}
    model = apps.get_model("sentiment", "TrackedCoin")
    model.objects.bulk_create(model(coin=coin, batch=0) for coin in sorted(coins))


class Migration(migrations.Migration):
    dependencies = [("sentiment", "0003_versions_and_log")]
    operations = [migrations.RunPython(convert)]
