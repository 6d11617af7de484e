"""Coins and words that unusually many authors took up, against their own trailing weeks."""

import calendar
import threading
from collections.abc import Sequence
from datetime import datetime
from statistics import fmean
from typing import Any, TypedDict

from cachetools import TTLCache, cached

from apps.core import clock
from apps.core.errors import Invalid
from apps.documents import reading
from apps.insights import author_counts
from apps.insights.periods import Period, Sample, totals
from apps.insights.significance import Baseline, Excess
from apps.markets.coins import MARKET_ID, all_ids, coin_specs
from apps.sentiment.reading.series import kind_mask
from apps.sentiment.storage import revisions
from ml.text.coins import search_terms
from ml.text.content import is_content
from ml.text.tokens import join

LIMIT, MAX_LIMIT = 20, 100
TRAILING = 28 * clock.DAY
LONGEST = 7 * clock.DAY
MOST_RECENT, MOST_TRAILING = 6_000, 12_000
"""Documents read from the period, and from the weeks before it."""
_COINS_OF_A_WORD = 3
_CALENDAR = {name.lower() for names in (calendar.day_name, calendar.month_name, calendar.month_abbr) for name in names}


class Trend(TypedDict):
    authors: int
    expected: float
    ratio: float
    score: float
    mean: float | None


class TrendingCoin(Trend):
    """`authors` named the coin, where its trailing weeks suggested `expected`. `score` reads like a z-score."""

    coin: str


class TrendingWord(Trend):
    """A word, the mean sentiment of the authors who used it, and the coins they named most."""

    word: str
    coins: list[str]


class Trending(TypedDict):
    """Counts are of the `sampled` share of the period's documents. `baseline_periods` earlier ones had documents."""

    start: datetime
    end: datetime
    baseline_start: datetime
    baseline_periods: int
    sampled: float
    coins: list[TrendingCoin]
    words: list[TrendingWord]


def trending(
    *,
    start: datetime | None = None,
    end: datetime | None = None,
    kinds: Sequence[str] | None = None,
    limit: int = LIMIT,
) -> Trending:
    """The most unusual first. Copies, spam and other languages are left out."""
    if not 1 <= limit <= MAX_LIMIT:
        raise Invalid(f"The limit must be from 1 to {MAX_LIMIT}.", field="limit")
    period, mask, batch = Period.covering(start, end), kind_mask(kinds), revisions.visible_batch()
    # "-7d" touches one hourly bucket more than it lasts.
    if not 0 < period.length <= LONGEST + clock.HOUR:
        raise Invalid(f"The period must be from an hour to {LONGEST // clock.DAY} days long.", field="from")
    trailing = period.before(round(TRAILING / period.length))
    recent = Sample.of(MARKET_ID, period, batch, mask, most=MOST_RECENT)
    earlier = Sample.of(MARKET_ID, trailing, batch, mask, most=MOST_TRAILING)
    recent_posts = [posts for window in author_counts.read_sample(recent, period.length) for posts in window]
    usual_coins, usual_words = _baselines(earlier, period.length, _state(trailing, batch))

    specs, density = coin_specs(), earlier.stride / recent.stride
    coins = [
        found
        for found in usual_coins.outliers(author_counts.coin_counts(recent_posts), density=density)
        if found[0] in specs
    ]
    # A coin that is listed also accounts for the parts of its name, such as "inu".
    parts = (word for pk, _ in coins for term in search_terms(specs[pk]) for word in term.split())
    names = (join(term.split()) for spec in specs.values() for term in search_terms(spec))
    unwanted = _CALENDAR.union(parts, names)
    words = [
        (word, excess)
        for word, excess in usual_words.outliers(author_counts.word_counts(recent_posts), density=density)
        if is_content(word) and word not in unwanted
    ]
    symbols = {pk: spec.symbol for pk, spec in specs.items()}
    return Trending(
        start=clock.from_epoch(period.start),
        end=clock.from_epoch(period.end),
        baseline_start=clock.from_epoch(trailing.start),
        baseline_periods=usual_coins.windows,
        sampled=round(1 / recent.stride, 6),
        coins=[
            TrendingCoin(coin=symbols[pk], **_trend(excess, totals(pk, period, batch, mask).mean))
            for pk, excess in _ranked(coins, limit)
        ],
        words=[_word(word, excess, recent_posts, symbols) for word, excess in _ranked(words, limit)],
    )


def _state(trailing: Period, batch: int) -> tuple[Any, ...]:
    """What a baseline depends on, besides erasures: those reach it when it expires, and it holds no word."""
    return totals(MARKET_ID, trailing, batch), max(all_ids()), *reading.withheld_sources()


@cached(TTLCache(maxsize=4, ttl=600), lock=threading.Lock())
def _baselines(sample: Sample, window: int, state: tuple[Any, ...]) -> tuple[Baseline[int], Baseline[str]]:
    windows = author_counts.read_sample(sample, window)
    return Baseline(map(author_counts.coin_counts, windows)), Baseline(map(author_counts.word_counts, windows))


def _ranked(found: list[tuple[Any, Excess]], limit: int) -> list[tuple[Any, Excess]]:
    return sorted(found, key=lambda item: (-item[1].score, item[0]))[:limit]


def _trend(excess: Excess, mean: float | None) -> Trend:
    authors, expected, score = excess
    return Trend(
        authors=authors,
        expected=round(expected, 3),
        ratio=round(authors / expected, 2),
        score=round(score, 2),
        mean=mean,
    )


def _word(
    word: str, excess: Excess, recent_posts: list[author_counts.AuthorPosts], symbols: dict[int, str]
) -> TrendingWord:
    users = list(author_counts.users_of(word, recent_posts))
    named = sorted((-count, pk) for pk, count in author_counts.coin_counts(users).items() if pk in symbols)
    return TrendingWord(
        word=word,
        coins=[symbols[pk] for count, pk in named[:_COINS_OF_A_WORD] if -count >= len(users) / 5],
        **_trend(excess, round(fmean(fmean(posts.scores) for posts in users), 6)),
    )
