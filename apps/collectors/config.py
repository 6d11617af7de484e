"""Turning a source's stored settings into its collector's Config, or saying what is wrong with them."""

import re
from collections.abc import Mapping
from dataclasses import MISSING, Field, fields
from typing import Any, Literal, get_args, get_origin

from apps.collectors.errors import CollectorError
from apps.collectors.interface import Collector
from apps.core import outbound
from apps.markets.exchanges import is_exchange

MAX_ENTRIES = 200
MAX_LENGTH = 2_000
TYPE_NAMES = {
    str: "text",
    int: "a whole number",
    float: "a number",
    list: "a list",
    dict: "an object",
}


class ConfigError(CollectorError):
    def __init__(self, message: str, setting: str | None = None) -> None:
        super().__init__(message)
        self.setting = setting


def defaults(collector: Collector) -> dict[str, Any]:
    """Every setting with its default, which is "" for those that must be given."""
    return {field.name: _default(field) for field in fields(collector.config)}


def load_config(collector: Collector, stored: Any) -> Any:
    if not isinstance(stored, dict):
        raise ConfigError("Settings must be a JSON object.")
    known = {field.name: field for field in fields(collector.config)}
    if unknown := stored.keys() - known.keys():
        raise ConfigError(f"There is no setting {min(unknown)!r}. This collector has: {', '.join(known)}.")
    values = defaults(collector) | stored
    for name, field in known.items():
        if values[name] in ("", []):
            raise ConfigError(f"The setting {name!r} is required.", name)
        try:
            _check(name, values[name], field.type, field.metadata)
        except (ValueError, outbound.Blocked) as error:
            raise ConfigError(f"Setting {name!r}: {error}", name) from None
        # Paths are appended to every URL but a feed's.
        if name.endswith("url") and not field.metadata.get("exact"):
            values[name] = values[name].rstrip("/")
    return collector.config(**values)


def _default(field: Field) -> Any:
    if field.default_factory is not MISSING:
        return field.default_factory()
    return "" if field.default is MISSING else field.default


def _check(name: str, value: Any, wanted: Any, rules: Mapping[str, Any]) -> None:
    origin, arguments = get_origin(wanted) or wanted, get_args(wanted)
    if origin is Literal:
        if value not in arguments:
            raise ValueError(f"Choose one of {', '.join(arguments)}.")
    elif type(value) is not origin and (origin, type(value)) != (float, int):
        raise ValueError(f"Expected {TYPE_NAMES[origin]}.")
    elif origin in (list, dict):
        if len(value) > MAX_ENTRIES:
            raise ValueError(f"At most {MAX_ENTRIES} entries.")
        for entry in value.values() if origin is dict else value:
            _check(name, entry, arguments[-1], rules)
        if rules.get("exchanges") and (unknown := [entry for entry in value if not is_exchange(entry)]):
            raise ValueError(f"ccxt knows no exchange {unknown[0]!r}.")
    elif origin is str:
        if len(value) > MAX_LENGTH or not re.fullmatch(rules.get("pattern", r"[^\0]+"), value):
            raise ValueError(rules.get("hint", f"Expected 1 to {MAX_LENGTH:,} characters."))
        if name.endswith(("url", "urls")):
            outbound.check_url(value, rules.get("schemes", ("http", "https")))
    elif "low" in rules and not rules["low"] <= value <= rules["high"]:
        raise ValueError(f"Expected {rules['low']:g} to {rules['high']:g}.")
