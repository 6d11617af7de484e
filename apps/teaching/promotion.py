"""Whether a fine-tuned model should replace the one in use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ml.text import articles
from ml.text.scorers import Passage, Scorer, classes_of
from ml.text.tokens import tokens

LEAST_RETAINED = 0.97
_SURE = 0.7

Labelled = Sequence[tuple[str, int]]


@dataclass(frozen=True)
class Judgement:
    loss_before: float
    loss_after: float
    accuracy_before: float
    accuracy_after: float
    retained: float
    objection: str  # Empty if there is none.


def judge(
    *, candidate: Scorer, in_use: Scorer, shipped: Scorer, held_out: Labelled, known: Labelled, others: Sequence[str]
) -> Judgement:
    """`known` are reference texts with levels; `others` are unlabelled texts like those the scorer meets.

    Forgetting is measured from the shipped model, so that small losses cannot add up over many promotions.
    """
    (loss_before, right_before), (loss_after, right_after) = _marks(in_use, held_out), _marks(candidate, held_out)
    gains = loss_before - loss_after
    retained = _share(_marks(candidate, known)[1][_marks(shipped, known)[1]])
    before, after = classes_of(_levels(shipped, others)), classes_of(_levels(candidate, others))
    retained = min(retained, _share((before.argmax(1) == after.argmax(1))[before.max(1) >= _SURE]))
    objection = ""
    if gains.mean() <= gains.std(ddof=1) / np.sqrt(len(gains)):
        objection = "it is not clearly better on the held-out labels"
    elif right_after.sum() < right_before.sum():
        objection = "it gets fewer held-out labels right"
    elif retained < LEAST_RETAINED:
        objection = f"it keeps only {retained:.1%} of what the shipped model knew"
    return Judgement(
        loss_before=float(loss_before.mean()),
        loss_after=float(loss_after.mean()),
        accuracy_before=float(right_before.mean()),
        accuracy_after=float(right_after.mean()),
        retained=retained,
        objection=objection,
    )


def _levels(scorer: Scorer, texts: Sequence[str]) -> np.ndarray:
    return articles.predict(scorer, [Passage(text, tokens(text)) for text in texts]).levels


def _marks(scorer: Scorer, labelled: Labelled) -> tuple[np.ndarray, np.ndarray]:
    """For each text, the log loss on five levels, and whether negative, neutral or positive is right."""
    truth = np.array([level for _, level in labelled], int)
    chances = _levels(scorer, [text for text, _ in labelled])
    loss = -np.log(chances[np.arange(len(truth)), truth + 2].clip(1e-4))
    return loss, classes_of(chances).argmax(1) - 1 == np.sign(truth)


def _share(kept: np.ndarray) -> float:
    # One slip among a few texts says little, so they count as at least a hundred.
    return 1 - int((~kept).sum()) / max(len(kept), 100)
