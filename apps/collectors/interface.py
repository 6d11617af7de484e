"""What a collector is: a function from (settings, cursor, client) to pages. Collectors never touch the database."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple

from django import forms

from apps.collectors.client import Client
from apps.collectors.errors import CollectorError
from apps.core.clock import DAY
from apps.documents.records import Record, Span

if TYPE_CHECKING:
    from apps.markets.exchanges import Bar, Ticker
    from apps.markets.ranks import Ranked

Config = SimpleNamespace  # the cleaned values of a source's Settings
Cursor = dict[str, Any]  # JSON; empty on the first poll
MARKET = "market"  # the kind of a source that brings numbers and no documents


class Settings(forms.Form):
    """Checks a source's stored settings, and gives their fields to admin."""

    fixed: tuple[str, ...] = ()  # settings that say whose ids these are, and so cannot change once there are documents

    @classmethod
    def load(cls, stored: Any) -> Config:
        if not isinstance(stored, dict):
            raise CollectorError("Settings must be a JSON object.")
        if unknown := stored.keys() - cls.base_fields.keys():
            known = ", ".join(cls.base_fields)
            raise CollectorError(f"There is no setting {min(unknown)!r}. This collector has: {known}.")
        form = cls({name: field.initial for name, field in cls.base_fields.items()} | stored)
        for name, errors in form.errors.items():
            missing = form.has_error(name, "required")
            raise CollectorError(f"The setting {name!r} is required." if missing else f"Setting {name!r}: {errors[0]}")
        return Config(**form.cleaned_data)


class Series(NamedTuple):
    """Values of one indicator, each by the start of its period. Without a coin it is market-wide."""

    name: str
    coin: str | None
    values: Sequence[tuple[date, float]]
    period: int = DAY
    provider: str = ""  # by default, the collector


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
    listings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by exchange, its tickers with their names
    ranks: Sequence[Ranked] = ()  # a whole list of coins by market cap
    warning: str = ""  # shown with the source's health; the poll still counts as a success
    due_at: datetime | None = None  # when there will be more, if that is sooner than the next poll
    live: bool = False  # from a stream that has reached the present


class Lookup(NamedTuple):
    """Posts as they stand now. One that is in neither list is left as it is; `deleted` holds Record ids."""

    records: Sequence[Record] = ()
    deleted: Sequence[str] = ()


@dataclass(frozen=True)
class Refresh:
    """How and at what ages to ask again for stored posts. Counts weigh only if read at a day old or later."""

    look_up: Callable[[Config, Sequence[str], Client], Lookup]
    ages: tuple[timedelta, ...]
    batch: int


@dataclass(frozen=True)
class Collector:
    title: str
    kind: str
    settings: type[Settings]
    collect: Callable[[Config, Cursor, Client], Iterator[Page]]
    every: timedelta
    pace_s: float = 1.0  # between two requests to one host, over all workers
    urgent: bool = False  # it gets the next free thread, and keeps it longer
    stays_open: bool = False  # a stream: its pages never end
    refresh: Refresh | None = None
    retention_days: int | None = None  # for a new source; None keeps text
    context: str = "crypto"  # "general" for an open network, where a post must be about crypto to count
    share_text: bool = True
    credit: str = ""
    credentials: tuple[str, ...] = ()  # environment variables that must be set
    terms: str = ""
