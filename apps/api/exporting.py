"""Scored documents as files: Parquet, CSV or JSON Lines, with the rows of `GET documents`."""

import io
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from types import NoneType, UnionType
from typing import IO, Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from apps.api.rest.formats import to_json
from apps.stories.documents import DocumentRow, find_documents
from apps.stories.rows import State
from apps.tables.writing import write_csv

PARQUET = "application/vnd.apache.parquet"
PAGE_SIZE = 50_000
_AT_ONCE = 5_000
_MOST_CHARACTERS = 50_000_000
"""Of a limited export, which ends early if its texts are long."""

Rows = Iterable[list[DocumentRow]]


class Pages:
    """All the documents that pass some filters, as they stood at one moment; or up to `limit`, and then a `cursor`."""

    def __init__(self, filters: dict[str, Any], cursor: str | None = None, limit: int | None = None) -> None:
        self._filters: dict[str, Any] = filters | {"state": State.at(filters["as_of"])}
        self._limit, self.cursor, self.count = limit, cursor, 0

    def __iter__(self) -> Iterator[list[DocumentRow]]:
        characters = 0
        while True:
            size = min(_AT_ONCE, self._limit - self.count) if self._limit else _AT_ONCE
            rows, self.cursor = find_documents(**self._filters, cursor=self.cursor, limit=size)
            self.count += len(rows)
            yield rows
            if self._limit:
                characters += sum(len(row["text"] or "") for row in rows)
            # A search that has ruled out many ends its page early, and a request should too.
            if not self.cursor or (
                self._limit and (self.count >= self._limit or characters > _MOST_CHARACTERS or not rows)
            ):
                return


def write_parquet(pages: Rows, file: IO[bytes]) -> None:
    import pyarrow
    import pyarrow.parquet

    schema = pyarrow.schema(list(_arrow_type(DocumentRow)))
    with pyarrow.parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        for rows in pages:
            writer.write_batch(pyarrow.RecordBatch.from_struct_array(pyarrow.array(rows, pyarrow.struct(schema))))


def write_table(pages: Rows, file: IO[bytes]) -> None:
    text = io.TextIOWrapper(file, "utf-8", newline="")
    header = list(get_type_hints(DocumentRow))
    write_csv(text, header, (map(row.get, header) for rows in pages for row in rows))
    text.detach()


def write_lines(pages: Rows, file: IO[bytes]) -> None:
    for rows in pages:
        file.writelines(to_json(row) + b"\n" for row in rows)


WRITERS: dict[str, Callable[[Rows, IO[bytes]], None]] = {
    ".parquet": write_parquet,
    ".csv": write_table,
    ".jsonl": write_lines,
}


def _arrow_type(hint: Any) -> Any:
    import pyarrow

    origin, arguments = get_origin(hint), get_args(hint)
    if is_typeddict(hint):
        return pyarrow.struct([(name, _arrow_type(one)) for name, one in get_type_hints(hint).items()])
    if origin is list:
        return pyarrow.list_(_arrow_type(arguments[0]))
    if origin in (Union, UnionType):
        return _arrow_type(next(one for one in arguments if one is not NoneType))
    scalars = {int: pyarrow.int64(), float: pyarrow.float64(), bool: pyarrow.bool_(), str: pyarrow.string()}
    return pyarrow.timestamp("ms", "UTC") if hint is datetime else scalars[str if origin is Literal else hint]
