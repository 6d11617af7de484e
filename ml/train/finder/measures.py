"""How well a finder does on labelled texts."""

from collections.abc import Sequence
from typing import NamedTuple

from ml.text.batches import tokenise
from ml.text.mentions import CoinFinder
from ml.train.finder.examples import Labelled


class Accuracy(NamedTuple):
    """Over pairs of a text and a coin. A labelled coin that is not in the list is a miss."""

    precision: float
    recall: float
    labels: int

    def __str__(self) -> str:
        f1 = 2 * self.precision * self.recall / (self.precision + self.recall or 1)
        return f"precision {self.precision:.3f}, recall {self.recall:.3f}, F1 {f1:.3f} on {self.labels:,} coins named"


def coins_in(finder: CoinFinder, texts: Sequence[str], *, general: bool = False) -> list[set[str]]:
    return [{mention.symbol for mention in found} for found in finder.listed_in(texts, general=general)]


def accuracy(finder: CoinFinder, rows: Sequence[Labelled]) -> Accuracy:
    right = given = wanted = 0
    for row, found in zip(rows, coins_in(finder, [row.text for row in rows]), strict=True):
        judged = set(filter(row.judges, found))
        right, given, wanted = right + len(judged & row.coins), given + len(judged), wanted + len(row.coins)
    return Accuracy(right / (given or 1), right / (wanted or 1), wanted)


def given_a_coin(finder: CoinFinder, posts: Sequence[str]) -> str:
    count = sum(map(bool, coins_in(finder, posts, general=True)))
    return f"{count} of {len(posts):,} given a coin ({10_000 * count / (len(posts) or 1):.1f} in 10,000)"


def keeping_their_coins(finder: CoinFinder, posts: Sequence[str]) -> str:
    """Of the crypto posts that name a coin, those that still do when read as general."""
    pairs = zip(coins_in(finder, posts), coins_in(finder, posts, general=True), strict=True)
    kept = [crypto == general for crypto, general in pairs if crypto]
    return f"{sum(kept) / (len(kept) or 1):.1%} of {len(kept):,} keep their coins"


def with_another_coin(finder: CoinFinder, texts: Sequence[str]) -> str:
    batch = tokenise(texts)
    found = finder.find_all(batch)
    count = len(set(batch.text_of[found.start[found.coin < 0]].tolist()))
    return f"{count / (len(texts) or 1):.1%} of {len(texts):,} have some other coin"
