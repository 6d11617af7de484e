from django.conf import settings

from apps.collectors.defaults import BY_RELEASE
from apps.core.setup import first_time
from apps.documents.models import Source
from apps.documents.sources import free_name
from apps.markets.coins import coin_ids


def version() -> str:
    return list(BY_RELEASE)[-1]


def seed() -> None:
    from apps.collectors.registry import source_defaults  # Slow to import, and every command loads this module.

    if settings.DEMO:
        return
    coins = coin_ids()
    releases = [sources for release, sources in BY_RELEASE.items() if first_time(f"sources of {release}")]
    wanted = [new for sources in releases for new in sources()]
    for name in Source.objects.filter(name__in=[new.name for new in wanted]).values_list("name", flat=True):
        free_name(name)
    # An admin may have taken the name, or added that feed already.
    names = set(Source.objects.values_list("name", flat=True))
    urls = {str(url).rstrip("/") for url in Source.objects.values_list("config__url", flat=True) if url}
    Source.objects.bulk_create(
        Source(name=name, config=config, coin_id=coins.get(coin or ""), enabled=enabled, **source_defaults(collector))
        for name, collector, config, coin, enabled in wanted
        if name not in names and config.get("url", "").rstrip("/") not in urls
    )
