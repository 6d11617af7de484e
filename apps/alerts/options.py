"""What each kind of rule can be told, and the defaults."""

from collections.abc import Mapping
from typing import Any

from apps.alerts.models import Kind
from apps.concepts import versions
from apps.core import clock
from apps.core.errors import Invalid, NotFound
from apps.documents.models import Source
from apps.insights.events import event_types
from apps.markets.coins import coin_ids
from ml.forecast.history import PRICE, TARGETS
from ml.forecast.horizons import DAILY, HORIZONS

MAX_LISTED = 200
_SPIKE = {"coins": None, "interval": "1h", "threshold": 3.0, "min_volume": 5}
DEFAULTS: dict[str, dict[str, Any]] = {
    Kind.SENTIMENT: {**_SPIKE, "direction": "either"},
    Kind.VOLUME: _SPIKE,
    Kind.CONCEPT: {**_SPIKE, "concept": None},
    Kind.EVENT: {**_SPIKE, "events": None},
    Kind.STORY: {"coins": None, "events": None},
    Kind.FORECAST: {"coins": None, "target": PRICE, "horizon": DAILY.name},
    Kind.SOURCE_DOWN: {"sources": None, "minutes": 15},
}
NAMES = list(dict.fromkeys(name for defaults in DEFAULTS.values() for name in defaults))
CHOICES = {
    "interval": list(clock.INTERVALS),
    "direction": ["either", "above", "below"],
    "target": list(TARGETS),
    "horizon": list(HORIZONS),
}
RANGES = {"threshold": (0.5, 100), "min_volume": (1, 1_000_000), "minutes": (1, 43_200)}


def checked(kind: str, given: Mapping[str, Any], held: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """A rule's options: those `given` laid over those it `held`. None stands for an option's default."""
    if kind not in DEFAULTS:
        raise Invalid(f"The kinds are {', '.join(DEFAULTS)}.", field="kind")
    defaults = DEFAULTS[kind]
    options = defaults | dict(held or {})
    for name, value in given.items():
        if name in defaults:
            options[name] = defaults[name] if value is None else _checked(kind, name, value)
        elif value is not None:
            raise Invalid(f"A {kind} rule has no such option. It has {', '.join(defaults)}.", field=name)
    if kind == Kind.CONCEPT and not options["concept"]:
        raise Invalid("Name the concept to watch.", field="concept")
    if kind == Kind.EVENT and not options["events"]:
        raise Invalid("Name the types of event to watch.", field="events")
    return options


def _checked(kind: str, name: str, value: Any) -> Any:
    if name in CHOICES and value not in CHOICES[name]:
        raise Invalid(f"Choose one of {', '.join(CHOICES[name])}.", field=name)
    if name in RANGES and not RANGES[name][0] <= value <= RANGES[name][1]:
        raise Invalid("Give a number from {:,} to {:,}.".format(*RANGES[name]), field=name)
    if isinstance(value, list) and not 0 < len(value) <= MAX_LISTED:
        raise Invalid(f"List 1 to {MAX_LISTED} names, or give null for all.", field=name)
    if name == "coins":
        return list(coin_ids(value, market=kind != Kind.FORECAST))
    if name == "events":
        return event_types(value)
    if name == "sources":
        if unknown := set(value) - set(Source.objects.values_list("name", flat=True)):
            raise Invalid(f"There is no source named {min(unknown)[:100]!r}.", field=name)
        return list(dict.fromkeys(value))
    if name == "concept":
        try:
            return versions.get_served(value).concept.slug
        except NotFound as error:
            raise Invalid(str(error), field=name) from None
    return value
