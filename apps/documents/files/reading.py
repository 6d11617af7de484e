"""Documents from files and from the API."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from apps.documents.files.conversion import KIND_NAMES, Converter, NoMessage
from apps.documents.files.layouts import DOCUMENT_COLUMNS
from apps.documents.records import COUNTS, KINDS, Record
from apps.tables.columns import Picker
from apps.tables.dates import Dates
from apps.tables.rows import BadRow, FileError, PassedOver, RowError, shown
from apps.tables.table import Table

MAX_POSTED_KEYS = 200


def read_documents(
    path: Path,
    *,
    mapping: Mapping[str, str] | None = None,
    timezone: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    kind: str | None = None,
    progress: Callable[[int], None] | None = None,
    upload: bool = False,
    on_open: Callable[[Table], None] = lambda _: None,
) -> Iterator[Record | BadRow]:
    """Stream a file's documents. FileError can come at any point: an ambiguous date may stand on the last line."""
    if kind and kind not in KINDS:
        raise FileError(f"--kind is one of {', '.join(KINDS)}, not {shown(kind)}.")
    table = Table(path, DOCUMENT_COLUMNS, mapping=mapping, upload=upload, encoding=encoding)
    on_open(table)
    dates = table.dates("published_at", "date", "clock", zone=timezone, order=date_order)
    record = Converter(dates, kind=kind or "").record
    for item in table.rows(progress):
        if isinstance(item, BadRow):
            yield item
            continue
        try:
            yield record(item[1])
        except NoMessage as error:
            yield PassedOver(item[0], str(error))
        except RowError as error:
            advice = f" (--map {error.field}= leaves that column out)" if error.field in COUNTS else ""
            yield BadRow(item[0], f"{error}{advice}")
        except FileError as error:
            raise FileError(f"Line {item[0]}: {error}") from None


def record_from_json(row: Any) -> Record:
    """One posted document. Its text stays as sent, and what a file's reader would pass over is an error here."""
    if not isinstance(row, dict) or len(row) > MAX_POSTED_KEYS:
        raise RowError("document", f"must be an object with at most {MAX_POSTED_KEYS} keys")
    if row.get("kind") not in (None, "") and str(row["kind"]).strip().lower() not in KIND_NAMES:
        raise RowError("kind", f"is one of {', '.join(KINDS)}, not {shown(row['kind'])}")
    for name in COUNTS:
        if isinstance(row.get(name), bool | list | dict):
            raise RowError(name, f"must be a whole number, not {shown(row[name])}")
    keys = tuple(key for key in row if len(key) <= 64)
    try:
        return Converter(Dates(), exported=False).record(_picker(keys).pick(row))
    except FileError:
        raise RowError("published_at", "is ambiguous; send ISO 8601, such as 2024-03-05T14:30:00Z") from None


@lru_cache(maxsize=64)
def _picker(keys: tuple[str, ...]) -> Picker:
    return DOCUMENT_COLUMNS.picker(keys, keyed=True)
