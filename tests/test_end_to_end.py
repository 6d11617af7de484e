"""The service as real processes: embedded, or with Celery workers and beat on PostgreSQL and Redis."""

import re
import subprocess

import httpx
import pytest

from tests.support.installation import eventually

pytestmark = pytest.mark.slow


def test_first_start_takes_a_document_through_the_workers_and_stops_cleanly(installation, tmp_path):
    log = tmp_path / "log"
    with log.open("w") as file:
        service = installation.serve(stdout=file, stderr=subprocess.STDOUT)
    key, url = re.search(r'curl -H "Authorization: Bearer (\S+)" "(\S+)"', log.read_text()).groups()
    client = installation.client(key)
    assert len(client.get(url).json()["results"]) == 8
    assert httpx.get(url, trust_env=False).status_code == 401

    document = {"id": "1", "published_at": "2024-03-05T09:00:00Z", "title": "Bitcoin soars to a record"}
    assert client.post("documents", json={"source": "mine", "documents": [document]}).json()["created"] == 1
    day = {"coins": "BTC", "from": "2024-03-05", "to": "2024-03-06"}
    assert eventually(lambda: client.get("sentiment", params=day).json()["results"][0]["positive"]) == 1

    for page in ("api/docs", "admin/login/"):
        html = client.get(f"{installation.url}/{page}").text
        assets = re.findall(r'(?:src|href)="([^"]+\.(?:js|css))"', html)
        assert assets
        assert all(path.startswith("/") and client.get(installation.url + path).is_success for path in assets)

    service.terminate()
    assert service.wait(30) == 0
    with pytest.raises(httpx.TransportError):
        client.get("coins")
    assert "Traceback" not in log.read_text()


def test_serving_and_scoring_load_no_training_library(installation):
    script = """
import sys
import cryptosent.urls
from cryptosent.schedule import SCHEDULE
from django.utils.module_loading import import_string
from apps.sentiment.reading.texts import score_texts
assert score_texts(["Bitcoin soars"])[0]["label"] == "positive"
print(*sys.modules)
for job in SCHEDULE.values():
    import_string(job.function)
print(*sys.modules)
"""
    web, jobs = (set(line.split()) for line in installation.run("shell", "-v0", "-c", script).stdout.splitlines())
    assert not web & {"tensorflow", "keras", "pandas", "sklearn", "statsmodels", "ccxt"}
    assert not jobs & {"tensorflow", "keras"}
