from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from apps.core import commands
from apps.imports.series import import_series
from apps.tables.options import Spelling, add_spelling_options, bad_row_lines, progress_bar
from apps.tables.rows import FileError


class FileCommand(commands.Command):
    """Imports one file of `content`, with the options named in `passed`."""

    content: str
    measure: str
    passed: tuple[str, ...]

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        add_spelling_options(parser)

    def handle(self, *, file: Path, pairs: list[tuple[str, str]], **options: Any) -> None:
        if not file.is_file():
            raise CommandError(f"{file} is not a file.")
        spelling = Spelling(
            dict(pairs), options["timezone"], options["date_order"], options["decimal"], options["encoding"]
        )
        try:
            with progress_bar(file.stat().st_size) as (progress, _):
                given = {name: options[name] for name in self.passed}
                outcome = import_series(self.content, file, spelling=spelling, progress=progress, **given)
        except FileError as error:
            raise CommandError(f"{file.name}: {error} Nothing was imported.") from None
        for line in bad_row_lines([(file, row) for row in outcome.problems], outcome.bad):
            self.stderr.write(line)
        for note in outcome.notes:
            self.stdout.write(note)
        if outcome.id:
            self.stdout.write(f"`cryptosent undo_import {outcome.id}` takes it back.")
        self.stdout.write(outcome.summary)
        if outcome.bad and not sum(outcome.counts):
            advice = f"--map date=1 --map {self.measure}=2"
            raise CommandError(f"No row could be read. If columns were mistaken, number them, as in {advice}.")
        if not sum(outcome.counts):
            raise CommandError("The file has no rows to import.")
