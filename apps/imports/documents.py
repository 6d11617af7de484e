"""From files to the series, in one batch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from django.db import connection

from apps.core import sql
from apps.core.errors import Invalid
from apps.documents import imports, intake, sources
from apps.documents.files.reading import read_documents
from apps.documents.models import MAX_NAME_LENGTH, Document, Import, Repeat, Source
from apps.documents.records import Record
from apps.markets.coins import get_coin, symbols_by_name
from apps.sentiment.writing import publishing, scoring
from apps.tables.rows import BadRow, FileError, PassedOver, shown

PARCEL_SIZE = 5_000
_PARCEL_CHARACTERS = 5_000_000
_MOST_REPORTED = 1_000
_WORTH_A_HELPER = 1_000_000
"""Bytes of files for which another process, scoring while this one reads, repays its start-up."""


@dataclass
class Report:
    id: int = 0
    added: int = 0
    known: int = 0
    bad: int = 0
    passed_over: int = 0
    problems: list[tuple[Path, BadRow]] = field(default_factory=list)
    """The first of the bad rows."""
    notes: list[str] = field(default_factory=list)


def import_documents(
    paths: Sequence[Path],
    *,
    source: str | None = None,
    kind: str | None = None,
    coin: str | None = None,
    mapping: dict[str, str] | None = None,
    timezone: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    upload: bool = False,
    progress: Callable[[int], None] = lambda _: None,
    say: Callable[[str], None] = lambda _: None,
) -> Report:
    """Import all the files or, on a FileError, none. `progress` is told the bytes read so far."""
    symbol = get_coin(coin).symbol if coin else ""
    if source is not None and not 0 < len(source) <= MAX_NAME_LENGTH:
        raise Invalid(f"A source's name must have 1 to {MAX_NAME_LENGTH} characters.", field="source")
    report, done, made = Report(), 0, []
    if not sql.is_postgres() and not connection.in_atomic_block:
        sql.rows("PRAGMA cache_size=-64000")
    with scoring.helpers(sum(path.stat().st_size for path in paths) // _WORTH_A_HELPER):
        options = {"source": source, "kind": kind, "coin": symbol, "map": mapping}
        with imports.importing(
            files=[path.name for path in paths],
            options=options | {"timezone": timezone, "date_order": date_order, "encoding": encoding},
            on_wait=lambda: say("Waiting for another import"),
        ) as run:
            for path in paths:
                name = source or path.name.split(".")[0][:MAX_NAME_LENGTH] or "files"
                if aside := sources.free_name(name):
                    report.notes.append(f"A key had a source called {name!r}, which is now {aside!r}.")
                place, is_new = Source.objects.get_or_create(name=name, defaults={"kind": kind or "other"})
                made += [place] * is_new
                rows = read_documents(
                    path,
                    mapping=mapping or {},
                    timezone=timezone,
                    date_order=date_order,
                    encoding=encoding,
                    kind=kind,
                    on_open=lambda table: report.notes.extend(f"{table.path.name}: {one}" for one in table.remarks),
                    progress=lambda size, done=done: progress(done + size),  # type: ignore[misc]
                    upload=upload,
                )
                try:
                    _store(path, rows, sources.require_unpolled(place), symbol, run, report)
                except FileError as error:
                    raise FileError(f"{path.name}: {error}") from None
                done += path.stat().st_size
            report.id, run.added, run.known, run.bad = run.pk, report.added, report.known, report.bad
        publishing.catch_up(say)
    for place in made:
        if not (Document.objects.filter(source=place).exists() or Repeat.objects.filter(source=place).exists()):
            place.delete()
    if report.passed_over:
        report.notes.append(f"Passed over {report.passed_over:,} rows that hold no message.")
    return report


def _store(path: Path, rows: Iterator[Record | BadRow], source: Source, coin: str, run: Import, report: Report) -> None:
    parcel: list[Record] = []
    characters, symbols, unknown = 0, symbols_by_name(), ""

    def flush() -> None:
        added = intake.store(source, parcel, run=run)
        report.added += added
        report.known += len(parcel) - added
        parcel.clear()
        if added:
            sources.note_success(source)

    for row in rows:
        if isinstance(row, BadRow):
            if isinstance(row, PassedOver):
                report.passed_over += 1
                continue
            report.bad += 1
            if len(report.problems) < _MOST_REPORTED:
                report.problems.append((path, row))
            continue
        if row.coin or coin:
            unknown = unknown or ("" if not row.coin or row.coin in symbols else row.coin)
            row = row._replace(coin=symbols.get(row.coin, row.coin) or coin)
        parcel.append(row)
        characters += len(row.text)
        if len(parcel) == PARCEL_SIZE or characters > _PARCEL_CHARACTERS:
            flush()
            characters = 0
    flush()
    if unknown:
        report.notes.append(
            f"{path.name}: The column of coins has unknown ones, such as {shown(unknown)}. "
            "Those rows count only for the coins that their text names."
        )
