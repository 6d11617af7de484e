from argparse import ArgumentParser
from typing import Any

from apps.core import commands
from apps.sentiment.models import RescoreRequest
from apps.sentiment.writing import publishing, rewriting


class Command(commands.Command):
    help = "Score every document again. Earlier `as_of` reads are kept, and live documents go on being published."

    def add_arguments(self, parser: ArgumentParser) -> None:
        choice = parser.add_mutually_exclusive_group()
        choice.add_argument("--resume", action="store_true", help="Only finish what is under way or due.")
        choice.add_argument("--abandon", action="store_true", help="Give up the rescoring that is under way or due.")

    def handle(self, *, resume: bool, abandon: bool, **options: Any) -> None:
        if abandon:
            found = rewriting.abandon()
            self.stdout.write("Abandoned. The series stay as they were." if found else "No rescoring is under way.")
        elif not resume:
            RescoreRequest.objects.create()
        publishing.catch_up(self.stderr.write)
