"""Series of the documents that report each type of event."""

from collections.abc import Sequence

from apps.core.errors import Invalid
from ml.text.scorers import EVENTS

TYPES = EVENTS[1:]
"""All but `none`."""


def event_types(names: Sequence[str] | None) -> list[str]:
    """In the order given; by default, all."""
    asked = list(dict.fromkeys(name.lower() for name in names or TYPES))
    if not set(asked) <= set(TYPES):
        raise Invalid(f"Choose from: {', '.join(TYPES)}.", field="events")
    return asked
