"""Plain SQL for bulk paths, where the ORM costs more than the query. Works alike on SQLite and PostgreSQL."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import orjson
from django.db import connection, transaction

_SQLITE_MAX_PARAMETERS = 32_766


def is_postgres() -> bool:
    return connection.vendor == "postgresql"


def rows(query: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    """Run a statement and return its rows, if it has any."""
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return cursor.fetchall() if cursor.description else []


def among(column: str) -> str:
    """A condition that `column` is one of many integers, passed as the single parameter `integers(...)`."""
    return f"{column} = ANY(%s::bigint[])" if is_postgres() else f"{column} IN (SELECT value FROM json_each(%s))"


def looked_up(column: str, query: str) -> str:
    """A condition that `column` is one of a query's values, each of which is then found by the column's index."""
    # Given a plain IN or a long list, PostgreSQL may scan the whole table. It takes an array to be short.
    return f"{column} = ANY(ARRAY({query}))" if is_postgres() else f"{column} IN ({query})"


def listed(alias: str) -> str:
    """A table of the integers passed as the single parameter `integers(...)`. Its column is `value`."""
    return f"unnest(%s::bigint[]) {alias}(value)" if is_postgres() else f"json_each(%s) {alias}"


def integers(values: Any) -> str:
    listed = orjson.dumps(values.tolist() if hasattr(values, "tolist") else list(values)).decode()
    return f"{{{listed[1:-1]}}}" if is_postgres() else listed


def insert(
    table: str, columns: Sequence[str], values: Iterable[Sequence[Any]], tail: str = ""
) -> list[tuple[Any, ...]]:
    """Insert rows in the order given. `tail` may hold ON CONFLICT and RETURNING clauses."""
    names = ", ".join(f'"{column}"' for column in columns)
    with transaction.atomic(savepoint=False), connection.cursor() as cursor, connection.wrap_database_errors:
        if is_postgres():
            return _copy(cursor.cursor, table, names, values, tail)
        return _insert_many(cursor.cursor, table, names, list(values), tail)


def upsert(
    table: str,
    columns: Sequence[str],
    values: Iterable[Sequence[Any]],
    *,
    key: Sequence[str],
    fixed: Sequence[str] = (),
) -> None:
    """Insert or update by `key`. Naming the indexed columns that never change as `fixed` spares their indexes."""
    changes = ", ".join(f'"{column}" = excluded."{column}"' for column in columns if column not in (*key, *fixed))
    keys = ", ".join(f'"{column}"' for column in key)
    insert(table, columns, values, f"ON CONFLICT ({keys}) DO UPDATE SET {changes}")


def _copy(cursor: Any, table: str, names: str, values: Iterable[Sequence[Any]], tail: str) -> list[tuple[Any, ...]]:
    # COPY takes no ON CONFLICT, so such rows pass through a temporary table that lasts as long as the connection.
    target = f"staged_{table}_{hash(names) % 2**32}" if tail else table
    if tail:
        cursor.execute(f"CREATE TEMP TABLE IF NOT EXISTS {target} AS SELECT {names} FROM {table} WITH NO DATA")
    with cursor.copy(f"COPY {target} ({names}) FROM STDIN") as copy:
        for row in values:
            copy.write_row(row)
    if not tail:
        return []
    cursor.execute(f"INSERT INTO {table} ({names}) SELECT {names} FROM {target} {tail}")
    returned = cursor.fetchall() if cursor.description else []
    cursor.execute(f"TRUNCATE {target}")
    return returned


def _insert_many(cursor: Any, table: str, names: str, values: list[Sequence[Any]], tail: str) -> list[tuple[Any, ...]]:
    returned: list[tuple[Any, ...]] = []
    if values:
        step = min(200, _SQLITE_MAX_PARAMETERS // len(values[0]))
        marks = f"({', '.join('?' * len(values[0]))})"
        for at in range(0, len(values), step):
            part = values[at : at + step]
            query = f"INSERT INTO {table} ({names}) VALUES {', '.join([marks] * len(part))} {tail}"
            returned += cursor.connection.execute(query, list(chain.from_iterable(part))).fetchall()
    return returned
