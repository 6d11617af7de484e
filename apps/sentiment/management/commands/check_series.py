from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from apps.core import commands
from apps.documents.imports import discard_abandoned
from apps.sentiment.writing import audit, publishing


class Command(commands.Command):
    help = "Finish pending work, then check the series against a recomputation from the documents."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--keep-scores", action="store_true", help="Take stored scores as given, which is quicker.")

    def handle(self, *, keep_scores: bool, **options: Any) -> None:
        discard_abandoned()
        publishing.catch_up()
        if found := audit.discrepancies(rescore=not keep_scores):
            raise CommandError("\n".join(found))
        self.stdout.write("The series equal a recomputation.")
