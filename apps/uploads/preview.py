"""The first rows of an upload, as its import would read them."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from apps.core.clock import DAY, INTERVALS, from_epoch
from apps.documents.files.layouts import DOCUMENT_COLUMNS
from apps.documents.files.reading import read_documents
from apps.documents.models import Content
from apps.markets.files.indicators import read_indicator
from apps.markets.files.prices import read_prices
from apps.tables.rows import BadRow, FileError
from apps.tables.streams import glance
from apps.tables.table import Table
from apps.uploads.models import Upload

ROWS_READ = 200
ROWS_SHOWN = 10


@dataclass
class Preview:
    error: str = ""
    about: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    """The file's column for each field."""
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
    except FileError as error:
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
    spelling = upload.spelling
    shown.columns = Table(upload.path, DOCUMENT_COLUMNS, mapping=spelling.mapping, upload=True).found
    rows = read_documents(
        upload.path,
        mapping=spelling.mapping,
        timezone=spelling.timezone,
        date_order=spelling.date_order,
        kind=upload.options.get("kind"),
        upload=True,
    )
    fields = ["kind", "title", "text", "author", "id", "coin", "likes", "reposts", "comments", "upvote_ratio"]
    shown.header = ["Published (UTC)", *(name.replace("_", " ") for name in fields)]
    for row in islice(rows, ROWS_READ):
        if isinstance(row, BadRow):
            shown.problems.append(row)
        elif len(shown.rows) < ROWS_SHOWN:
            shown.about = ""
            shown.rows.append([f"{row.published_at:%Y-%m-%d %H:%M:%S}", *(getattr(row, name) for name in fields)])


def _prices(upload: Upload, shown: Preview) -> None:
    assert upload.coin
    get = upload.options.get
    file = read_prices(
        upload.path,
        symbol=upload.coin.symbol,
        name=upload.coin.name,
        spelling=upload.spelling,
        interval=INTERVALS.get(get("interval")),
        quote=get("quote"),
        first_day=upload.first_day,
        limit=ROWS_READ,
    )
    daily, unit = file.interval == DAY, file.origin.volume_unit
    shown.about = (
        f"{'Daily' if daily else 'Hourly'} {upload.coin.symbol}/{file.origin.quote} candles "
        f"of venue {get('venue') or file.origin.venue}."
    )
    shown.columns, shown.problems = file.columns, file.rows.problems
    shown.header = ["Start (UTC)", "open", "high", "low", "close", f"volume ({unit})" if unit else "volume"]
    for start, *values in islice(file.rows.values.values(), ROWS_SHOWN):
        shown.rows.append([from_epoch(start).strftime("%Y-%m-%d" if daily else "%Y-%m-%d %H:%M"), *values])


def _indicator(upload: Upload, shown: Preview) -> None:
    name, coin = upload.options["name"], upload.coin
    file = read_indicator(
        upload.path,
        name=name,
        symbol=coin.symbol if coin else None,
        coin_name=coin.name if coin else "",
        spelling=upload.spelling,
        limit=ROWS_READ,
    )
    shown.about = f"{name} of {coin or 'the market'}."
    shown.columns, shown.problems, shown.header = file.columns, file.rows.problems, ["Day (UTC)", "value"]
    shown.rows = [[f"{from_epoch(day):%Y-%m-%d}", value] for day, value in islice(file.rows.values.items(), ROWS_SHOWN)]
