"""Checking the rules, and queueing what they find."""

from functools import cache, cached_property

from django.db import transaction

from apps.accounts.models import live
from apps.alerts import deliveries, notices, spikes
from apps.alerts.events import Findings
from apps.alerts.models import Kind, Rule
from apps.alerts.windows import Windows
from apps.documents.models import Source
from apps.forecasts.selectors import forecast_rows

_SPIKES = (Kind.SENTIMENT, Kind.VOLUME, Kind.CONCEPT)
_checked: dict[int, object] = {}
"""What each spike rule was last checked against in this process. Forgetting it costs only time."""


class Checker:
    """Reads each thing that rules watch at most once."""

    def __init__(self) -> None:
        self._forecasts = cache(lambda target: forecast_rows(target=target))

    @cached_property
    def windows(self) -> Windows:
        return Windows()

    @cached_property
    def _sources(self) -> list[Source]:
        return list(Source.objects.defer("config", "cursor"))

    def look(self, rule: Rule) -> Findings:
        if rule.kind in _SPIKES:
            return spikes.look(rule, self.windows)
        if rule.kind == Kind.FORECAST:
            return notices.new_forecasts(rule, self._forecasts(rule.options["target"]))
        return notices.sources_down(rule, self._sources)


def first_state(rule: Rule) -> dict[str, object]:
    """A rule starts from how things stand. Only a source that is down is still news to it."""
    return {} if rule.kind == Kind.SOURCE_DOWN else Checker().look(rule)[0]


def check_rules() -> None:
    """The scheduled job. One rule's failure is raised after the others have been checked."""
    global _checked
    checker, checked, failure = Checker(), {}, None
    # Rules are read before the series, so that no rule's state is newer than the series it is checked against.
    for rule in list(Rule.objects.filter(live("key__"), enabled=True)):
        try:
            stamp = (rule.created_at, rule.revision, checker.windows.stamp) if rule.kind in _SPIKES else None
            if stamp is None or _checked.get(rule.pk) != stamp:
                _record(rule, checker.look(rule))
            checked[rule.pk] = stamp
        except Exception as error:
            failure = error
    _checked = dict(checked)
    if failure:
        raise failure


def _record(rule: Rule, findings: Findings) -> None:
    state, events = findings
    if state != rule.state:
        with transaction.atomic():
            if Rule.objects.filter(pk=rule.pk, revision=rule.revision).update(state=state):
                deliveries.queue(rule, rule.kind, events)
