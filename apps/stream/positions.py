"""How far a subscriber has read. It is made of the database's own ids, so any process can carry on from it."""

import re
from datetime import timedelta
from typing import NamedTuple

from apps.core import clock
from apps.core.errors import Gone, Invalid
from apps.forecasts import selectors as forecasts
from apps.sentiment.storage import batches, changes
from apps.stories.rows import State

RESUMABLE = timedelta(days=1)
SERIES, STORIES, FORECASTS = range(3)
"""The three logs that the stream follows, as places in a Position."""

Place = tuple[int, int]
"""An id in one log, and a number among the events of that id."""
_SPELLING = re.compile(r"([0-9]{1,18})\.([0-9]{1,12})\.([0-9]{1,18})\.([0-9]{1,18})")


class Position(NamedTuple):
    """For each log, the first place not yet read."""

    series: Place
    stories: Place
    forecasts: Place

    def __str__(self) -> str:
        return f"{self.series[0]}.{self.series[1]}.{self.stories[0]}.{self.forecasts[0]}"

    def reaches(self, other: "Position") -> bool:
        return all(own >= theirs for own, theirs in zip(self, other, strict=True))


def newest() -> Position:
    state = State.at()
    return Position((state.batch + 1, 0), (state.report + 1, 0), (forecasts.newest_id() + 1, 0))


def resuming(text: str, field: str) -> Position:
    """The position that an event's id names. It is refused if anything after it can no longer be sent."""
    if not (match := _SPELLING.fullmatch(text)):
        raise Invalid("This is not the id of an event.", field=field)
    batch, number, report, forecast = map(int, match.groups())
    position = Position((batch, number), (report, 0), (forecast, 0))
    advice = "Read the present state through the API, and subscribe without an id."
    if not newest().reaches(position):
        raise Gone(f"This id is from another database, or from before a restore. {advice}", field=field)
    if batch <= batches.visible_batch(clock.now() - RESUMABLE) or not changes.reaches_back_to(batch - 1):
        raise Gone(f"This id is too old to resume from. {advice}", field=field)
    return position
