"""Rules that need no statistics: a new forecast, and a source that is down."""

from collections.abc import Sequence
from datetime import timedelta

from apps.alerts.events import Check, Event
from apps.collectors.health import DOWN, health
from apps.core import clock
from apps.documents.models import Source
from apps.forecasts.selectors import ForecastRow, issued_after
from ml.forecast.horizons import DAILY


def new_forecasts(checks: Sequence[Check], newest: int) -> None:
    """A stale forecast, as old prices bring, is no news."""
    after = min(one.after for one in checks)
    while after < newest and (issued := issued_after(after)):
        after = issued[-1][0]
        for one in checks:
            coins, wanted = one.rule.options["coins"], (one.rule.options["target"], one.rule.options["horizon"], False)
            one.events += [
                _forecast_event(row)
                for pk, row in issued
                if one.after < pk <= newest
                and (row["target"], row["horizon"], row["stale"]) == wanted
                and (not coins or row["coin"] in coins)
            ]


def _forecast_event(row: ForecastRow) -> Event:
    period = (
        row["day"] if row["horizon"] == DAILY.name else f"the {row['horizon']} from {row['start']:%Y-%m-%d %H:%M} UTC"
    )
    summary = f"{row['coin']} {row['target']} forecast for {period}: {row['p_up']:.0%} chance of a rise."
    return Event(f"{row['coin']} {row['target']} {period}", summary, dict(row))


def sources_down(checks: Sequence[Check]) -> None:
    sources = list(Source.objects.defer("config", "cursor"))
    for one in checks:
        with one.guarded():
            _check_sources(one, sources)


def _check_sources(one: Check, sources: Sequence[Source]) -> None:
    """The state has, for each source in trouble, since when, and whether that has been reported."""
    rule = one.rule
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
    one.state, one.events = state, events
