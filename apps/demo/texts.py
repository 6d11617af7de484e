"""Made-up headlines and posts: everyday ones that follow the simulated market's mood, and those about its stories."""

import math
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from apps.core import clock
from apps.core.clock import DAY, HOUR
from apps.demo import stories
from apps.demo.market import PRICES, Market
from apps.demo.stories import Story
from apps.documents.records import Record
from ml.text.coins import default_coins

_ENGLISH_OUTLETS = ("news", "wire", "daily", "journal", "post", "times")
_LANGUAGES = ("zh", "ko", "es")
SOURCES = {
    **dict.fromkeys([*_ENGLISH_OUTLETS, *(f"news-{language}" for language in _LANGUAGES)], "news"),
    "reddit": "reddit",
    "bluesky": "bluesky",
}
"""Each source's kind."""
_EVERYDAY = {"news": 1, "reddit": 5, "bluesky": 4}
"""The sources of everyday talk, and their shares of it."""
_ATTENTION = (30, 18, 9, 8, 7, 5, 4, 4)
_HOURLY = 11
_LONGEST_STORY = DAY
_NAMES = {coin.symbol: coin.name for coin in default_coins()}

Sourced = tuple[str, Record]


def records(market: Market, first_run: int, start: int, end: int) -> Iterator[Sourced]:
    """What was published from the hour of `start` until `end`, each with its source. It is the same on every run."""
    start = start // HOUR * HOUR
    found = [one for hour in range(start, end, HOUR) for one in _everyday(market, first_run, hour)]
    for story in stories.between(first_run, start - _LONGEST_STORY, end):
        found += [*_reports(story), *_posts(story)]
    return (one for one in found if start <= clock.epoch(one[1].published_at) < end)


def _everyday(market: Market, first_run: int, hour: int) -> Iterator[Sourced]:
    chance = Random(hour - market.start)
    growth = math.exp(min(hour - first_run, 0) / (90 * DAY))
    rhythm = 1 + 0.3 * math.sin((hour % DAY / DAY - 0.4) * 2 * math.pi)
    for number in range(int(_HOURLY * growth * rhythm * math.sqrt(market.unrest(hour)) + chance.random())):
        (source,) = chance.choices(list(_EVERYDAY), list(_EVERYDAY.values()))
        (symbol,) = chance.choices(list(PRICES), _ATTENTION)
        time, style = hour + chance.randrange(HOUR), _phrases()["news" if source == "news" else "social"]
        lean = market.mood(symbol, time) * 0.7 + (0.1 if source == "news" else 0.35)
        (side,) = chance.choices(["good", "bad", "plain"], [math.exp(lean), math.exp(-lean), 1.4])
        line = chance.choice(style[side])
        coin = symbol if "${" in line or (source != "news" and chance.random() < 0.5) else _NAMES[symbol]
        line = line.format(coin=coin, n=chance.randint(3, 12))
        if source == "news":
            record = Record(clock.from_epoch(time), title=f"{chance.choice(style['openings'])}: {line}")
        else:
            record = _post(chance, time, line)
        yield source, record._replace(id=f"{hour}-{number}")


def _reports(story: Story) -> Iterator[Sourced]:
    """The first comes at once, most within two hours, and a few much later."""
    chance = Random(f"reports {story.name} {story.number}")
    first, *others = zip(chance.sample(_ENGLISH_OUTLETS, len(_ENGLISH_OUTLETS)), story.wording["en"], strict=True)
    others += [(f"news-{language}", story.wording[language]) for language in _LANGUAGES]
    chosen = chance.sample(others, len(others) if story.is_large else chance.randint(2, 6))
    time = story.start
    for number, (source, line) in enumerate([first, *chosen]):
        title = line.format(coin=_NAMES[story.symbol], symbol=story.symbol, name=story.name, n=story.number)
        yield source, Record(clock.from_epoch(time), title=title, id=f"{story.start}-report-{number}")
        time += round(chance.uniform(240, 600) * 1.6**number)


def _posts(story: Story) -> Iterator[Sourced]:
    chance = Random(f"posts {story.name} {story.number}")
    for number in range(80 if story.is_large else 5):
        time = story.start + round(chance.triangular(0, 0.7 * _LONGEST_STORY, 0))
        line = chance.choice(story.wording["posts"]).format(coin=_NAMES[story.symbol], name=story.name)
        yield (
            chance.choice(["reddit", "bluesky"]),
            _post(chance, time, line)._replace(id=f"{story.start}-post-{number}"),
        )


def _post(chance: Random, time: int, line: str) -> Record:
    endings = chance.sample(_phrases()["social"]["endings"], 2)
    return Record(
        clock.from_epoch(time),
        text=f"{line}{'' if line.endswith('?') else '.'} {', '.join(endings)}",
        author=f"simulated {chance.randrange(3000)}",
        likes=int(chance.paretovariate(1.2)) - 1,
        comments=int(chance.paretovariate(1.8)) - 1,
    )


@cache
def _phrases() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("phrases.toml").read_text(encoding="utf-8"))
