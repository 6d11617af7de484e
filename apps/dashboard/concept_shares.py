"""How much of the talk about a coin was about each concept."""

from typing import NamedTuple

from apps.concepts import series, versions
from apps.insights.periods import Period


class ConceptShare(NamedTuple):
    name: str
    description: str
    share: float


def concept_shares(coin_id: int, period: Period) -> list[ConceptShare]:
    """Largest first. A concept that has read none of these documents yet is left out."""
    found = []
    for version in versions.served().values():
        total, concept = series.totals(version, coin_id, range(*period, period.length)), version.concept
        if total.volume[0]:
            found.append(ConceptShare(concept.name, concept.description, total.matches[0] / total.volume[0]))
    return sorted(found, key=lambda one: -one.share)
