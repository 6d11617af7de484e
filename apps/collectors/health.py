"""How a source is doing, in a word."""

from datetime import timedelta
from typing import NamedTuple

from django.conf import settings

from apps.core import clock
from apps.documents.models import Source

OVERDUE = timedelta(minutes=10)
DOWN = ("failing", "overdue", "offline")


class Health(NamedTuple):
    label: str
    detail: str = ""


def is_kept_offline(error: str) -> bool:
    """Whether a poll failed only because offline mode was asked for."""
    return settings.OFFLINE and "offline mode" in error.lower()


def health(source: Source) -> Health:
    if not source.collector:
        return Health("not polled")
    if not source.enabled:
        return Health("off")
    if source.failures:
        return Health("offline" if is_kept_offline(source.last_error) else "failing", source.last_error)
    if source.next_poll_at and source.next_poll_at < clock.now() - OVERDUE:
        return Health("overdue", "No worker has polled it. Is the service running?")
    if source.last_error_at and (not source.last_success_at or source.last_error_at >= source.last_success_at):
        return Health("warning", source.last_error)
    return Health("ok" if source.last_success_at else "starting")
