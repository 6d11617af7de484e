"""The real web process, beside clients that stall."""

import asyncio
import socket
import threading
from contextlib import ExitStack

import httpx
import pytest

from apps.operations.web import transfer
from apps.operations.web.pools import Pool
from tests.support import loops


@pytest.mark.slow
def test_stalled_clients_and_heavy_work_hold_up_no_one(installation):
    installation.serve(command="web")
    client, other = installation.client(), installation.client()
    port = httpx.URL(installation.url).port
    key = f"Authorization: {other.headers['Authorization']}"
    with ExitStack() as stack:

        def connect(head, body=""):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", port), 30))
            connection.sendall(f"{head}\r\nHost: localhost\r\n\r\n{body}".encode())
            return connection

        for _ in range(100):
            connect("POST /login/ HTTP/1.1\r\nContent-Length: 100", "a")
        for _ in range(20):
            connect(f"GET /api/v1/sentiment?coins=BTC&interval=1h&from=-200d HTTP/1.1\r\n{key}")
        assert client.get(f"{installation.url}/healthz").is_success
        assert client.get("sentiment", params={"coins": "BTC"}).is_success

        # A large body is refused before it is sent, unless its sender may send it.
        assert b" 413 " in connect("POST /login/ HTTP/1.1\r\nContent-Length: 5000000").recv(100)
        assert b" 401 " in connect("POST /api/v1/score HTTP/1.1\r\nContent-Length: 5000000").recv(100)
        assert b" 413 " in connect(f"POST /api/v1/score HTTP/1.1\r\n{key}\r\nContent-Length: 50000000").recv(100)

    # Heavy work is run again on its own threads, from the same body, and counted once.
    before = client.get("usage").json()["results"][0]["requests"]
    scored = client.post("score", json={"texts": ["Bitcoin soars. " * 100] * 100}).json()["results"]
    assert [result["label"] for result in scored] == ["positive"] * 100
    assert client.get("usage").json()["results"][0]["requests"] == before + 2


def test_one_clients_queue_does_not_delay_another():
    async def scenario():
        pool, release = Pool("test", threads=2, each=1), threading.Event()
        greedy = [asyncio.create_task(pool.run("greedy", release.wait, 10)) for _ in range(5)]
        await asyncio.sleep(0)
        assert await pool.run("other", release.is_set) is False
        release.set()
        await asyncio.gather(*greedy)

    loops.run(scenario())


def test_a_body_that_stalls_is_given_up(monkeypatch):
    monkeypatch.setattr(transfer, "PATIENCE_SECONDS", 0.01)
    with pytest.raises(TimeoutError):
        loops.run(transfer.read_body(asyncio.Event().wait, 100))


@pytest.mark.slow
def test_a_web_worker_tunes_its_own_interpreter(installation):
    script = "import sys, cryptosent.asgi; print(sys.getswitchinterval())"
    assert float(installation.run("shell", "-v0", "-c", script).stdout) == pytest.approx(0.001)
