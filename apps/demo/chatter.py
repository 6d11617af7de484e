"""Made-up headlines and posts that follow the simulated market's mood."""

import math
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from apps.core import clock
from apps.core.clock import DAY, HOUR
from apps.demo.market import PRICES, Market
from apps.documents.records import Record
from ml.text.coins import default_coins

DAYS_BEFORE = 120
KINDS = {"news": 3, "reddit": 4, "bluesky": 3}
"""Source kinds, and their shares of the talk."""
_ATTENTION = (30, 18, 9, 8, 7, 5, 4, 4)
_HOURLY = 14
_NAMES = {coin.symbol: coin.name for coin in default_coins()}


class Story(NamedTuple):
    """A day's talking point."""

    symbol: str
    name: str
    side: str
    hourly: float


def records(market: Market, first_run: int, start: int, end: int) -> Iterator[Record]:
    """What was published from the hour of `start` until `end`. An hour's documents are the same on every run."""
    for hour in range(start // HOUR * HOUR, end, HOUR):
        chance = Random(hour - market.start)
        growth = math.exp(min(hour - first_run, 0) / (90 * DAY))
        rhythm = 1 + 0.3 * math.sin((hour % DAY / DAY - 0.4) * 2 * math.pi)
        usual = _HOURLY * growth * rhythm * math.sqrt(market.unrest(hour))
        story = _story((hour - first_run) // DAY)
        topics = [None] * int(usual + chance.random()) + [story] * int(story.hourly * growth + chance.random())
        for number, topic in enumerate(topics):
            record = _record(chance, market, hour + chance.randrange(HOUR), topic)._replace(id=f"{hour}-{number}")
            if clock.epoch(record.published_at) < end:
                yield record


@cache
def _story(day: int) -> Story:
    """Most days have a small one and some a large one. So does day -1, which a new demo opens on."""
    chance, parts = Random(day * 2 + 1 if day >= 0 else -day * 2), _phrases()["stories"]
    name = "".join(choices[day % len(choices)] for choices in (parts["name_starts"], parts["name_ends"]))
    if day == -1:
        return Story("SOL", name, "bad", 3)
    side = chance.choice(["good", "good", "bad"])
    if day % 9 == 3:
        return Story(chance.choice(list(PRICES)[3:]), name, side, 2)
    return Story(chance.choice(["BTC", "ETH"]), name, side, 0.5)


def _record(chance: Random, market: Market, time: int, story: Story | None) -> Record:
    (kind,) = chance.choices(list(KINDS), list(KINDS.values()))
    symbol = story.symbol if story else chance.choices(list(PRICES), _ATTENTION)[0]
    style = _phrases()["news" if kind == "news" else "social"]
    lean = market.mood(symbol, time) * 0.7 + (0.1 if kind == "news" else 0.35)
    (side,) = chance.choices(["good", "bad", "plain"], [math.exp(lean), math.exp(-lean), 1.4])
    line = chance.choice(_phrases()["stories"][story.side] if story else style[side])
    coin = symbol if "${" in line or (kind != "news" and chance.random() < 0.5) else _NAMES[symbol]
    line = line.format(coin=coin, n=chance.randint(3, 12), name=story and story.name)
    published = clock.from_epoch(time)
    if kind == "news":
        return Record(published, title=f"{line[0].upper()}{line[1:]}, {chance.choice(style['endings'])}", kind=kind)
    return Record(
        published,
        text=f"{line}{'' if line.endswith('?') else '.'} {', '.join(chance.sample(style['endings'], 2))}",
        kind=kind,
        author=f"simulated {chance.randrange(3000)}",
        likes=int(chance.paretovariate(1.2)) - 1,
        comments=int(chance.paretovariate(1.8)) - 1,
    )


@cache
def _phrases() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("phrases.toml").read_text(encoding="utf-8"))
