from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from apps.core import commands
from apps.forecasts import versions
from apps.forecasts.management.options import add_horizon, add_target


class Command(commands.Command):
    help = "Write a forecast model to a folder, as model.onnx and manifest.json."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, metavar="FOLDER")
        parser.add_argument("--model", metavar="NAME", help="Such as ensemble-14. By default, the one in service.")
        add_target(parser)
        add_horizon(parser)

    def handle(self, *, folder: Path, model: str | None, target: str, **options: Any) -> None:
        version = versions.find(model, target=target, horizon=options["horizon"])
        try:
            versions.export(version, folder)
        except OSError as error:
            raise CommandError(str(error)) from None
        self.stdout.write(f"Wrote {version} to {folder}")
