"""A short run of `benchmarks.faults`, hosted when the tests are. It starts its own PostgreSQL and Redis."""

import json
import re

import httpx
import pytest
from django.conf import settings

from tests.faults.harness import running
from tests.support.installation import eventually

pytestmark = pytest.mark.slow

HOSTED = bool(settings.REDIS_URL)
LAST = "id = (SELECT max(id) FROM documents_document WHERE withdrawn_at IS NULL)"
COPIED = "source_id, external_id, kind, published_at, ingested_at, title, text, url, implied_coin, mature"


def test_the_service_survives_faults_and_the_checks_notice_damage(tmp_path):
    with running(tmp_path, hosted=HOSTED, seed=1, own_disk=False, file_size=300) as harness:
        if HOSTED:
            assert harness.inject("redis_restart")[1] == []
            assert harness.inject("postgres_restart")[1] == []
        else:
            harness.workload.forecast()
            assert harness.inject("kill_import")[1] == []
            assert harness.inject("kill_undo")[1] == []
            assert harness.inject("kill_web", level="children")[1] == []
        assert harness.invariants.quick() + harness.invariants.thorough(rescore=True) == []
        if HOSTED:
            compose_services_are_fit(harness.deployment)
        checks_fail_on_damage(harness)


def compose_services_are_fit(deployment):
    for name in deployment.services:
        eventually(lambda name=name: deployment.is_healthy(name))
    key = re.search(r"API key: +(\S+)", deployment.run("first_admin").stdout)[1]
    assert deployment.run("first_admin", check=False).returncode == 1
    headers = {"Authorization": f"Bearer {key}"}
    assert "redis_up 1" in httpx.get(f"{deployment.installation.url}/metrics", headers=headers, trust_env=False).text
    lines = [line for service in deployment.services.values() for line in service.log.read_text().splitlines()]
    assert any("broker lost" in json.loads(line)["message"] for line in lines if line.startswith("{"))
    assert not [line for line in lines if line.startswith("Traceback")]
    deployment.services["web"].stop()
    assert not deployment.is_healthy("web")
    deployment.services["web"].start()


def checks_fail_on_damage(harness):
    sql, checks = harness.deployment.sql, harness.invariants
    assert list(checks.recovery()) + checks.quick() == []

    sql("UPDATE forecasts_forecast SET issued_at = CURRENT_TIMESTAMP")
    assert "issued twice" in " ".join(checks.forecasts())
    harness.workload.forecasts_due.add("2000-01-01")
    assert "no forecast for 2000-01-01" in " ".join(checks.forecasts())

    sql(f"INSERT INTO documents_document (key, {COPIED}) SELECT 'twin', {COPIED} FROM documents_document WHERE {LAST}")
    assert list(checks.documents()) == ["1 documents are stored twice, or were never accepted"]
    sql("DELETE FROM documents_document WHERE id = (SELECT min(id) FROM documents_document)")
    assert "1 accepted documents are lost" in checks.documents()

    sql(f"DELETE FROM sentiment_revision WHERE bucket BETWEEN {2 << 24} AND {3 << 24}")  # the market's days
    sql("INSERT INTO markets_dataversion VALUES (1, 1000) ON CONFLICT (id) DO UPDATE SET number = 1000")  # the cache
    assert "Buckets differ" in " ".join(checks.buckets(rescore=False))
    assert "missing from the series" in " ".join(checks.counts())
    assert "has changed" in " ".join(checks.vintages())

    harness.workload.lexicon_version += 1
    assert "newest lexicon" in " ".join(checks.recovery(seconds=0))
