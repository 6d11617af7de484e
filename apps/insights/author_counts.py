"""How many distinct authors used each word or named each coin."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from apps.insights.posts import CODE_BITS, Posts
from apps.sentiment.storage.mentions import SCORE_UNIT

_AUTHOR_BITS = 63 - CODE_BITS


class Uses(NamedTuple):
    """Each item once for each author who used it, in order of item."""

    items: NDArray
    authors: NDArray

    @classmethod
    def of(cls, items: NDArray, authors: NDArray) -> "Uses":
        pairs = np.sort(items << _AUTHOR_BITS | authors)
        pairs = pairs[np.diff(pairs, prepend=-1) != 0]
        return cls(pairs >> _AUTHOR_BITS, pairs & (1 << _AUTHOR_BITS) - 1)

    def counts(self) -> tuple[NDArray, NDArray]:
        """The distinct items, and each one's number of authors."""
        first = np.flatnonzero(np.diff(self.items, prepend=-1))
        return self.items[first], np.diff(first, append=len(self.items))

    def authors_of(self, item: int) -> NDArray:
        return self.authors[slice(*np.searchsorted(self.items, [item, item + 1]))]


class AuthorCounts:
    """Authors are numbered from 0. One who wrote in two windows counts as two."""

    def __init__(self, posts: Posts, start: int, window: int) -> None:
        person = np.unique(posts.authors, return_inverse=True)[1]
        keys, author = np.unique((posts.times - start) // window << _AUTHOR_BITS | person, return_inverse=True)
        self.window_of = keys >> _AUTHOR_BITS
        self.mean_of = np.bincount(author, posts.scores) / np.bincount(author) / SCORE_UNIT
        self.words = Uses.of(posts.words, np.repeat(author, posts.word_counts))
        self.coins = Uses.of(posts.coins, np.repeat(author, posts.coin_counts))

    def coins_of(self, authors: NDArray) -> list[tuple[int, float]]:
        """The coins that these authors named, each with the share of them who did, largest first."""
        among = np.zeros(len(self.window_of), bool)
        among[authors] = True
        coins, counts = np.unique(self.coins.items[among[self.coins.authors]], return_counts=True)
        order = np.argsort(-counts, kind="stable")
        return list(zip(coins[order].tolist(), (counts[order] / len(authors)).tolist(), strict=True))
