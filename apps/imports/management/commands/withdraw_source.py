from argparse import ArgumentParser
from typing import Any

from apps.core import commands
from apps.imports import undoing


class Command(commands.Command):
    help = "Take back all of a source's documents, and stop its collector. Returns once the series show it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="SOURCE")

    def handle(self, *, name: str, **options: Any) -> None:
        withdrawal = undoing.withdraw_source(name)
        undoing.see_through(self.stderr.write)
        withdrawal.refresh_from_db()
        self.stdout.write(f"{name} is withdrawn: {withdrawal.summary}.")
