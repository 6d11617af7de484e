"""A whole installation in a folder, run as real processes."""

import os
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psycopg
import redis

ROOT = Path(__file__).parents[2]
NOT_INHERITED = ("DATABASE_URL", "REDIS_URL", "DJANGO_ALLOW_ASYNC_UNSAFE")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def eventually(check, seconds=90):
    """The first true result of `check`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.2)
    return result


class Installation:
    """With DATABASE_URL and REDIS_URL in the environment, it gets a database of its own there."""

    def __init__(self, home, *, hosted=True, **env):
        self.home, self.url, self._children, self._database = Path(home), None, [], None
        self.env = {name: value for name, value in os.environ.items() if name not in NOT_INHERITED}
        self.env |= {
            "CRYPTOSENT_HOME": str(home),
            "CRYPTOSENT_OFFLINE": "1",
            "DJANGO_SETTINGS_MODULE": "cryptosent.settings",
        }
        if hosted and os.environ.get("DATABASE_URL"):
            self._database = f"installation_{uuid.uuid4().hex}"
            self._on_server(f"CREATE DATABASE {self._database}")
            self.env["DATABASE_URL"] = urlsplit(os.environ["DATABASE_URL"])._replace(path=f"/{self._database}").geturl()
            self.env["REDIS_URL"] = os.environ["REDIS_URL"]
            redis.Redis.from_url(self.env["REDIS_URL"]).flushdb()
        self.env |= env

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        if self._database:
            self._on_server(f"DROP DATABASE {self._database} WITH (FORCE)")

    def run(self, *arguments, check=True, **options):
        done = subprocess.run(self._command(arguments), env=self.env, capture_output=True, text=True, **options)
        assert not check or done.returncode == 0, done.stderr
        return done

    def start(self, *arguments, **options):
        self._children.append(subprocess.Popen(self._command(arguments), env=self.env, **options))
        return self._children[-1]

    def serve(self, *arguments, command="up", port=None, **options):
        """Start the service and wait until it answers at `self.url`."""
        port = port or free_port()
        self.url = f"http://127.0.0.1:{port}"
        child = self.start(command, "--offline", "--port", port, *arguments, **options)

        def answers():
            assert child.poll() is None, "the service ended"
            try:
                return httpx.get(f"{self.url}/healthz", trust_env=False).is_success
            except httpx.TransportError:
                return False

        eventually(answers, 180)
        return child

    def client(self, key=None):
        key = key or self.run("create_key", "tests", "--scope", "admin", "--unlimited").stdout.split()[-1]
        headers = {"Authorization": f"Bearer {key}"}
        return httpx.Client(base_url=f"{self.url}/api/v1/", headers=headers, timeout=60, trust_env=False)

    def stop(self):
        for child in self._children:
            child.terminate()
        while self._children:
            self._children.pop().wait(60)

    @staticmethod
    def _command(arguments):
        return [sys.executable, str(ROOT / "manage.py"), *map(str, arguments)]

    @staticmethod
    def _on_server(statement):
        with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as server:
            server.execute(statement)
