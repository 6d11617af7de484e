"""Real Redis with TLS, and real PgBouncer."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.installation import Installation, eventually, free_port

pytestmark = [pytest.mark.hosted, pytest.mark.slow]

CONNECT = """
from apps.core.counters import redis_client
from cryptosent.celery import app
for connect in (redis_client().ping, lambda: app.connection_for_write().ensure_connection(max_retries=0)):
    try:
        print("connected" if connect() else "")
    except Exception as error:
        print("refused" if "CERTIFICATE_VERIFY_FAILED" in str(error) else error)
"""


@contextmanager
def listening(command, port, **options):
    def answers():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options) as server:
        try:
            eventually(answers, 20)
            yield
        finally:
            server.kill()


def test_rediss_checks_the_certificate_and_its_name_in_celery_too(tmp_path):
    certificate, key, port = tmp_path / "certificate.pem", tmp_path / "key.pem", free_port()
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    tls = ["--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
    with (
        listening(["redis-server", "--bind", "127.0.0.1", "--port", 0, "--save", "", *tls], port),
        Installation(tmp_path / "home", hosted=False) as installation,
    ):
        for url, outcome in {
            f"rediss://127.0.0.1:{port}/0?ssl_ca_certs={certificate}": "connected",
            f"rediss://localhost:{port}/0?ssl_ca_certs={certificate}": "refused",
            f"rediss://127.0.0.1:{port}/0": "refused",
        }.items():
            installation.env["REDIS_URL"] = url
            assert installation.run("shell", "-v0", "-c", CONNECT).stdout.split() == [outcome] * 2, url
        assert "REDIS_URL cannot be used" in installation.run("web", check=False, timeout=60).stderr


@pytest.mark.parametrize("url", ["redis:/typo", "{server}/99", "{server}/0?socket_timout=1"])
def test_a_bad_redis_setting_is_refused(url, settings, monkeypatch):
    from django.core.exceptions import ImproperlyConfigured

    from apps.core import counters, servers

    settings.REDIS_URL = url.format(server=settings.REDIS_URL.rpartition("/")[0])
    monkeypatch.setattr(counters, "redis_client", counters.redis_client.__wrapped__)
    monkeypatch.setattr(servers, "REDIS_PATIENCE_SECONDS", 0)
    with pytest.raises(ImproperlyConfigured, match="REDIS_URL"):
        servers.check_redis()


@pytest.mark.parametrize("mode", ["session", "transaction"])
def test_a_pooler_works_in_session_mode_and_is_refused_in_transaction_mode(installation, mode):
    server, port = urlsplit(installation.env["DATABASE_URL"]), free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        configuration = Path(folder, "pgbouncer.ini")
        login = f"user={server.username}" + f" password={server.password}" * bool(server.password)
        configuration.write_text(
            f"[databases]\n* = host={server.hostname} port={server.port or 5432} {login}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\npool_mode = {mode}\n"
        )
        program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
        with listening([program, "-q", configuration], port, user="nobody" if os.geteuid() == 0 else None):
            installation.env["DATABASE_URL"] = server._replace(netloc=f"{server.username}@127.0.0.1:{port}").geturl()
            done = installation.run("create_key", "pooled", check=False)
    assert (done.returncode, "transaction mode" in done.stderr) == ((0, False) if mode == "session" else (1, True))
