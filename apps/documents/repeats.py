"""Documents that more than one source or import brought.

One of them holds the document, and each of the others leaves a `Repeat`. So when the holder is taken back, the document
passes to the next, as if that one had brought it first. The operator always comes before a `write` key.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson
from django.db import connection

from apps.core import sql
from apps.documents import rows, sources
from apps.documents.identity import displaced_key
from apps.documents.models import Document, Import, Repeat, Source, Withdrawal
from apps.documents.rows import AUTHOR, COLUMNS, CONTENT, IMPORT, INGESTED_AT, KEY, SCORED, SOURCE, Row

_AT_ONCE = 5_000
_SELECT = f"""SELECT id, erased_at, "{'", "'.join(COLUMNS)}" FROM documents_document"""


class Held(NamedTuple):
    id: int
    erased: bool
    row: Row


class Settled(NamedTuple):
    added: dict[int, Row]
    """Stored after all, since only a key's different document stood in their way."""
    taken_over: dict[int, Row]


def settle(source: Source, known: dict[bytes, Row]) -> Settled:
    """Decide who holds each of these rows of `source`, whose keys were taken."""
    keys, settled = list(known), Settled({}, {})
    others = [
        held
        for at in range(0, len(keys), _AT_ONCE)
        for held in _held(f'"key" IN ({", ".join(["%s"] * len(keys[at : at + _AT_ONCE]))})', keys[at : at + _AT_ONCE])
        if _holder(held.row) != _holder(known[held.row[KEY]])
    ]
    if not others:
        return settled
    of_keys = sources.of_write_keys()
    running = set(Import.objects.filter(finished_at=None).values_list("pk", flat=True))
    repeats, displaced = [], []
    for held in others:
        ours = known[held.row[KEY]]
        comes_first = not _is_posted(ours, of_keys)
        beats_a_key = comes_first and _is_posted(held.row, of_keys)
        same = held.row[SCORED] == ours[SCORED] and held.row[AUTHOR] in (None, ours[AUTHOR])
        if beats_a_key and (held.erased or not same):
            Document.objects.filter(pk=held.id).update(key=displaced_key(ours[KEY]))
            displaced.append(ours)
        # An unfinished import may yet be discarded, and what a collector brings should not wait for it.
        elif beats_a_key or (comes_first and held.row[IMPORT] in running and not held.erased):
            taken = (*ours[: SCORED.start], *held.row[SCORED], *ours[SCORED.stop :])
            settled.taken_over[held.id] = taken
            repeats.append((Held(held.id, False, taken), held.row))
        else:
            repeats.append((held, ours))
    _move(settled.taken_over)
    _remember(repeats)
    settled.added.update(rows.insert(displaced))
    return settled


class Heirs(NamedTuple):
    kept: dict[int, Row]
    """Documents that have passed to another holder as they are."""
    replacements: dict[int, Row]
    """By the id of a document that must go, the row of another holder who has it differently."""
    going: list[Held]


def pass_on(ids: Sequence[int]) -> Heirs:
    """Hand each of these documents to whoever brought it next. Their holder's own repeats must be gone by now."""
    held = {one.id: one for one in _held(f"{sql.among('id')} AND withdrawn_at IS NULL", [sql.integers(ids)])}
    waiting = sql.rows(
        "SELECT document_id, source_id, brought_by, seen_at, differences FROM documents_repeat"
        f" WHERE {sql.among('document_id')}",
        [sql.integers(held)],
    )
    of_keys, best = sources.of_write_keys(), dict[int, Row]()
    offers = [(pk, _restored(held[pk].row, *repeat)) for pk, *repeat in waiting]
    offers.sort(key=lambda one: (_is_posted(one[1], of_keys), one[1][INGESTED_AT], one[1][IMPORT] or 0))
    for pk, row in offers:
        best.setdefault(pk, row)
    kept = {pk: row for pk, row in best.items() if row[SCORED] == held[pk].row[SCORED]}
    _move(kept)
    _execute_many(
        "DELETE FROM documents_repeat WHERE document_id = %s AND source_id = %s AND brought_by = %s",
        [(pk, *_holder(row)) for pk, row in best.items()],
    )
    # The others' differences were from a row that is no longer there.
    _remember([(Held(pk, held[pk].erased, best[pk]), row) for pk, row in offers if row is not best[pk]])
    replacements = {pk: row for pk, row in best.items() if pk not in kept}
    return Heirs(kept, replacements, [one for pk, one in held.items() if pk not in kept])


