"""The period that a page is about. Every page takes it as `?period=`, and hands it on in its links."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from django.http import HttpRequest
from django.utils.dateformat import format as format_date

from apps.core import clock
from apps.core.clock import DAY, HOUR, WEEK
from apps.insights.periods import Period
from apps.markets.coins import MARKET_ID, coin_ids
from apps.screener import prices
from apps.screener.selectors import window_at
from apps.sentiment.storage import selections

WINDOWS = {"hour": "This hour", "24h": "24 hours", "7d": "7 days"}
"""The periods that move with the clock."""
DEFAULT_WINDOW = "24h"
_ISO_WEEK = re.compile(r"\d{4}-W\d\d")
_FORMATS = {HOUR: "%Y-%m-%dT%H", DAY: "%Y-%m-%d", WEEK: "%G-W%V"}


class Selection(NamedTuple):
    period: Period
    window: str = ""
    """Its key in WINDOWS, or empty for a fixed hour, day or week."""
    is_fallback: bool = False
    """None was asked for and nothing recent is stored, so it is the day of the newest document."""

    @property
    def windows(self) -> Mapping[str, str]:
        return WINDOWS

    @property
    def key(self) -> str:
        """As `?period=` takes it."""
        return self.window or key_of(self.period.start, self.period.length)

    @property
    def is_open(self) -> bool:
        return self.period.end > clock.epoch(clock.now())

    @property
    def is_trailing(self) -> bool:
        return self.window not in ("", "hour")

    @property
    def is_partial(self) -> bool:
        """Only some of it has passed, so its counts cannot be compared with a whole period's."""
        return self.is_open and not self.is_trailing

    @property
    def day(self) -> str:
        return "" if self.window else key_of(self.period.start, DAY)

    @property
    def name(self) -> str:
        if self.is_trailing:
            return f"the last {WINDOWS[self.window]}"
        return span_name(*map(clock.from_epoch, self.period)) + " so far" * self.is_open

    @property
    def unit(self) -> str:
        """What its changes are measured over."""
        if self.is_trailing:
            return WINDOWS[self.window]
        return {HOUR: "hour", DAY: "day", WEEK: "week"}[self.period.length]


def key_of(time: int, length: int) -> str:
    """The key of the hour, day or week that holds an epoch time."""
    return clock.from_epoch(time).strftime(_FORMATS[length])


def span_name(start: datetime, end: datetime) -> str:
    """Such as "8 Nov 2022", "8 Nov 2022, 13:00 to 17:00" or "7 Nov to 13 Nov 2022"."""
    length = clock.epoch(end) - clock.epoch(start)
    if length < DAY:
        return f"{format_date(start, 'j M Y, H:i')} to {end:%H:%M}"
    last_day = format_date(clock.from_epoch(clock.epoch(end) - 1), "j M Y")
    return last_day if length == DAY else f"{format_date(start, 'j M')} to {last_day}"


def asked_for(request: HttpRequest) -> str:
    return (request.GET.get("period") or request.GET.get("day", "")).strip()


def selected(request: HttpRequest) -> Selection:
    """The period asked for. By default the last 24 hours, unless all documents and prices are older."""
    if key := asked_for(request):
        return parse(key)
    latest = parse(DEFAULT_WINDOW)
    newest = newest_document(MARKET_ID)
    if newest is None or newest >= latest.period.start or _has_current_prices():
        return latest
    return parse(key_of(newest, DAY))._replace(is_fallback=True)


def parse(key: str) -> Selection:
    now = clock.epoch(clock.now())
    if key in WINDOWS:
        return Selection(_bucket(now, HOUR) if key == "hour" else window_at(key, now), window=key)
    time = clock.epoch(clock.parse_time(key, field="period"))
    length = WEEK if _ISO_WEEK.fullmatch(key.upper()) else HOUR if "T" in key.upper() else DAY
    return Selection(_bucket(min(time, now), length))


def newest_document(coin_id: int) -> int | None:
    return selections.last_time(coin_id, clock.epoch(clock.now()))


def _bucket(time: int, length: int) -> Period:
    start = clock.bucket_start(time, length)
    return Period(start, start + length)


def _has_current_prices() -> bool:
    return bool(prices.newest(list(coin_ids().values()), clock.epoch(clock.now()), 0, None))
