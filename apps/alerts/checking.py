"""Checking the rules, and queueing what they find.

Each kind of rule follows a log, such as the series' batches. A check reads only what came since the last one, once for
all rules, so it takes the same few queries for any number of rules and coins.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from django.db import Error, transaction

from apps.accounts.models import live
from apps.alerts import deliveries, notices, spikes, stories
from apps.alerts.events import Check
from apps.alerts.models import Cursor, Kind, Rule
from apps.concepts import progress
from apps.forecasts import selectors as forecasts
from apps.sentiment.storage import batches


class _Log(NamedTuple):
    name: str
    kinds: tuple[str, ...]
    newest: Callable[[], int]
    check: Callable[[Sequence[Check], int], None]
    """Takes the rules up to a place."""
    start: Callable[[Check], None] = lambda _: None


_LOGS = [
    _Log("batches", (Kind.SENTIMENT, Kind.VOLUME, Kind.EVENT), batches.visible_batch, spikes.check, spikes.start),
    _Log("concepts", (Kind.CONCEPT,), progress.visible_batch, spikes.check, spikes.start),
    _Log("reports", (Kind.STORY,), stories.newest_report, stories.check, stories.start),
    _Log("forecasts", (Kind.FORECAST,), forecasts.newest_id, notices.new_forecasts),
]


def first_state(rule: Rule) -> dict[str, Any]:
    """A rule starts from how things stand. Only a source that is down is still news to it."""
    for log in _LOGS:
        if rule.kind in log.kinds:
            log.start(one := Check(rule, log.newest()))
            if one.failure:
                raise one.failure
            return one.state | {"since": one.after}
    return {}


def check_rules() -> None:
    """The scheduled job. One failure is raised after all else has been checked."""
    running = Rule.objects.filter(live("key__"), enabled=True)
    kinds = set(running.order_by().values_list("kind", flat=True).distinct())
    places = dict(Cursor.objects.values_list("log", "place")) if kinds else {}
    failures: list[Exception | None] = []
    for log in _LOGS:
        if kinds.intersection(log.kinds) and (newest := log.newest()) != places.get(log.name):
            checks = [Check(rule, places.get(log.name, newest)) for rule in running.filter(kind__in=log.kinds)]
            try:
                if checks:
                    log.check(checks, newest)
                    _record(checks, Cursor(log.name, newest))
            except Exception as error:
                failures.append(error)
            failures += [one.failure for one in checks]
    if Kind.SOURCE_DOWN in kinds:
        notices.sources_down(checks := list(map(Check, running.filter(kind=Kind.SOURCE_DOWN))))
        _record(checks)
        failures += [one.failure for one in checks]
    if failure := next(filter(None, failures), None):
        raise failure


def _record(checks: Sequence[Check], cursor: Cursor | None = None) -> None:
    changed = [one for one in checks if one.events or one.state != one.rule.state]
    # The cursor stays after a failure that may pass, so that the same stretch is checked again.
    moves_on = not any(isinstance(one.failure, Error) for one in checks)
    if not changed and not cursor:
        return
    with transaction.atomic():
        for one in changed:
            if one.failure:
                continue
            if Rule.objects.filter(pk=one.rule.pk, revision=one.rule.revision).update(state=one.state):
                deliveries.queue(one.rule, one.rule.kind, one.events)
            else:
                moves_on = False  # It was edited meanwhile.
        if cursor and moves_on:
            cursor.save()
