"""Polling the sources that are due, each in a thread of its own so that a slow one holds up no other."""

import logging
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import datetime, timedelta

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import F, Q, QuerySet

from apps.collectors.client import REFUSALS, REFUSED_S, Throttled, Wait
from apps.collectors.health import is_kept_offline
from apps.collectors.refreshing import refresh
from apps.collectors.running import EXPECTED, describe, prepared
from apps.collectors.storing import Changed, store_page
from apps.core import clock, locks, outbound
from apps.core.dispatch import Dispatcher
from apps.core.errors import NotFound
from apps.documents import intake
from apps.documents.models import Source
from apps.documents.records import Span

logger = logging.getLogger(__name__)

TURN_S = 60  # a source with more to read then goes to the back of the queue
FIRST_RETRY_S, LAST_RETRY_S = 15, 300


def collecting() -> QuerySet[Source]:
    return Source.objects.filter(enabled=True).exclude(collector="")


def due() -> QuerySet[Source]:
    return collecting().filter(Q(next_poll_at=None) | Q(next_poll_at__lte=clock.now()))


def poll_due() -> list[threading.Thread]:
    """Start the polls that are due, and return without waiting for them."""
    return _dispatcher.start(due().order_by(F("next_poll_at").asc(nulls_first=True), "pk").values_list("pk", flat=True))


def poll_now(names: Sequence[str]) -> list[Source]:
    """Poll these sources, or all that are enabled, until each is up to date or has failed."""
    sources = collecting().filter(name__in=names) if names else collecting()
    if missing := set(names) - {source.name for source in sources}:
        raise NotFound(f"No enabled collector is named {min(missing)!r}.")

    def catch_up(pk: int) -> None:
        with closing(connection), locks.held(f"source-{pk}", wait=True), suppress(Changed):
            while (source := collecting().filter(pk=pk).first()) and not _poll(source):
                pass

    with ThreadPoolExecutor(settings.THREADS) as pool:
        list(pool.map(catch_up, sources.values_list("pk", flat=True)))
    return list(sources.all())


@transaction.atomic
def reschedule(source: Source, *, restart: bool, switched_on: bool) -> None:
    """Poll soon after an edit. `restart` forgets how far it had read, since that was under other settings."""
    stored = Source.objects.select_for_update(no_key=True).get(pk=source.pk)
    if restart:
        stored.cursor.pop("collect", None)
    # With no time set, the time that it was off does not count as an outage.
    stored.next_poll_at = None if switched_on else stored.next_poll_at and clock.now()
    stored.save(update_fields=["cursor", "next_poll_at"])


def poll(pk: int) -> None:
    """Give a source its turn, if it is due and no other worker is polling it."""
    with locks.held(f"source-{pk}") as free, suppress(Changed):
        source = due().filter(pk=pk).select_related("coin").first() if free else None
        if source:
            _poll(source)


_dispatcher = Dispatcher("poll", poll)


def _poll(source: Source) -> bool:
    """False if there is more to read at once."""
    try:
        finished, warning = _take_turn(source)
    except (Error, Changed):
        raise
    except Exception as failure:
        _note_failure(source, failure)
        return True
    _note(source, source.poll_every.total_seconds() if finished else 0, warning, succeeded=True)
    return finished


def _take_turn(source: Source) -> tuple[bool, str]:
    """Whether the source is up to date, and any warning."""
    end, warning = time.monotonic() + TURN_S, ""
    with prepared(source) as run:
        for page in run.collector.collect(run.config, source.cursor.get("collect", {}), run.client):
            store_page(source, page)
            warning = page.warning or warning
            if time.monotonic() > end:
                return False, warning
        # Only now: the service is known to work, and no post older than those refreshed is still to come.
        try:
            for _ in refresh(source, run):
                if time.monotonic() > end:
                    return False, warning
        except (Error, Changed):
            raise
        except Exception as failure:
            warning = f"Counts and deletions could not be refreshed. {describe(failure)}"
    return True, warning


def _note_failure(source: Source, failure: Exception) -> None:
    message = describe(failure)
    if isinstance(failure, Wait) and not isinstance(failure, Throttled):
        _note(source, failure.seconds, message)
        return
    pause: float = min(FIRST_RETRY_S * 2 ** min(source.failures, 10), LAST_RETRY_S)
    if isinstance(failure, Throttled):
        pause = max(pause, failure.seconds)
    elif isinstance(failure, outbound.Rejected) and failure.status in REFUSALS:
        pause = REFUSED_S
    if not source.failures and not is_kept_offline(message):
        unexpected = None if isinstance(failure, EXPECTED) else failure
        logger.warning("Source %s failed: %s", source.name, message, exc_info=unexpected, extra={"source": source.name})
    _note(source, pause, message, failed=True)


@transaction.atomic
def _note(source: Source, pause_s: float, message: str, *, succeeded: bool = False, failed: bool = False) -> None:
    now = clock.now()
    fields: dict[str, object] = {"next_poll_at": now + timedelta(seconds=pause_s)}
    if succeeded:
        fields |= {"last_success_at": now, "failures": 0}
    if failed:
        fields["failures"] = source.failures + 1
    if message:
        fields |= {"last_error": describe(message), "last_error_at": now}
    # An admin who saved the source meanwhile has asked for a new poll, which this must not put off.
    if Source.objects.filter(pk=source.pk, next_poll_at=source.next_poll_at).update(**fields):
        _mark_active(source, now)


def _mark_active(source: Source, now: datetime) -> None:
    """From its first success until it is switched off, a source lowers `coverage` for the hours that it misses."""
    if source.last_success_at and source.next_poll_at:
        since = max(source.last_success_at, source.last_error_at or source.last_success_at)
        if clock.epoch(since) // clock.HOUR != clock.epoch(now) // clock.HOUR:
            intake.store(source, [], spans=[Span(since, now, covered=False)])
