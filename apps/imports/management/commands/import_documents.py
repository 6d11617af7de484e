from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from apps.core import commands
from apps.documents.records import KINDS
from apps.imports.documents import import_documents
from apps.tables.options import add_spelling_options, bad_row_lines, progress_bar
from apps.tables.rows import FileError


class Command(commands.Command):
    help = "Import news or posts from files. Returns once they are scored and in the series."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        parser.add_argument("--source", help="The source's name. By default, the file's.")
        parser.add_argument("--kind", choices=KINDS, type=str.lower)
        parser.add_argument("--coin", help="For texts that name no coin, as in a coin's own forum.")
        add_spelling_options(parser, decimal=False)

    def handle(self, *, files: list[Path], pairs: list[tuple[str, str]], **options: Any) -> None:
        for path in files:
            if not path.is_file():
                raise CommandError(f"{path} is not a file.")
        size = sum(path.stat().st_size for path in files)
        with progress_bar(size) as (progress, say):
            try:
                report = import_documents(
                    files,
                    mapping=dict(pairs),
                    progress=progress,
                    say=say,
                    **{
                        name: options[name] for name in ("source", "kind", "coin", "timezone", "date_order", "encoding")
                    },
                )
            except (FileError, OSError) as error:
                raise CommandError(f"{error} Nothing was imported.") from None
        for line in bad_row_lines(report.problems, report.bad):
            self.stderr.write(line)
        for note in report.notes:
            self.stdout.write(note)
        if report.added:
            self.stdout.write(f"`cryptosent undo_import {report.id}` takes it back.")
        self.stdout.write(f"{report.added} added, {report.known} already known, {report.bad} bad")
        if report.bad and not report.added + report.known:
            raise CommandError("No row could be read.")
