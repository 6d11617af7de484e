"""Every collector, by the name that a source stores."""

from typing import Any

from apps.collectors.interface import Collector
from apps.collectors.services import (
    announcements,
    arctic_shift,
    bitcointalk,
    blockchain,
    candles,
    coin_metrics,
    coingecko,
    discourse,
    dvol,
    fear_greed,
    feed,
    funding,
    hacker_news,
    jetstream,
    listings,
    mastodon,
    quotes,
    reddit,
    telegram,
    wikipedia,
    wordpress,
    x,
)

# Sources store these names, so they never change.
COLLECTORS: dict[str, Collector] = {
    "feed": feed.COLLECTOR,
    "wordpress": wordpress.COLLECTOR,
    "arctic_shift": arctic_shift.COLLECTOR,
    "reddit": reddit.COLLECTOR,
    "jetstream": jetstream.COLLECTOR,
    "mastodon": mastodon.COLLECTOR,
    "x": x.COLLECTOR,
    "hacker_news": hacker_news.COLLECTOR,
    "discourse": discourse.COLLECTOR,
    "bitcointalk": bitcointalk.COLLECTOR,
    "telegram": telegram.COLLECTOR,
    "announcements": announcements.COLLECTOR,
    "listings": listings.COLLECTOR,
    "coingecko": coingecko.COLLECTOR,
    "candles": candles.COLLECTOR,
    "quotes": quotes.COLLECTOR,
    "funding": funding.COLLECTOR,
    "dvol": dvol.COLLECTOR,
    "blockchain": blockchain.COLLECTOR,
    "coin_metrics": coin_metrics.COLLECTOR,
    "fear_greed": fear_greed.COLLECTOR,
    "wikipedia": wikipedia.COLLECTOR,
}


def source_defaults(name: str) -> dict[str, Any]:
    """The fields of a new source that follow from its collector."""
    collector = COLLECTORS[name]
    fields = ("kind", "context", "retention_days", "share_text", "credit")
    copied = {field: getattr(collector, field) for field in fields}
    return {"collector": name, "poll_every": collector.every, **copied}
