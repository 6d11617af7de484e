"""Parquet and Feather files."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from apps.tables.columns import MAX_COLUMNS
from apps.tables.matching import SAMPLE, Entries
from apps.tables.rows import FileError
from apps.tables.streams import check_unpacked

_BATCH = 512


class ArrowSource:
    label = ""

    def __init__(self, path: Path, container: str, upload: bool) -> None:
        self._path, self._is_parquet, self._upload = path, container == "parquet", upload
        self._size = path.stat().st_size
        with self._opened() as file:
            self._columns: list[str] = (file.schema_arrow if self._is_parquet else file.schema).names
            if self._is_parquet and upload:
                groups = map(file.metadata.row_group, range(file.num_row_groups))
                check_unpacked(sum(group.total_byte_size for group in groups), self._size, upload=True)
        if len(self._columns) > MAX_COLUMNS:
            raise FileError(f"A file may have {MAX_COLUMNS:,} columns.")
        self.names: list[str] | None = self._columns

    def first(self) -> Entries:
        return self._rows(self._columns, SAMPLE, None)

    def read(self, progress: Callable[[int], None] | None, keys: Collection[Any]) -> Entries:
        return self._rows([name for name in self._columns if name in keys], _BATCH, progress)

    def _rows(self, names: list[str], size: int, progress: Callable[[int], None] | None) -> Entries:
        line = unpacked = 0
        with self._opened() as file:
            for batch, share in self._batches(file, names, size):
                unpacked += batch.nbytes + batch.num_rows
                check_unpacked(unpacked, self._size, upload=self._upload)
                for cells in zip(*map(_values, batch.columns), strict=True):
                    line += 1
                    yield line, dict(zip(names, cells, strict=True))
                if progress:
                    progress(int(share * self._size))

    def _batches(self, file: Any, names: list[str], size: int) -> Iterator[tuple[Any, float]]:
        """Each with the share of the file that it completes."""
        if self._is_parquet:
            for count, batch in enumerate(file.iter_batches(size, columns=names, use_threads=False), 1):
                yield batch.select(names), min(1, count * size / max(file.metadata.num_rows, 1))
        else:
            for index in range(file.num_record_batches):
                batch = file.get_batch(index).select(names)
                for at in range(0, batch.num_rows, size):
                    yield batch.slice(at, size), (index + at / batch.num_rows) / file.num_record_batches

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        import pyarrow
        from pyarrow import ipc, parquet

        try:
            with (parquet.ParquetFile if self._is_parquet else ipc.open_file)(str(self._path)) as file:
                yield file
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise FileError(f"The file is damaged or cut short ({str(error)[:200]}). Fetch it again.") from error


def _values(column: Any) -> list[Any]:
    from pyarrow import types

    kind = column.type
    # As text, times need no pandas and a float32 keeps the digits that it was given.
    if types.is_temporal(kind) or types.is_decimal(kind) or types.is_float32(kind):
        column = column.cast("string")
    elif types.is_binary(kind) or types.is_large_binary(kind):
        return [value and value.decode(errors="replace") for value in column.to_pylist()]
    return column.to_pylist()
