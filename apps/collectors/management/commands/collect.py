from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from apps.collectors.health import health
from apps.collectors.polling import poll_now
from apps.core import commands


class Command(commands.Command):
    help = "Poll sources now, until they are up to date. A running service scores what they bring."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("names", nargs="*", metavar="SOURCE", help="By default, all that are enabled.")

    def handle(self, *, names: list[str], **options: Any) -> None:
        sources = poll_now(names)
        for source in sources:
            state = health(source)
            self.stdout.write(f"{source.name}: {state.label}{f' ({state.detail})' if state.detail else ''}")
        if failed := sum(source.failures > 0 for source in sources):
            raise CommandError(f"{failed} of {len(sources)} sources failed.")
