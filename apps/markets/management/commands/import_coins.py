from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from apps.core import commands
from apps.markets.files.coins import import_coins
from apps.tables.options import add_map_option, bad_row_lines
from apps.tables.rows import FileError


class Command(commands.Command):
    help = "Add coins from a file with the columns symbol and name, and optionally aliases and rank."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        add_map_option(parser)

    def handle(self, *, file: Path, pairs: list[tuple[str, str]], **options: Any) -> None:
        if not file.is_file():
            raise CommandError(f"{file} is not a file.")
        try:
            counts, bad = import_coins(file, dict(pairs))
        except FileError as error:
            raise CommandError(f"{file.name}: {error} Nothing was imported.") from None
        for line in bad_row_lines([(file, row) for row in bad], len(bad)):
            self.stderr.write(line)
        summary = ", ".join(f"{counts[what]} {what}" for what in ("added", "changed", "unchanged"))
        self.stdout.write(f"{summary}, {len(bad)} bad")
        if not counts.total():
            raise CommandError("No row could be read." if bad else "The file has no rows to import.")
