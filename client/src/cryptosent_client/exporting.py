"""Joining the pages of an export into one file."""

import io
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path


def write_parquet(pages: Iterator[bytes], path: Path) -> int:
    """The file appears whole or not at all."""
    from pyarrow import parquet

    tables, count = (parquet.read_table(io.BytesIO(page)) for page in pages), 0
    first = next(tables)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        with parquet.ParquetWriter(draft := Path(folder, path.name), first.schema, compression="zstd") as writer:
            for table in chain([first], tables):
                writer.write_table(table)
                count += len(table)
        draft.replace(path)
    return count
