"""How much of the talk about a coin was about each concept."""

from typing import NamedTuple

from apps.concepts import series, versions


class Theme(NamedTuple):
    name: str
    description: str
    share: float


def themes(coin_id: int, starts: range) -> list[Theme]:
    """Largest first. A concept that has read none of these documents yet is left out."""
    whole = range(starts.start, starts.stop, starts.stop - starts.start)
    found = []
    for version in versions.served().values():
        total = series.totals(version, coin_id, whole)
        if total.volume[0]:
            found.append(Theme(version.concept.name, version.concept.description, total.matches[0] / total.volume[0]))
    return sorted(found, key=lambda theme: -theme.share)
