"""What the reader found in a batch of texts, as columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ml.text.batches import TokenBatch
from ml.text.scorers import EVENTS, LABELS


@dataclass
class Readings:
    batch: TokenBatch
    language: list[str | None]  # ISO 639-1, or None for a text without telling words
    known: np.ndarray  # Whether the scorer reads the language. If not, labels and level are 0 here and null in results.
    on_topic: np.ndarray  # False for a general post that is not about crypto. It has no coins.
    score: np.ndarray  # -1 to 1
    label: np.ndarray  # -1, 0 or 1
    level: np.ndarray  # -2 to 2
    probabilities: np.ndarray  # (texts, 3): negative, neutral, positive
    spam: np.ndarray
    event: np.ndarray  # An index into EVENTS
    # One entry for each coin of each text, in the order of the texts.
    mention_text: np.ndarray
    mention_symbol: list[str]
    mention_score: np.ndarray
    mention_label: np.ndarray
    explanations: list[dict[str, Any]] | None = None

    def results(self, **shared: Any) -> list[dict[str, Any]]:
        """One score result a text, as the API gives it. Each also gets the `shared` fields."""
        columns = zip(
            self.score.tolist(),
            _names(self.label, self.known),
            np.where(self.known, self.level.astype(object), np.array(None)).tolist(),
            *self.probabilities.T.tolist(),
            self.spam.tolist(),
            self.language,
            self.event.tolist(),
            strict=True,
        )
        results: list[dict[str, Any]] = [
            {
                "score": score,
                "label": label,
                "level": level,
                "probabilities": {"negative": negative, "neutral": neutral, "positive": positive},
                "coins": [],
                "spam": spam,
                "language": language,
                "event": EVENTS[event],
                **shared,
            }
            for score, label, level, negative, neutral, positive, spam, language, event in columns
        ]
        mentions = zip(
            self.mention_text.tolist(),
            self.mention_symbol,
            self.mention_score.tolist(),
            _names(self.mention_label, self.known[self.mention_text]),
            strict=True,
        )
        for text, symbol, score, label in mentions:
            results[text]["coins"].append({"symbol": symbol, "score": score, "label": label})
        for result, explanation in zip(results, self.explanations or (), strict=False):
            result.update(explanation)
        return results


def _names(labels: np.ndarray, known: np.ndarray) -> list[str | None]:
    names = np.array([*LABELS, None], object)
    return names[np.where(known, labels + 1, len(LABELS))].tolist()
