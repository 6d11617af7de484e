"""Rules that need no statistics: a new forecast, and a source that is down."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from apps.alerts.events import Event, Findings
from apps.alerts.models import Rule
from apps.collectors.health import DOWN, health
from apps.core import clock
from apps.documents.models import Source
from apps.forecasts.selectors import ForecastRow


def new_forecasts(rule: Rule, latest: Sequence[ForecastRow]) -> Findings:
    """The state is the last day forecast for each coin. A stale forecast, as old prices bring, is no news."""
    rows = [row for row in latest if row["coin"] in (rule.options["coins"] or [row["coin"]])]
    events = [
        Event(
            f"{row['coin']} {row['target']} {row['day']}",
            f"{row['coin']} {row['target']} forecast for {row['day']}: {row['p_up']:.0%} chance of a rise.",
            dict(row),
        )
        for row in rows
        if row["day"].isoformat() > rule.state.get(row["coin"], "") and not row["stale"]
    ]
    return rule.state | {row["coin"]: row["day"].isoformat() for row in rows}, events


def sources_down(rule: Rule, sources: Iterable[Source]) -> Findings:
    """The state has, for each source in trouble, since when, and whether that has been reported."""
    names, patience = rule.options["sources"], timedelta(minutes=rule.options["minutes"])
    state, events, now = {}, [], clock.now()
    for source in sources:
        if source.name in names if names else source.collector:
            last = rule.state.get(str(source.pk))
            if source.collector:
                label, detail = health(source)
                if label not in DOWN:
                    continue
                since = last["since"] if last else clock.epoch(now)
            else:
                detail, since = "It has been sent no documents.", clock.epoch(source.last_success_at or rule.created_at)
            down = now - clock.from_epoch(since) >= patience
            if down and last != {"since": since, "reported": True}:
                data = {
                    "source": source.name,
                    "collector": source.collector or None,
                    "since": clock.from_epoch(since),
                    "last_success_at": source.last_success_at,
                    "error": detail,
                }
                events.append(Event(f"source {source.pk} {since}", f"The source {source.name} is down.", data))
            state[str(source.pk)] = {"since": since, "reported": down}
    return state, events
