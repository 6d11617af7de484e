from ipaddress import ip_network
from unittest.mock import Mock

import pytest
from django.core.exceptions import ImproperlyConfigured

from apps.core import checks, setup
from apps.core.models import Pepper
from apps.operations.management.commands.worker import default_processes
from apps.sentiment.writing import scoring
from tests.support.installation import Installation


@pytest.mark.parametrize(
    ("name", "value", "embedded_too"),
    [
        ("DEBUG", True, False),
        ("SECRET_KEY", "changeme", False),
        ("PUBLIC_URL", "http://sent.example.com", False),
        ("ALLOW_PRIVATE", [ip_network("0.0.0.0/0")], False),
        ("PUBLIC_URL", "sent.example.com", True),
        ("PUBLIC_URL", "https://example.com/sent", True),
        ("METRICS_TOKEN", "1234", True),
    ],
)
def test_an_unsafe_setting_is_refused_by_name_before_the_database_is_touched(settings, name, value, embedded_too):
    setattr(settings, name, value)
    assert bool(checks.unsafe_settings()) == embedded_too
    settings.HOSTED = True
    with pytest.raises(ImproperlyConfigured, match=f"CRYPTOSENT_{name}"):
        setup.ensure_set_up()


@pytest.mark.parametrize("url", ["", "http://localhost:8000", "https://sent.example.com"])
def test_defaults_are_safe(settings, url):
    settings.HOSTED, settings.PUBLIC_URL = True, url
    assert checks.unsafe_settings() == []


def test_a_weak_pepper_is_refused_unless_the_data_already_depends_on_it(db, settings):
    settings.KEY_PEPPER, settings.HOSTED = "weak", True
    with pytest.raises(ImproperlyConfigured, match="KEY_PEPPER needs"):
        setup.check_pepper()
    assert not Pepper.objects.exists()
    for settings.HOSTED in (False, True):
        setup.check_pepper()


@pytest.mark.slow
def test_a_public_installation_passes_the_deployment_checks(tmp_path):
    hosted = {"DATABASE_URL": "postgres://127.0.0.1/unused", "REDIS_URL": "redis://127.0.0.1/0"}
    installation = Installation(tmp_path, hosted=False, CRYPTOSENT_PUBLIC_URL="https://sent.example.com", **hosted)
    assert "no issues" in installation.run("check", "--deploy", "--fail-level", "WARNING").stdout


@pytest.mark.parametrize(("cores", "expected"), [(None, 3), (2, 3), (6, 6), (64, 8)])
def test_workers_get_a_process_a_core_within_bounds(monkeypatch, cores, expected):
    monkeypatch.setattr("os.cpu_count", lambda: cores)
    assert [default_processes([queue]) for queue in ("default", "collect", "train")] == [expected, 1, 1]


def test_fewer_threads_than_pools_are_refused(tmp_path):
    refusal = Installation(tmp_path, hosted=False, CRYPTOSENT_THREADS="2").run("check", check=False)
    assert refusal.stderr.startswith("Error: CRYPTOSENT_THREADS must be 3 or more")


def test_threads_bound_the_processes_that_help_an_import(settings, monkeypatch):
    settings.THREADS = 3
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("apps.core.processes.start_command", start := Mock())
    with scoring.helpers(100):
        assert start.call_count == 2
