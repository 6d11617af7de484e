"""Every dashboard and admin page, and the parts that their scripts fetch, slowest first. The data is left as it is.

python -m benchmarks.pages DATA_FOLDER [REPEATS]
"""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import httpx
import psutil

from benchmarks.scale import installation
from tests.support.crawler import Request, crawl
from tests.support.installation import Installation

LOG_IN = """
from django.contrib.auth.models import User
from django.test import Client
client = Client()
client.force_login(User.objects.get_or_create(username="benchmark", is_staff=True, is_superuser=True)[0])
print(client.session.session_key)
"""
LOG_OUT = "from django.contrib.auth.models import User; User.objects.filter(username='benchmark').delete()"
TOKEN = "x" * 32
PREVIEWS = [
    Request("POST", "/admin/lexicon/term/effect/", {"term": term, "valence": "-2.5", "base_version": "1"})
    for term in ("bitcoin", "etf", "rug pull", "to the")
]


@contextmanager
def logged_in(service: Installation) -> Iterator[httpx.Client]:
    """A client of the running service, as a superuser who is removed afterwards."""
    session = service.run("shell", "-v0", "-c", LOG_IN).stdout.split()[-1]
    cookies, headers = {"sessionid": session, "csrftoken": TOKEN}, {"X-CSRFToken": TOKEN}
    try:
        yield httpx.Client(base_url=service.url, cookies=cookies, headers=headers, timeout=600, trust_env=False)
    finally:
        service.run("shell", "-c", LOG_OUT)


def cpu_seconds(pid: int) -> float:
    """Used so far by the server's workers and their helpers."""
    return sum(sum(child.cpu_times()[:4]) for child in psutil.Process(pid).children(recursive=True))


def main(home: Path, repeats: int) -> None:
    rows = []

    def timed(request: Request) -> httpx.Response:
        fields, seconds = {"params" if request.method == "GET" else "data": request.fields}, []
        for _ in range(1 + repeats):
            used, started = cpu_seconds(server.pid), time.perf_counter()
            reply = client.request(request.method, request.address, **fields)
            seconds.append(time.perf_counter() - started)
        used = cpu_seconds(server.pid) - used
        rows.append((median(seconds[1:]), seconds[0], used, reply.status_code, len(reply.content), request))
        return reply

    with installation(home) as service:
        server = service.serve(command="web")
        with logged_in(service) as client:
            list(crawl(timed))
            list(map(timed, PREVIEWS))

    print("median ms  first ms  CPU ms  status     kB")
    for later, first, used, status, size, request in sorted(rows, key=lambda row: -row[0]):
        print(f"{later * 1000:9.0f} {first * 1000:9.0f} {used * 1000:7.0f} {status:7} {size / 1000:6.0f}  {request}")
    if failed := sum(status >= 400 for *_, status, _, _ in rows):
        sys.exit(f"{failed} requests failed.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 3)
