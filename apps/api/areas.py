"""The API's areas. Each is a module of the same name in `rest/` and in `graphql/`."""

from importlib import import_module
from types import ModuleType

AREAS = [
    *("coin_list", "markets"),
    *("sentiment", "documents", "insights", "lexicon", "forecasts", "strategies", "spreads", "concepts"),
    *("indicators", "imports", "alerts", "stories", "events", "screener", "stream", "keys", "usage"),
]


def modules(interface: str) -> list[ModuleType]:
    return [import_module(f"apps.api.{interface}.{area}") for area in AREAS]
