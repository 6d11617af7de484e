from argparse import ArgumentParser
from typing import Any

from apps.core import commands
from apps.documents.models import Content, Withdrawal
from apps.imports import undoing


class Command(commands.Command):
    help = "Take back an import of documents, prices or an indicator. Returns once the series show it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("id", type=int, metavar="ID", help="As `cryptosent imports` lists it.")

    def handle(self, *, id: int, **options: Any) -> None:
        if undoing.undo(id).content == Content.DOCUMENTS:
            undoing.see_through(self.stderr.write)
        done = Withdrawal.objects.filter(undone=id).first()
        self.stdout.write(f"Import {id} is undone: {done.summary if done else 'its source was withdrawn'}.")
