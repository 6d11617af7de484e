"""Series other than prices, such as a transaction count or a funding rate."""

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import Exists, OuterRef

from apps.core import sql
from apps.core.clock import DAY, HOUR
from apps.markets import data_version, revisions
from apps.markets.models import Indicator, IndicatorValue
from apps.markets.revisions import IN_FORCE, Counts, in_force_at

WEEK = 7 * DAY
PERIODS = {"1h": HOUR, "4h": 4 * HOUR, "8h": 8 * HOUR, "1d": DAY, "1w": WEEK}
DEFAULT_DELAY = 6 * HOUR
KNOWN_AT_START = ("fear_greed",)  # published at the start of the day that it names

_EPOCH_DAY = date(1970, 1, 1).toordinal()


@dataclass(frozen=True)
class Series:
    """One provider's values, in order of time. Times are epoch seconds."""

    provider: str
    credit: str
    delay: int
    starts: np.ndarray
    values: np.ndarray
    ingested_at: np.ndarray
    """When the period's first value arrived."""
    period: int = DAY

    @property
    def usable_at(self) -> np.ndarray:
        """When a value arrived; but for history, which came over a day late, when it would have."""
        due = self.starts + self.period + self.delay
        return np.where(self.ingested_at > due + DAY, due, np.maximum(due, np.ceil(self.ingested_at))).astype(np.int64)


class Statement(NamedTuple):
    """What an import or a collector said of an indicator. It may leave out the delay or the credit."""

    delay: int | None
    credit: str
    brought_by: int | None
    made_at: float
    withdrawn_at: float | None = None


def usual_delay(name: str, period: int) -> int:
    return 0 if period < DAY or name in KNOWN_AT_START else DEFAULT_DELAY


def store(
    name: str,
    coin_id: int | None,
    values: Iterable[tuple[date | int, float]],
    *,
    provider: str,
    credit: str = "",
    delay: int | None = None,
    period: int = DAY,
    brought_by: int | None = None,
) -> Counts:
    """Each value comes with its period's start: a day, a time or epoch seconds. Unfinished periods are left out.

    `delay` is the seconds from a period's end until its value is published.
    """
    with transaction.atomic():
        indicator, is_new = Indicator.objects.get_or_create(  # type: ignore[misc]
            name=name, coin_id=coin_id, provider=provider, period=period, defaults={"delay": usual_delay(name, period)}
        )
        said = Statement(delay, credit, brought_by, time.time())
        # A collector says the same at every poll.
        if (credit or delay is not None) and list(said[:3]) not in [one[:3] for one in indicator.statements[-1:]]:
            _set_statements(indicator, [*indicator.statements, said])
        last = time.time() - (0 if period == DAY and not indicator.delay else period)
        given = {start: (float(value),) for moment, value in values if (start := _epoch(moment)) <= last}
        counts = revisions.append(IndicatorValue, {"indicator_id": indicator.pk}, ("value",), given, brought_by)
        if given:
            data_version.bump()
        elif is_new:
            indicator.delete()
    return counts


@transaction.atomic
def undo(import_id: int) -> int:
    """Take back an import's values, and what it said of their delay and credit. Returns how many values went."""
    now = revisions.stamp()
    for indicator in Indicator.objects.select_for_update():
        said = [Statement(*one) for one in indicator.statements]
        if any(one.brought_by == import_id for one in said):
            _set_statements(
                indicator, [one._replace(withdrawn_at=now) if one.brought_by == import_id else one for one in said]
            )
    data_version.bump()
    return IndicatorValue.objects.filter(brought_by=import_id, withdrawn_at=None).update(withdrawn_at=now)


def _set_statements(indicator: Indicator, statements: list[Statement]) -> None:
    indicator.statements = statements
    indicator.delay, indicator.credit = _delay_and_credit(indicator, None)
    indicator.save()


def _delay_and_credit(indicator: Indicator, as_of: datetime | None) -> tuple[int, str]:
    moment, _ = in_force_at(as_of)
    delay, credit = usual_delay(indicator.name, indicator.period), ""
    for said in map(Statement._make, indicator.statements):
        if said.made_at <= moment < (said.withdrawn_at or math.inf):
            delay, credit = delay if said.delay is None else said.delay, said.credit or credit
    return delay, credit


def _epoch(moment: date | int) -> int:
    if isinstance(moment, datetime):
        return int(moment.timestamp())
    return (moment.toordinal() - _EPOCH_DAY) * DAY if isinstance(moment, date) else moment


def _rows(indicator: Indicator, as_of: datetime | None) -> list[tuple]:
    return sql.rows(
        "SELECT start, value, ingested_at FROM markets_indicatorvalue"
        f" WHERE indicator_id = %s AND {IN_FORCE} ORDER BY start, ingested_at",
        [indicator.pk, *in_force_at(as_of)],
    )


def providers(name: str, coin_id: int | None, *, as_of: datetime | None = None, first: bool = False) -> list[Series]:
    """Each provider's series, best first: one that is within a week of the freshest, and of those the longest.

    `first` gives each value as it was first stored, without later corrections.
    """
    found = []
    for one in Indicator.objects.filter(name=name, coin_id=coin_id).order_by("id"):  # type: ignore[misc]
        if rows := _rows(one, as_of):
            times, values, ingested = np.array(rows).T
            starts, oldest, counts = np.unique(times.astype(np.int64), return_index=True, return_counts=True)
            chosen = values[oldest if first else oldest + counts - 1]
            delay, credit = _delay_and_credit(one, as_of)
            found.append(Series(one.provider, credit, delay, starts, chosen, ingested[oldest], one.period))
    fresh = max((one.starts[-1] + one.period for one in found), default=0) - WEEK
    return sorted(found, key=lambda one: (one.starts[-1] + one.period < fresh, -len(one.starts) * one.period))


def series(name: str, coin_id: int | None, *, as_of: datetime | None = None, first: bool = False) -> Series | None:
    """The best provider's series. Providers count differently, so they are never spliced."""
    return next(iter(providers(name, coin_id, as_of=as_of, first=first)), None)


def available(*, as_of: datetime | None = None) -> list[tuple[str, int | None]]:
    """The name and coin of each series that has values."""
    moment, _ = in_force_at(as_of)
    values = IndicatorValue.objects.filter(indicator=OuterRef("pk"), ingested_at__lte=moment)
    found = Indicator.objects.filter(Exists(values.exclude(withdrawn_at__lte=moment)))
    return list(found.order_by("name", "coin_id").values_list("name", "coin_id").distinct())
