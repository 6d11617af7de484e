from argparse import ArgumentParser
from typing import Any

from django.utils.module_loading import import_string

from apps.core import commands, locks
from cryptosent.schedule import SCHEDULE


class Command(commands.Command):
    help = "Run one scheduled job now."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", choices=sorted(SCHEDULE))

    def handle(self, *, name: str, **options: Any) -> None:
        with locks.held(f"job-{name}", wait=True):
            import_string(SCHEDULE[name].function)()
