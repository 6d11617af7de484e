from django.conf import settings

from apps.collectors.defaults import default_sources
from apps.collectors.registry import source_defaults
from apps.documents.models import Source
from apps.markets.coins import coin_ids


def seed() -> None:
    if settings.DEMO:
        return
    coins = coin_ids()
    Source.objects.bulk_create(
        Source(name=name, config=config, coin_id=coins.get(coin or ""), enabled=enabled, **source_defaults(collector))
        for name, collector, config, coin, enabled in default_sources()
    )
