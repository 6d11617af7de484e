"""Training examples for the networks: tokens, and what is known about them.

A target is one row of weights over the columns below, and the loss is their product with the network's log-chances.
A label fills only the columns that it speaks to, so five-level, three-class and two-class labels train together.
"""

from collections.abc import Container, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from ml.text.coins import default_coins
from ml.text.mentions import CoinFinder
from ml.text.passages import whole
from ml.text.scorers import LABELS, classes_of
from ml.text.tokens import tokens
from ml.train.text.corpus import Row

LEVELS, CLASSES, PEOPLE, SIDES, SPAM = slice(0, 5), slice(5, 8), slice(8, 11), slice(11, 13), slice(13, 15)
COLUMNS = 15


class Example(NamedTuple):
    tokens: list[str]
    target: np.ndarray


@cache
def default_finder() -> CoinFinder:
    return CoinFinder(default_coins())


def shown(text: str) -> list[str]:
    """The tokens that a scorer is shown for this text."""
    split = tokens(text)
    return whole(text, split, default_finder().listed_in([text])[0]).tokens


def soft_targets(levels: np.ndarray, spam: np.ndarray | None = None) -> np.ndarray:
    targets = np.zeros((len(levels), COLUMNS), np.float32)
    targets[:, LEVELS], targets[:, CLASSES] = levels / 2, classes_of(levels) / 2
    if spam is not None:
        targets[:, SPAM] = np.stack([1 - spam, spam], 1) / 2
    return targets


def undisputed(target: np.ndarray) -> np.ndarray:
    """For examples of a kind that people never labelled, so that the correction toward their labels leaves it alone."""
    agreed = target.copy()
    agreed[..., PEOPLE] = 0.4 * target[..., CLASSES]
    return agreed


def level_target(level: int, spam: bool | None = None) -> np.ndarray:
    return soft_targets(np.eye(5)[[level + 2]], None if spam is None else np.array([float(spam)]))[0]


def label_target(label: str, columns: slice = CLASSES) -> np.ndarray:
    target = np.zeros(COLUMNS, np.float32)
    target[columns][LABELS.index(label) // (2 if columns == SIDES else 1)] = 1
    return target


def labelled(rows: Sequence[Row], columns: slice = CLASSES, weight: float = 1) -> list[Example]:
    return [
        Example(
            shown(row["text"]),
            weight
            * (level_target(row["level"], row["spam"]) if "level" in row else label_target(row["label"], columns)),
        )
        for row in rows
    ]


def taught(texts: Sequence[str], outputs: np.ndarray, sided: Container[str]) -> list[Example]:
    """From the teacher's output columns: five levels, spam, and its corrections for people and for authors.

    `sided` are the texts of the kind whose authors pick a side.
    """
    levels = softmax(outputs[:, :5], axis=1)
    classes = np.log(classes_of(levels))
    targets = soft_targets(levels, expit(outputs[:, 5]))
    by_author = np.array([[text in sided] for text in texts])
    targets[:, PEOPLE] = 0.4 * softmax(classes + outputs[:, 6:9], axis=1) * ~by_author
    bullish = expit(classes[:, 2] - classes[:, 0] + outputs[:, 9])
    targets[:, SIDES] = np.stack([1 - bullish, bullish], 1) * by_author
    return list(map(Example, map(shown, texts), targets))
