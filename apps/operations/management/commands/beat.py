from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from django.db import connections

from apps.core import commands


class Command(commands.Command):
    help = "Run Celery beat, which offers the scheduled jobs to workers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--alive-file", type=Path, help="Touched with each job offered, for a health check.")

    def handle(self, *, alive_file: Path | None, **options: Any) -> None:
        if not settings.HOSTED:
            raise CommandError("Celery needs DATABASE_URL and REDIS_URL.")
        from celery.signals import after_task_publish

        from cryptosent.celery import app

        if alive_file:
            after_task_publish.connect(lambda **_: alive_file.touch(), weak=False)
        connections.close_all()
        app.start(["--quiet", "beat"])
