"""The first rows of an upload, as its import would read them."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from apps.core.clock import DAY, from_epoch
from apps.core.errors import Refusal
from apps.documents.files.reading import read_documents
from apps.documents.models import Content
from apps.markets.importing import IndicatorImport, PriceImport
from apps.tables.rows import BadRow, FileError, PassedOver
from apps.tables.streams import glance
from apps.tables.table import Table
from apps.uploads.models import Upload

DOCUMENTS_READ = 200
ROWS_READ = 2_000  # enough minutes to fill the preview with hours
ROWS_SHOWN = 10


@dataclass
class Preview:
    error: str = ""
    about: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    """The file's column for each field."""
    notes: list[str] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    rows: list[list[Any]] = field(default_factory=list)
    problems: list[BadRow] = field(default_factory=list)


def preview(upload: Upload) -> Preview:
    shown = Preview(about="The start of the file is not enough for a preview. The import reads all of it.")
    try:
        with upload.at_hand(), glance():
            {Content.DOCUMENTS: _documents, Content.PRICES: _prices, Content.INDICATOR: _indicator}[
                Content(upload.content)
            ](upload, shown)
            if not shown.rows:
                shown.error = "None of the first rows can be read." if shown.problems else "The file has no rows."
    except (FileError, Refusal) as error:
        return Preview(error=str(error))
    shown.columns = {
        name.lstrip("_"): column for name, column in shown.columns.items() if name[0] != "_" or name == "_score"
    }
    # Columns that the file does not fill would only push the others off the page.
    filled = [index for index in range(len(shown.header)) if any(row[index] not in (None, "") for row in shown.rows)]
    shown.header = [shown.header[index] for index in filled]
    shown.rows = [[_cell(row[index]) for index in filled] for row in shown.rows]
    del shown.problems[ROWS_SHOWN:]
    return shown


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.10g}" if abs(value) < 1e9 else f"{value:,.0f}"
    return "" if value is None else str(value)


def _documents(upload: Upload, shown: Preview) -> None:
    def describe(table: Table) -> None:
        shown.columns, shown.notes = table.found, table.remarks

    rows = read_documents(upload.path, **upload.document_spelling, kind=upload.options.get("kind"), on_open=describe)
    fields = [
        "kind",
        "title",
        "text",
        "author",
        "publisher",
        "id",
        "coin",
        "likes",
        "reposts",
        "comments",
        "upvote_ratio",
    ]
    shown.header = ["Published (UTC)", *(name.replace("_", " ") for name in fields)]
    for row in islice(rows, DOCUMENTS_READ):
        if isinstance(row, PassedOver):
            continue
        if isinstance(row, BadRow):
            shown.problems.append(row)
        elif len(shown.rows) < ROWS_SHOWN:
            shown.about = ""
            shown.rows.append([f"{row.published_at:%Y-%m-%d %H:%M:%S}", *(getattr(row, name) for name in fields)])


def _prices(upload: Upload, shown: Preview) -> None:
    checked = PriceImport(upload.path, spelling=upload.spelling, limit=ROWS_READ, **upload.series_options)
    file, unit = checked.file, checked.origin.volume_unit
    shown.about, shown.notes = f"{checked.about}.", file.rows.notes
    shown.columns, shown.problems = file.columns, file.rows.problems
    shown.header = ["Start (UTC)", "open", "high", "low", "close", f"volume ({unit})" if unit else "volume"]
    shown.rows = [[_start(at, file.interval), *values] for at, *values in islice(file.rows.values.values(), ROWS_SHOWN)]


def _indicator(upload: Upload, shown: Preview) -> None:
    checked = IndicatorImport(upload.path, spelling=upload.spelling, limit=ROWS_READ, **upload.series_options)
    file = checked.file
    shown.about, shown.notes = f"{checked.about}.", file.rows.notes
    shown.columns, shown.problems, shown.header = file.columns, file.rows.problems, ["Start (UTC)", "value"]
    shown.rows = [[_start(at, file.period), value] for at, value in islice(file.rows.values.items(), ROWS_SHOWN)]


def _start(start: int, length: int) -> str:
    return from_epoch(start).strftime("%Y-%m-%d" if length >= DAY else "%Y-%m-%d %H:%M")
