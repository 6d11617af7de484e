from argparse import ArgumentParser
from typing import Any

from apps.core import commands
from apps.sentiment import editions
from apps.teaching.lessons import TRAINERS
from apps.teaching.training import fine_tune


class Command(commands.Command):
    help = "Fine-tune a scorer on admins' labels now, and promote the result if it is better."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--scorer", choices=sorted(TRAINERS), help="By default, the one that the series use.")

    def handle(self, *, scorer: str | None, **options: Any) -> None:
        self.stdout.write(fine_tune(scorer or editions.default_scorer()))
