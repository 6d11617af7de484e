"""What the collectors of daily indicators share."""

import math
from collections.abc import Iterable
from datetime import UTC, date, datetime

from apps.documents.records import EARLIEST


def today() -> date:
    return datetime.now(UTC).date()


def days_since(day: str | None) -> float:
    """The age of a cursor's last day: 1 for yesterday, and infinite before the first poll."""
    return (today() - date.fromisoformat(day)).days if day else math.inf


def possible(values: Iterable[tuple[date, float]], most: float = 2**53) -> list[tuple[date, float]]:
    """In order, without the days and values that can only be a fault of the service."""
    return sorted((day, value) for day, value in values if day >= EARLIEST.date() and 0 <= value <= most)


def finished_days(values: Iterable[tuple[date, float]]) -> list[tuple[date, float]]:
    """In order, without today, whose count is still growing."""
    end = today()
    return [(day, value) for day, value in possible(values) if day < end]
