"""Polling the sources that are due, each in a thread of its own so that a slow one holds up no other."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import Case, F, Q, QuerySet, When

from apps.collectors.client import REFUSALS, REFUSED_S, Throttled, TurnOver, Wait
from apps.collectors.health import is_kept_offline
from apps.collectors.interface import Page
from apps.collectors.refreshing import refresh
from apps.collectors.registry import COLLECTORS
from apps.collectors.running import EXPECTED, Run, describe, prepared
from apps.collectors.storing import Changed, store_page
from apps.core import clock, locks, outbound
from apps.core.dispatch import Dispatcher
from apps.core.errors import NotFound
from apps.documents import intake
from apps.documents.models import Source
from apps.documents.records import Span

logger = logging.getLogger(__name__)

TURN_S = 60  # a source with more to read then goes to the back of the queue
SHORT_TURN_S, URGENT_TURN_S = 4, 20  # while others wait for a thread
FIRST_RETRY_S, LAST_RETRY_S = 15, 300


def collecting() -> QuerySet[Source]:
    return Source.objects.filter(enabled=True).exclude(collector="")


def due() -> QuerySet[Source]:
    return collecting().filter(Q(next_poll_at=None) | Q(next_poll_at__lte=clock.now()))


def poll_due() -> list[threading.Thread]:
    """Start the polls that are due, and return without waiting for them."""
    urgent = [name for name, collector in COLLECTORS.items() if collector.urgent]
    order = (Case(When(collector__in=urgent, then=0), default=1), F("next_poll_at").asc(nulls_first=True), "pk")
    return _dispatcher.start(due().order_by(*order).values_list("pk", flat=True))


def poll_now(names: Sequence[str]) -> list[Source]:
    """Poll these sources, or all that are enabled, until each is up to date or has failed."""
    sources = collecting().filter(name__in=names) if names else collecting()
    if missing := set(names) - {source.name for source in sources}:
        raise NotFound(f"No enabled collector is named {min(missing)!r}.")

    stay_open = [name for name, collector in COLLECTORS.items() if collector.stays_open]
    streams = set(sources.filter(collector__in=stay_open).values_list("pk", flat=True))

    def catch_up(pk: int) -> None:
        # A running service never lets go of a stream, and keeps it up to date itself.
        with closing(connection), locks.held(f"source-{pk}", wait=pk not in streams) as free, suppress(Changed):
            while free and (source := collecting().filter(pk=pk).first()) and not _poll(source, follow=False):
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


def poll(pk: int, *, follow: bool = False) -> None:
    """Give a source its turn, if it is due and no other worker is polling it. `follow` keeps a stream open."""
    with locks.held(f"source-{pk}") as free, suppress(Changed):
        source = due().filter(pk=pk).select_related("coin").first() if free else None
        if source:
            _poll(source, follow=follow)


_dispatcher: Dispatcher[int] = Dispatcher("poll", partial(poll, follow=True))


def _poll(source: Source, *, follow: bool) -> bool:
    """False if there is more to read at once."""
    try:
        with prepared(source) as run:
            pages = run.collector.collect(run.config, source.cursor.get("collect", {}), run.client)
            if run.collector.stays_open:
                _read_stream(source, run, pages, follow=follow)
                return True
            return _take_turn(source, run, pages)
    except (Error, Changed):
        raise
    except Exception as failure:
        _note_failure(source, failure)
        return True


def _take_turn(source: Source, run: Run, pages: Iterable[Page]) -> bool:
    started, warning, due_at = time.monotonic(), "", None
    short_s = URGENT_TURN_S if run.collector.urgent else SHORT_TURN_S

    def is_over() -> bool:
        return time.monotonic() - started >= (min(short_s, TURN_S) if _dispatcher.waiting else TURN_S)

    try:
        for page in pages:
            store_page(source, page)
            warning, due_at = page.warning or warning, page.due_at
            # It ends at the next request, if any: only the collector knows whether this page was its last.
            run.client.turn_over = is_over()
        # Only now: the service is known to work, and no post older than those refreshed is still to come.
        warning = _refresh(source, run, is_over) or warning
    except TurnOver:
        _note(source, 0, warning, succeeded=True)
        return False
    pause = min(source.poll_every, due_at - clock.now()) if due_at else source.poll_every
    _note(source, max(0.0, pause.total_seconds()), warning, succeeded=True)
    return True


def _read_stream(source: Source, run: Run, pages: Iterable[Page], *, follow: bool) -> None:
    """Store pages until the stream breaks, and do once in each `poll_every` what the end of a poll would."""
    every, noted = source.poll_every.total_seconds(), -math.inf
    for page in pages:
        store_page(source, page)
        # The main thread has ended when a command such as `run_job poll` is waiting to exit.
        stopping = page.live and not (follow and threading.main_thread().is_alive())
        if stopping or time.monotonic() - noted >= every:
            noted, warning = time.monotonic(), page.warning
            if page.live:
                # Briefly, as the server drops a reader that falls behind.
                end = noted + (TURN_S if stopping else SHORT_TURN_S)
                with suppress(TurnOver):
                    warning = _refresh(source, run, lambda end=end: time.monotonic() > end) or warning  # type: ignore[misc]
            if not _note(source, every, warning, succeeded=True):
                raise Changed
        if stopping:
            return


def _refresh(source: Source, run: Run, is_over: Callable[[], bool]) -> str:
    """Returns a warning if it failed."""
    run.client.turn_over = False
    try:
        for _ in refresh(source, run):
            run.client.turn_over = is_over()
    except (Error, Changed, TurnOver):
        raise
    except Exception as failure:
        return f"Counts and deletions could not be refreshed. {describe(failure)}"
    return ""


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
def _note(source: Source, pause_s: float, message: str, *, succeeded: bool = False, failed: bool = False) -> bool:
    """False if an admin has saved the source meanwhile, and so asked for a new poll, which this must not put off."""
    now = clock.now()
    fields: dict[str, object] = {"next_poll_at": now + timedelta(seconds=pause_s)}
    if succeeded:
        fields |= {"last_success_at": now, "failures": 0}
    if failed:
        fields["failures"] = source.failures + 1
    if message:
        fields |= {"last_error": describe(message), "last_error_at": now}
    if not Source.objects.filter(pk=source.pk, next_poll_at=source.next_poll_at).update(**fields):
        return False
    _mark_active(source, now)
    vars(source).update(fields)
    return True


def _mark_active(source: Source, now: datetime) -> None:
    """From its first success until it is switched off, a source lowers `coverage` for the hours that it misses."""
    if source.last_success_at and source.next_poll_at:
        since = max(source.last_success_at, source.last_error_at or source.last_success_at)
        if clock.epoch(since) // clock.HOUR != clock.epoch(now) // clock.HOUR:
            intake.store(source, [], spans=[Span(since, now, covered=False)])