def succeed(heirs: Heirs, withdrawal: Withdrawal | None = None) -> None:
    """Once the keys of the documents that go are free: give them to their heirs, and queue what changed hands."""
    wanted = {displaced_key(one.row[KEY]): one for one in heirs.going}
    of_keys, replacements = sources.of_write_keys(), dict(heirs.replacements)
    for pk, key in Document.objects.filter(key__in=wanted if of_keys else ()).values_list("pk", "key"):
        gone = wanted[bytes(key)]
        if gone.id not in replacements or _is_posted(replacements[gone.id], of_keys):
            replacements.pop(gone.id, None)
            Document.objects.filter(pk=pk).update(key=gone.row[KEY])
    new = rows.insert(replacements.values())
    earlier = {row[KEY]: pk for pk, row in replacements.items()}
    _execute_many(
        "UPDATE documents_repeat SET document_id = %s WHERE document_id = %s",
        [(pk, earlier[row[KEY]]) for pk, row in new.items()],
    )
    by_holder: defaultdict[tuple[int, int | None], dict[int, Row]] = defaultdict(dict)
    for pk, row in (heirs.kept | new).items():
        by_holder[row[SOURCE], row[IMPORT]][pk] = row
    for (source_id, import_id), own in by_holder.items():
        source, recounted = Source.objects.get(pk=source_id), [pk for pk in own if pk in heirs.kept]
        spans = () if source.collector else None
        rows.queue(source, own, spans, recounted=recounted, brought_by_id=import_id, withdrawal=withdrawal)


def forget_differences(ids: Sequence[int]) -> None:
    """They may hold a version of the text."""
    Repeat.objects.filter(document__in=ids).exclude(differences="").update(differences="")


def _held(condition: str, parameters: Sequence[Any]) -> list[Held]:
    lock = " FOR UPDATE" if sql.is_postgres() else ""
    found = sql.rows(f"{_SELECT} WHERE {condition} ORDER BY id{lock}", parameters)
    return [Held(row[0], row[1] is not None, row[2:]) for row in found]


def _holder(row: Row) -> tuple[int, int]:
    return row[SOURCE], row[IMPORT] or 0


def _is_posted(row: Row, of_keys: set[int]) -> bool:
    return row[SOURCE] in of_keys and not row[IMPORT]


def _move(moved: dict[int, Row]) -> None:
    """Give documents their new holder, with that one's link, author and counts."""
    names = ("source_id", "brought_by_id", *COLUMNS[SCORED.stop :])
    _execute_many(
        f"UPDATE documents_document SET {', '.join(f'{name} = %s' for name in names)} WHERE id = %s",
        [(row[SOURCE], row[IMPORT], *row[SCORED.stop : -1], bool(row[-1]), pk) for pk, row in moved.items()],
    )


def _remember(repeats: Sequence[tuple[Held, Row]]) -> None:
    # Text must not outlive a source's retention period here.
    expiring = set(Source.objects.exclude(retention_days=None).values_list("pk", flat=True))
    values = []
    for held, row in repeats:
        differences = ""
        if held.row[CONTENT] != row[CONTENT] and not held.erased and row[SOURCE] not in expiring:
            pairs = zip(COLUMNS[CONTENT], row[CONTENT], held.row[CONTENT], strict=True)
            differences = orjson.dumps({name: own for name, own, other in pairs if own != other}).decode()
        values.append((held.id, *_holder(row), row[INGESTED_AT], differences))
    key = ("document_id", "source_id", "brought_by")
    sql.upsert("documents_repeat", (*key, "seen_at", "differences"), values, key=key, fixed=["seen_at"])


def _restored(held: Row, source_id: int, brought_by: int, seen_at: int, differences: str) -> Row:
    own = orjson.loads(differences or "{}")
    content = map(own.get, COLUMNS[CONTENT], held[CONTENT])
    return (held[KEY], source_id, brought_by or None, seen_at, *content)


def _execute_many(statement: str, values: Sequence[Sequence[Any]]) -> None:
    if values:
        with connection.cursor() as cursor:
            cursor.executemany(statement, values)
