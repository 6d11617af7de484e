"""Training examples for the networks: tokens, and what is known about them.

A target is one row of weights over the columns below, and the loss is their product with the network's log-chances.
A label fills only the columns that it speaks to, so five-level, three-class and two-class labels train together.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ml.text.batches import PassageBatch, tokenise
from ml.text.coins import default_coins
from ml.text.mentions import CoinFinder
from ml.text.plans import Plan
from ml.text.scorers import EVENTS, LABELS, Passage, Prediction, Scorer, classes_of

LEVELS, CLASSES, PEOPLE, SIDES, SPAM = slice(0, 5), slice(5, 8), slice(8, 11), slice(11, 13), slice(13, 15)
# Only networks of format 2 have these: the class toward the marked coin, and the event.
TOWARD_COIN, EVENT = slice(15, 18), slice(18, 18 + len(EVENTS))
COLUMNS = EVENT.stop


class Example(NamedTuple):
    tokens: list[str]
    target: np.ndarray


class Shown(NamedTuple):
    """The tokens that a scorer is shown for a text, and for each of its coins."""

    whole: list[str]
    coins: dict[str, list[str]]


class _Untrained(Scorer):
    """Stands for a network that is yet to be trained. It learns from the start of a long text."""

    reads_targets = True
    max_tokens = None

    def predict(self, passages: Sequence[Passage]) -> Prediction:
        raise TypeError("An untrained network has no answers.")


@cache
def default_finder() -> CoinFinder:
    return CoinFinder(default_coins())


def shown(texts: Sequence[str], scorer: Scorer | None = None) -> list[Shown]:
    batch, finder = tokenise(texts), default_finder()
    plan = Plan(scorer or _Untrained(), batch, finder.find_all(batch), finder.symbols, None)
    found = [Shown(plan.passage(row).tokens, {}) for row in plan.text_rows.tolist()]
    for text, symbol, row in zip(plan.coin_texts.tolist(), plan.coin_symbols, plan.coin_rows.tolist(), strict=True):
        found[text].coins[symbol] = plan.passage(row).tokens
    return found


def as_passages(texts: Sequence[list[str]]) -> PassageBatch:
    return PassageBatch.of([Passage("", tokens) for tokens in texts])


def soft_targets(levels: np.ndarray, spam: np.ndarray | None = None) -> np.ndarray:
    targets = np.zeros((len(levels), COLUMNS), np.float32)
    targets[:, LEVELS], targets[:, CLASSES] = levels / 2, classes_of(levels) / 2
    if spam is not None:
        targets[:, SPAM] = np.stack([1 - spam, spam], 1)
    return targets


def undisputed(target: np.ndarray) -> np.ndarray:
    """For examples of a kind that people never labelled, so that the correction toward their labels leaves it alone."""
    agreed = target.copy()
    agreed[..., PEOPLE] = 0.4 * target[..., CLASSES]
    return agreed


@cache
def level_target(level: int, spam: bool | None = None) -> np.ndarray:
    return soft_targets(np.eye(5)[[level + 2]], None if spam is None else np.array([float(spam)]))[0]


def label_target(label: str, columns: slice = CLASSES) -> np.ndarray:
    target = np.zeros(COLUMNS, np.float32)
    choices = ("negative", "positive") if columns == SIDES else EVENTS if columns == EVENT else LABELS
    target[columns][choices.index(label)] = 1
    return target
