"""How many distinct authors named each coin and used each word. A document without an author counts as one."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import chain
from typing import NamedTuple

from apps.documents import reading
from apps.insights import key_words
from apps.insights.periods import Sample
from apps.markets.coins import MARKET_ID
from apps.sentiment.storage import selections
from apps.sentiment.storage.mentions import SCORE_UNIT
from ml.text.whole_words import whole_words

NO_COIN = MARKET_ID
"""Counted for documents that name no coin, so that all the talk is in the tally."""


class AuthorPosts(NamedTuple):
    """What one author said within one window."""

    words: set[str]
    coins: set[int]
    scores: list[float]


def read_sample(sample: Sample, window: int) -> list[list[AuthorPosts]]:
    """Each author's posts in each `window` seconds of the sample, oldest first. Withheld text gives no words."""
    mentions = sample.mentions()
    ids = [pk for pk, *_ in mentions]
    documents = {pk: rest for pk, *rest in reading.fields(ids, "author", *key_words.SHOWN_TEXT)}
    coins: defaultdict[int, list[int]] = defaultdict(list)
    for pk, coin, *_ in selections.scores(ids):
        if coin != MARKET_ID:
            coins[pk].append(coin)
    windows: defaultdict[int, dict[Hashable, AuthorPosts]] = defaultdict(dict)
    for pk, published, _, score in mentions:
        author, title, text = documents[pk]
        by_author = windows[(published - sample.period.start) // window]
        posts = by_author.setdefault(author or (pk,), AuthorPosts(set(), set(), []))
        posts.words.update(whole_words(key_words.opening(title, text)))
        posts.coins.update(coins.get(pk, (NO_COIN,)))
        posts.scores.append(score / SCORE_UNIT)
    return [list(windows[number].values()) for number in sorted(windows)]


def word_counts(by_author: list[AuthorPosts]) -> Counter[str]:
    return Counter(chain.from_iterable(posts.words for posts in by_author))


def coin_counts(by_author: list[AuthorPosts]) -> Counter[int]:
    return Counter(chain.from_iterable(posts.coins for posts in by_author))


def users_of(word: str, by_author: list[AuthorPosts]) -> Iterator[AuthorPosts]:
    return (posts for posts in by_author if word in posts.words)
