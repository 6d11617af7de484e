from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from apps.core import commands
from apps.lexicon import files, versions
from apps.sentiment.writing import publishing
from apps.tables.options import add_map_option, bad_row_lines
from apps.tables.rows import FileError


class Command(commands.Command):
    help = "Publish the terms of a CSV or VADER file as a lexicon version. Returns once the series show it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--reason", help="By default, the file's name.")
        parser.add_argument("--dry-run", action="store_true", help="List the changes and store nothing.")
        add_map_option(parser)

    def handle(self, *, file: Path, reason: str | None, dry_run: bool, pairs: list[Any], **options: Any) -> None:
        try:
            changes, unchanged, bad = files.read_file(file, versions.state_of(), mapping=dict(pairs))
        except FileError as error:
            raise CommandError(str(error)) from None
        for line in bad_row_lines([(file, row) for row in bad], len(bad)):
            self.stderr.write(line)
        if bad and not (changes or unchanged):
            raise CommandError("No row could be read.")
        self.stdout.write(f"{len(changes):,} changed, {unchanged:,} already so, {len(bad):,} skipped.")
        if dry_run:
            for change in changes:
                self.stdout.write(f"{change.key}\t{files.REMOVE if change.valence is None else change.valence}")
        elif changes:
            made = versions.publish_changes(changes, author="command line", reason=reason or f"Imported {file.name}")
            publishing.catch_up()
            self.stdout.write(f"Published version {made.number}." if made else "Nothing was left to change.")
