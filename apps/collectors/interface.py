"""What a collector is: a function from (settings, cursor, client) to pages. Collectors never touch the database."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from apps.collectors.client import Client
from apps.documents.records import Record, Span

if TYPE_CHECKING:
    from apps.markets.exchanges import Bar, Ticker

Cursor = dict[str, Any]  # JSON; empty on the first poll
FIXED = {"fixed": True}  # for a setting that says whose ids these are, and so cannot change once there are documents
MARKET = "market"  # the kind of a source that brings numbers and no documents


class Series(NamedTuple):
    """Days of one indicator. Without a coin it is market-wide."""

    name: str
    coin: str | None
    values: Sequence[tuple[date, float]]


@dataclass(frozen=True)
class Page:
    """What is stored in one transaction. Polling can stop after any page and go on from its cursor."""

    cursor: Cursor
    records: Sequence[Record] = ()
    covered: Span | None = None  # all that was published in this time is in this page or an earlier one
    deleted: Sequence[str] = ()  # global ids
    deleted_authors: Sequence[str] = ()
    bars: Sequence[Bar] = ()
    tickers: Sequence[Ticker] = ()
    series: Sequence[Series] = ()
    warning: str = ""  # shown with the source's health; the poll still counts as a success


class Lookup(NamedTuple):
    """Posts as they stand now. One that is in neither list is left as it is; `deleted` holds Record ids."""

    records: Sequence[Record] = ()
    deleted: Sequence[str] = ()


@dataclass(frozen=True)
class Refresh:
    """How and at what ages to ask again for stored posts. Counts weigh only if read at a day old or later."""

    look_up: Callable[[Any, Sequence[str], Client], Lookup]
    ages: tuple[timedelta, ...]
    batch: int


@dataclass(frozen=True)
class Collector:
    title: str
    kind: str
    config: type  # a dataclass: its fields are the source's settings
    collect: Callable[[Any, Cursor, Client], Iterator[Page]]
    every: timedelta
    pace_s: float = 1.0  # between two requests to one host, over all workers
    refresh: Refresh | None = None
    retention_days: int | None = None  # for a new source; None keeps text
    share_text: bool = True
    credit: str = ""
    credentials: tuple[str, ...] = ()  # environment variables that must be set
    terms: str = ""


def setting(default: Any, *, low: float = 0, high: float = float("inf")) -> Any:
    """A numeric setting with bounds."""
    return field(default=default, metadata={"low": low, "high": high})
