from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import connections

MOST_REQUESTS = 10_000
"""Open at once in each process, streams included."""


class Command(BaseCommand):
    help = "Serve the API, dashboard and admin, without running jobs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--workers", type=int, default=1, help="Processes; more than one needs REDIS_URL.")

    def handle(self, *, host: str, port: int, workers: int, **options: Any) -> None:
        if workers > 1 and not settings.REDIS_URL:
            raise CommandError("Several web processes need REDIS_URL, to share the rate limit.")
        from granian import Granian
        from granian.constants import Interfaces
        from granian.log import LogLevels

        connections.close_all()
        Granian(
            "cryptosent.asgi:application",
            address=host,
            port=port,
            workers=workers,
            interface=Interfaces.ASGINL,
            backpressure=MOST_REQUESTS,
            respawn_failed_workers=True,
            workers_kill_timeout=5,
            log_level=LogLevels.warning,
            log_dictconfig=settings.LOGGING,
        ).serve()
