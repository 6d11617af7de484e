"""What a scorer is, and how one is loaded by name."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

SCORERS: dict[str, str] = {
    "neural": "ml.text.neural.NeuralScorer",
    "lstm": "ml.text.neural.LstmScorer",
    "lexicon": "ml.text.rules.LexiconScorer",
    "vader": "ml.text.rules.VaderScorer",
    "rntn": "ml.text.rntn.scorer.RntnScorer",
}
DEFAULT_SCORER = "neural"

LABELS = ("negative", "neutral", "positive")
EVENTS = (
    "none", "hack", "outage", "insolvency", "listing", "delisting", "legal", "regulation", "etf", "treasury", "whale",
    "supply", "upgrade", "adoption", "funding", "macro", "price_move",
)  # fmt: skip

# Tokens that stand in for others: the coin being judged, any other coin, and a word hidden from the scorer.
COIN, OTHER_COIN, HIDDEN = "<coin>", "<other>", "<hidden>"


class Passage(NamedTuple):
    """A short text, a sentence or a clause. Read `tokens` if you can: only they mark the coin being judged."""

    text: str
    tokens: list[str]


class Prediction(NamedTuple):
    levels: np.ndarray  # (passages, 5): the chances of levels -2 to 2
    spam: np.ndarray | None = None  # (passages,): the chance of spam, from scorers that can tell
    events: np.ndarray | None = None  # (passages,): an index into EVENTS, from scorers that can tell
    target_levels: np.ndarray | None = None  # Like `levels`, toward the COIN, from scorers that read targets


class Scorer(ABC):
    """Implement `predict`. The reader adds coins, long articles, overrides, explanations, spam and events."""

    # ISO 639-1 codes. A text in any other language gets no label, and no weight in series.
    languages: Collection[str] = ("en",)
    # True if, shown a whole text with one COIN among OTHER_COINs, it gives `target_levels`. Otherwise each coin is
    # judged on the clauses about it.
    reads_targets: bool = False
    # Longer texts are read sentence by sentence. None takes every text whole.
    max_tokens: ClassVar[int | None] = 80
    # False spares the work of giving each passage its `text`.
    reads_text: ClassVar[bool] = True
    # How overrides reach the score: the reader steers it, `predict` reads their valences itself, or not at all.
    overrides: ClassVar[Literal["steer", "read", "ignore"]] = "steer"

    @abstractmethod
    def predict(self, passages: Sequence[Passage]) -> Prediction:
        """Called from several threads, never with no passages. A passage's result must not depend on the others."""

    def tree(self, text: str) -> dict[str, Any] | None:
        """The parse tree to show with an explanation, if the scorer has one."""
        return None


@lru_cache(maxsize=8)
def load_scorer(name_or_dotted_path: str, folder: Path | None = None) -> Scorer:
    """`folder` holds a fine-tuned model to use instead of the shipped one, and is passed to the class."""
    try:
        factory = resolve_name(SCORERS.get(name_or_dotted_path, name_or_dotted_path))
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(
            f"Cannot load the scorer {name_or_dotted_path!r} ({error}). Use {', '.join(SCORERS)} or a dotted path."
        ) from error
    if not (isinstance(factory, type) and issubclass(factory, Scorer)):
        raise ValueError(f"{name_or_dotted_path!r} is not a subclass of ml.text.scorers.Scorer.")
    build: Any = factory
    return build() if folder is None else build(folder)


def join_predictions(parts: Sequence[Prediction]) -> Prediction:
    columns: list[Any] = [
        None if any(part is None for part in column) else np.concatenate(column) for column in zip(*parts, strict=True)
    ]
    return Prediction(*columns)


def classes_of(levels: np.ndarray) -> np.ndarray:
    """The chances of negative, neutral and positive."""
    return np.stack([levels[:, 0] + levels[:, 1], levels[:, 2], levels[:, 3] + levels[:, 4]], axis=1)


def scores_of(levels: np.ndarray) -> np.ndarray:
    """From -1 to 1: the chance of positive less the chance of negative."""
    return (levels[:, 3] + levels[:, 4]) - (levels[:, 0] + levels[:, 1])


def levels_from_scores(scores: Sequence[float]) -> np.ndarray:
    """Chances for a scorer that only has a score from -1 to 1. They give that score back, and VADER's labels:
    neutral strictly between -0.05 and 0.05. They are not calibrated."""
    score = np.asarray(scores, float)
    neutral = np.interp(np.abs(score), [0, 0.04995, 1], [0.7, (1 + 0.04995) / 3, 0])
    positive, negative = (1 - neutral + score) / 2, (1 - neutral - score) / 2
    strong = np.interp(np.abs(score), [0, 0.6, 1], [0, 0.5, 1])
    return np.stack(
        [negative * strong, negative * (1 - strong), neutral, positive * (1 - strong), positive * strong], 1
    )
