"""Whether a backtest's text inputs know more than anyone did at the time."""

from collections.abc import Collection

from django.db.models import Min

from apps.concepts import versions
from apps.core import clock
from apps.core.clock import DAY
from apps.forecasts.history import start_of
from apps.markets.coins import MARKET_ID
from apps.sentiment.models import Batch
from apps.sentiment.reading.series import View
from ml.forecast.record import Record


def scored_later(record: Record) -> bool:
    """Whether a day that these forecasts read was first scored by a scorer or lexicon made after it."""
    made = Batch.objects.exclude(visible_at=None).values_list("edition").annotate(Min("visible_at"))
    made_at = {edition: clock.epoch(moment) for edition, moment in made}
    first, last = (start_of(day.item()) for day in (record.day.min(), record.day.max()))
    market = View(range(first - DAY, last, DAY), first=True).series(MARKET_ID)
    scored = zip(market.edition[market.raw_volume > 0], market.start[market.raw_volume > 0], strict=True)
    return any(made_at[edition] > start + DAY for edition, start in scored)


def notes(record: Record, features: Collection[str]) -> list[str]:
    """The reasons, for forecasts by models that read these features. None means no hindsight."""
    if not record.uses_sentiment.any():
        return []
    found, cutoff = [], start_of(record.day.min().item())
    if scored_later(record):
        found.append(
            "The scorer or lexicon was made after days in this backtest, so a gain from sentiment proves no skill."
        )
    used = {
        slug: version
        for slug, version in versions.served().items()
        if any(name.startswith(f"concept:{slug}:") for name in features)
    }
    if slugs := sorted(slug for slug, one in used.items() if clock.epoch(one.embedding.trained_until) > cutoff):
        found.append(f"The embeddings of these concepts were trained on later text: {', '.join(slugs)}.")
    elif any(clock.epoch(one.created_at) > cutoff for one in used.values()):
        found.append("Its concepts were defined after days in this backtest.")
    return found
