"""Coins and words that unusually many authors took up, against their own trailing weeks."""

import calendar
import threading
from collections.abc import Hashable, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import TypedDict

import numpy as np
from cachetools import TTLCache, cached

from apps.core import clock
from apps.core.errors import Invalid
from apps.documents import reading
from apps.insights import posts
from apps.insights.author_counts import AuthorCounts
from apps.insights.periods import Period, totals, totals_of
from apps.insights.sampling import Sample
from apps.insights.significance import Baseline, Excess
from apps.markets.coins import MARKET_ID, coin_specs
from apps.sentiment.models import Batch
from apps.sentiment.reading.series import kind_mask
from apps.sentiment.storage import batches
from ml.text.coins import CoinSpec, search_terms
from ml.text.tokens import join
from ml.text.whole_words import whole_words

LIMIT, MAX_LIMIT = 20, 100
TRAILING = 28 * clock.DAY
LONGEST = 7 * clock.DAY
MOST_RECENT, MOST_TRAILING = 5_000, 8_000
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
    period, mask, batch = Period.covering(start, end), kind_mask(kinds), batches.visible_batch()
    # "-7d" touches one hourly bucket more than it lasts.
    if not 0 < period.length <= LONGEST + clock.HOUR:
        raise Invalid(f"The period must be from an hour to {LONGEST // clock.DAY} days long.", field="from")
    trailing = period.before(round(TRAILING / period.length))
    recent = Sample.of(MARKET_ID, period, batch, mask, most=MOST_RECENT)
    earlier = Sample.of(MARKET_ID, trailing, batch, mask, most=MOST_TRAILING)
    edition = Batch.objects.filter(pk=batch).values_list("edition__digest", flat=True).first()
    state = (edition, *reading.withheld_sources())
    usual_coins, usual_words = _baselines(earlier, period.length, batch, (totals(MARKET_ID, trailing, batch), state))
    recent_posts = posts.read_changed_hours(recent, batch, state)
    counts, specs = AuthorCounts(recent_posts, period.start, period.length), _coins(edition)

    density = earlier.stride / recent.stride
    coins = [one for one in usual_coins.outliers(*counts.coins.counts(), density=density) if one.item in specs][:limit]
    means = [total.mean for total in totals_of([one.item for one in coins], period, batch, mask)]
    words = usual_words.outliers(*counts.words.counts(), density=density)
    return Trending(
        start=clock.from_epoch(period.start),
        end=clock.from_epoch(period.end),
        baseline_start=clock.from_epoch(trailing.start),
        baseline_periods=usual_coins.windows,
        sampled=round(1 / recent.stride, 6),
        coins=[
            TrendingCoin(coin=specs[one.item].symbol, **_trend(one, mean))
            for one, mean in zip(coins, means, strict=True)
        ],
        words=_words([one for one in words if posts.is_content_code(one.item)], recent_posts, counts, specs, limit),
    )


@lru_cache(1)
def _coins(edition: str | None) -> Mapping[int, CoinSpec]:
    return coin_specs()


@cached(TTLCache(4, ttl=600), key=lambda sample, window, batch, state: (sample, window, state), lock=threading.Lock())
def _baselines(sample: Sample, window: int, batch: int, state: Hashable) -> tuple[Baseline, Baseline]:
    """`state` is what they depend on, besides erasures: those reach them when they expire, and they hold no word."""
    counts = AuthorCounts(posts.read(sample, batch), sample.period.start, window)
    coins, words = (Baseline(uses.items, counts.window_of[uses.authors]) for uses in (counts.coins, counts.words))
    return coins, words


def _trend(excess: Excess, mean: float | None) -> Trend:
    _, authors, expected, score = excess
    return Trend(
        authors=authors,
        expected=round(expected, 3),
        ratio=round(authors / expected, 2),
        score=round(score, 2),
        mean=mean,
    )


def _words(
    found: list[Excess], recent: posts.Posts, counts: AuthorCounts, specs: Mapping[int, CoinSpec], limit: int
) -> list[TrendingWord]:
    rows: list[TrendingWord] = []
    while found and len(rows) < limit:
        some, found = found[:limit], found[limit:]
        spelt = posts.spell(recent, np.array([one.item for one in some]))
        for one in some:
            word, users = spelt.get(one.item), counts.words.authors_of(one.item)
            named = [(specs[pk], share) for pk, share in counts.coins_of(users) if pk in specs and share >= 1 / 5]
            # "Inu" is a coin's name where most who use it name that coin, and "rally" a word where few do.
            if word and word not in _CALENDAR and not any(share >= 1 / 2 and word in _parts(c) for c, share in named):
                symbols = [coin.symbol for coin, _ in named[:_COINS_OF_A_WORD]]
                mean = round(float(counts.mean_of[users].mean()), 6)
                rows.append(TrendingWord(word=word, coins=symbols, **_trend(one, mean)))
    return sorted(rows, key=lambda row: (-row["score"], row["word"]))[:limit]


@lru_cache(200)
def _parts(coin: CoinSpec) -> set[str]:
    """The words in a coin's names."""
    return {word for term in search_terms(coin) for word in whole_words(join(term.split()))}
