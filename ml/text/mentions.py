"""Finds the coins that texts name, telling LINK from a link and Stellar from a stellar quarter.

A term that can mean nothing else is taken as it stands. A model judges the others, and words that may name a coin
that is not in the list. See docs/coins.md.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ml.text.batches import TokenBatch, tokenise
from ml.text.coins import CoinSpec
from ml.text.finder.candidates import overlapped
from ml.text.finder.features import Evidence
from ml.text.finder.model import Model, load_model, logits
from ml.text.finder.terms import Terms


class Mention(NamedTuple):
    start: int
    end: int
    symbol: str
    is_word: bool  # The name is also an ordinary word, whose everyday meaning must not be scored.


class Mentions(NamedTuple):
    """The mentions in a batch, in order and without overlaps. `start` and `end` are positions in the batch."""

    start: np.ndarray
    end: np.ndarray
    coin: np.ndarray  # An index into the finder's `symbols`, or -1 for a coin that is not in its list.
    is_word: np.ndarray
    on_topic: np.ndarray  # For each text. False for a general post that is not about crypto, which names no coin.


class CoinFinder:
    def __init__(self, coins: Sequence[CoinSpec], model: Model | None = None) -> None:
        self.symbols = [coin.symbol for coin in coins]
        self._model = model or load_model()
        self._terms = Terms(coins, self._model)

    def find_all(self, batch: TokenBatch, general: np.ndarray | None = None) -> Mentions:
        """`general` marks the texts that come from a source on any subject."""
        evidence = Evidence(batch, self._terms, self._model)
        candidates = evidence.candidates
        accepted = candidates.is_sure | candidates.is_tagged
        doubtful = np.flatnonzero(~accepted)
        if len(doubtful):
            accepted[doubtful] = logits(self._model.decision, evidence.decision_features(doubtful)) > 0
        on_topic = np.ones(len(batch), bool)
        if general is not None and general.any():
            on_topic = ~general | evidence.is_about_crypto()
            accepted &= on_topic[batch.text_of[candidates.start]]
        found = candidates.where(accepted & ~overlapped(candidates.start, candidates.end * accepted))
        return Mentions(found.start, found.end, found.coin, (found.ordinary > 0) & ~found.is_sure, on_topic)

    def listed_in(self, texts: Sequence[str], *, general: bool = False) -> list[list[Mention]]:
        """Each text's mentions of the coins in the list, with positions among its own tokens."""
        batch = tokenise(texts)
        found = self.find_all(batch, np.full(len(texts), general))
        text = batch.text_of[found.start]
        offset = batch.starts[text]
        columns = (text, found.start - offset, found.end - offset, found.coin, found.is_word)
        mentions: list[list[Mention]] = [[] for _ in texts]
        for number, start, end, coin, is_word in zip(*(column.tolist() for column in columns), strict=True):
            if coin >= 0:
                mentions[number].append(Mention(start, end, self.symbols[coin], is_word))
        return mentions
