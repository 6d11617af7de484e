from contextlib import ExitStack
from itertools import count

import pytest

from apps.collectors import polling
from apps.collectors.registry import source_defaults
from apps.core import clock
from apps.documents.models import Source
from apps.sentiment.writing import publishing


@pytest.fixture
def start(monkeypatch):
    """Start a mock for the length of the test, with its credentials in the environment."""
    with ExitStack() as stack:

        def start(mock):
            stack.enter_context(mock)
            for name, value in getattr(mock, "environment", dict)().items():
                monkeypatch.setenv(name, value)
            return mock

        yield start


@pytest.fixture
def make_source(db, monkeypatch):
    """Makes the only sources there are. Their requests do not wait for their turn."""
    Source.objects.all().delete()
    monkeypatch.setattr("apps.collectors.client.sleep", lambda seconds: None)
    numbers = count(1)

    def make(collector, fields=None, **config):
        defaults = source_defaults(collector) | {"name": f"{collector} {next(numbers)}"}
        return Source.objects.create(config=config, **defaults | (fields or {}))

    return make


@pytest.fixture
def poll():
    """Polls a source now, due or not, and publishes what it brought."""

    def poll(source):
        Source.objects.filter(pk=source.pk).exclude(next_poll_at=None).update(next_poll_at=clock.now())
        polling.poll(source.pk)
        publishing.catch_up()
        source.refresh_from_db()
        return source

    return poll
