"""Which 24 hours a page is about."""

from typing import NamedTuple

from apps.core import clock
from apps.core.clock import DAY
from apps.insights.periods import Period
from apps.markets.coins import MARKET_ID
from apps.sentiment.storage import selections


class Moment(NamedTuple):
    period: Period
    live: bool = False
    """It is the last 24 hours, and not a calendar day."""
    fallback: bool = False
    """It is the day of the newest document, since the last 24 hours have none."""

    @property
    def day(self) -> str:
        """As `?day=` takes it; empty when live."""
        return "" if self.live else day_of(self.period.start)


def day_of(time: int) -> str:
    return clock.from_epoch(time).date().isoformat()


def newest_document(coin_id: int) -> int | None:
    return selections.last_time(coin_id, clock.epoch(clock.now()))


def moment(day: str) -> Moment:
    """The day asked for; or else the last 24 hours, unless all documents are older."""
    latest = Period.covering(None, None)
    time = clock.epoch(clock.parse_time(day, field="day")) if day else newest_document(MARKET_ID)
    if time is None or time >= (clock.epoch(clock.now()) // DAY * DAY if day else latest.start):
        return Moment(latest, live=True)
    return Moment(Period(time // DAY * DAY, time // DAY * DAY + DAY), fallback=not day)
