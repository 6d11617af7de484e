"""Made-up happenings, which outlets report, people post about and prices react to."""

import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from apps.core.clock import DAY, HOUR

DAYS_BEFORE = 120
"""How far back the demo has documents."""
_A_DAY = 3
_LARGE_EVERY = 8  # days
_LARGEST_COINS, _OTHER_COINS = ("BTC", "ETH"), ("SOL", "XRP", "DOGE", "ADA", "LINK", "AVAX")


class Story(NamedTuple):
    event: str
    symbol: str
    name: str
    """Of a made-up firm or project."""
    number: int
    start: int
    is_large: bool

    @property
    def wording(self) -> dict[str, Any]:
        return _wording()["events"][self.event]

    @property
    def impact(self) -> float:
        """On the coin's price in the hour that it breaks, in usual hourly moves."""
        return self.wording["impact"] * (1 if self.is_large else 0.25)


def between(first_run: int, start: int, end: int) -> Iterator[Story]:
    """The stories that break in [start, end). They are the same on every run."""
    for day in range(max((start - first_run) // DAY, -DAYS_BEFORE), (end - first_run) // DAY + 1):
        yield from (story for story in _of_day(first_run, day) if start <= story.start < end)


@cache
def _of_day(first_run: int, day: int) -> list[Story]:
    """Days count from the first run."""
    chance, parts = Random(f"stories {day}"), _wording()
    events = chance.sample(list(parts["events"]), _A_DAY)
    # One coin has one story a day, so that two are not taken for one.
    symbols = [chance.choice(_OTHER_COINS), *_LARGEST_COINS]
    times = [chance.randrange(DAY) for _ in events]
    large = chance.randrange(_A_DAY) if day % _LARGE_EVERY == _LARGE_EVERY - 1 else None
    if day == -1:
        # A new demo opens on a hack, and on a story whose reports are still coming in.
        events, symbols, large = ["hack", "treasury", "upgrade", "listing"], ["SOL", "BTC", "ETH", "LINK"], 0
        times = [7 * HOUR, 13 * HOUR, 18 * HOUR, DAY - 600]
    return [
        Story(event, symbol, _name(day * 4 + at), chance.randint(12, 97), first_run + day * DAY + time, at == large)
        for at, (event, symbol, time) in enumerate(zip(events, symbols, times, strict=True))
    ]


def _name(number: int) -> str:
    return "".join(choices[number % len(choices)] for choices in (_wording()["name_starts"], _wording()["name_ends"]))


@cache
def _wording() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("stories.toml").read_text(encoding="utf-8"))
