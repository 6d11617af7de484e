import os
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError

import cryptosent


class Command(BaseCommand):
    help = "Serve the API, dashboard and admin, without running jobs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--workers", type=int, default=1, help="Processes; more than one needs REDIS_URL.")

    def handle(self, *, host: str, port: int, workers: int, **options: Any) -> None:
        if workers > 1 and not settings.REDIS_URL:
            raise CommandError("Several web processes need REDIS_URL, to share the rate limit.")
        arguments = f"--interface wsgi --port {port} --workers {workers} --blocking-threads 4 --no-ws"
        arguments += " --respawn-failed-workers --workers-kill-timeout 5s --log-level warning"
        arguments += " --log-config cryptosent/server_logs.json"
        # Threads take turns under the GIL, so a heap for each would only hold more memory.
        os.environ.setdefault("MALLOC_ARENA_MAX", "1")
        os.chdir(Path(cryptosent.__file__).parents[1])
        program = [sys.executable, "-m", "granian", "--host", host, *arguments.split(), "cryptosent.wsgi:application"]
        os.execv(sys.executable, program)
