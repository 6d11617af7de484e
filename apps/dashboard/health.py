"""Sources with their health, worst first."""

from typing import Any

from apps.collectors.health import health
from apps.documents.models import Source
from apps.documents.sources import list_sources

_ORDER = ("failing", "overdue", "warning", "ok", "offline", "not polled", "starting", "off")


def source_states() -> list[dict[str, Any]]:
    sources = {source.name: source for source in Source.objects.defer("config", "cursor")}
    found: list[dict[str, Any]] = [
        {**row, "pk": source.pk, "health": health(source)}
        for row in list_sources()
        if (source := sources.get(row["name"]))
    ]
    return sorted(found, key=lambda row: _ORDER.index(row["health"].label))
