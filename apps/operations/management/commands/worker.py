import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from django.db import connections

from apps.core import commands

FEWEST_PROCESSES, MOST_PROCESSES = 3, 8


def default_processes(queues: list[str]) -> int:
    """Polls are threads, and one training runs at a time. Other work gets a process a core, and never so few that
    an upload and a rescoring together hold up forecasts and alerts."""
    if "default" not in queues:
        return len(set(queues))
    return min(max(os.cpu_count() or 1, FEWEST_PROCESSES), MOST_PROCESSES)


class Command(commands.Command):
    help = "Run a Celery worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queue", choices=["default", "collect", "train"], action="append", dest="queues")
        parser.add_argument(
            "--processes",
            type=int,
            help=f"One a core, from {FEWEST_PROCESSES} to {MOST_PROCESSES}; one for collect or train alone.",
        )
        parser.add_argument("--alive-file", type=Path, help="Touched every few seconds, for a health check.")

    def handle(self, *, queues: list[str] | None, processes: int | None, alive_file: Path | None, **_: Any) -> None:
        if not settings.HOSTED:
            raise CommandError("Celery needs DATABASE_URL and REDIS_URL.")
        if processes is not None and processes < 1:
            raise CommandError("--processes must be 1 or more.")
        from celery.signals import heartbeat_sent

        from cryptosent.celery import app

        if alive_file:
            heartbeat_sent.connect(lambda **_: alive_file.touch(), weak=False)
        connections.close_all()
        queues = queues or ["default", "collect"]
        options = f"-Q {','.join(queues)} -c {processes or default_processes(queues)} -n {os.getpid()}@%h"
        app.worker_main(f"--quiet worker {options} --without-mingle --without-gossip".split())
