import socket
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError
from django.db import connections

from apps.accounts.welcome import first_credentials
from apps.operations.supervisor import supervise


class Command(BaseCommand):
    help = "Serve, and run the schedule."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--offline", action="store_true", help="Contact loopback only.")
        parser.add_argument("--demo", action="store_true", help="Show simulated data, from a folder of its own.")

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        # The server would share a busy port without complaint, and then answer only some of its requests.
        try:
            socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
        except (OSError, OverflowError) as error:
            raise CommandError(f"Cannot listen on {host}:{port} ({error}). Choose another with --port.") from None
        if settings.DEMO:
            call_command("simulate")
        url = settings.PUBLIC_URL or f"http://127.0.0.1:{port}"
        if credentials := first_credentials():
            self.stdout.write(credentials.notice(url))
        self.stdout.write(f"Serving {url} (API docs at {url}/api/docs) from {settings.HOME}")
        self.stdout.flush()
        connections.close_all()
        workers = [["worker", "--queue", queue] for queue in ("collect", "default", "train")]
        jobs = [*workers, ["beat"]] if settings.HOSTED else [["loop"]]
        supervise([["web", "--host", host, "--port", str(port)], *jobs])
