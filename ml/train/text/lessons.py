"""What the network learns from, and how much each source counts."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar
from zlib import crc32

import numpy as np

from ml.text.phrases import Phrases
from ml.text.scorers import COIN, OTHER_COIN
from ml.text.tokens import tokens, words
from ml.train.text import generated, teachers
from ml.train.text.corpus import Corpus, Row, fingerprint
from ml.train.text.examples import (
    COLUMNS,
    EVENT,
    PEOPLE,
    SIDES,
    TOWARD_COIN,
    Example,
    label_target,
    level_target,
    shown,
    undisputed,
)
from ml.train.text.substitution import substituted

Item = TypeVar("Item")

PEOPLE_LABELLED = ("crypto-news", "crypto-tweets", "crypto-reddit")
CALIBRATION_SET = "crypto-model-labelled"
_GENERATED = 24_000
_UNMARKED = 0.1  # The share of texts shown with their coins' names, as a long text is
_SUBSTITUTED = 30_000  # Headlines put into other languages
_UNLABELLED = {"news": 55_000, "twitter": 70_000, "reddit": 55_000}  # Texts that only the teachers label
_SENTIMENT_TEACHER_WEIGHT, _EVENT_TEACHER_WEIGHT, _COIN_WEIGHT = 1.6, 0.4, 2.0


def is_kept_aside(row: Row) -> bool:
    """True for a tenth of the texts, whichever sets they are in."""
    return crc32(fingerprint(row["text"]).encode()) % 10 == 0


class Lessons:
    """A tenth of the calibration set is never learnt from; with `validate`, nor is a tenth of any other."""

    def __init__(self, corpus: Corpus, *, validate: bool = False, most_rows: int | None = None) -> None:
        self._corpus, self._validate, self._most_rows = corpus, validate, most_rows
        self._random = random.Random(0)
        self.calibration = self.kept_aside(CALIBRATION_SET)
        self._calibration_texts = {fingerprint(row["text"]) for row in self.calibration}

    def kept_aside(self, name: str) -> list[Row]:
        return list(filter(is_kept_aside, self._corpus.train(name)))

    def rows(self, *names: str) -> list[Row]:
        return self._allowed([row for name in names for row in self._corpus.train(name)])

    def glossary(self) -> list[tuple[str, str, str]]:
        return self._some(self._corpus.glossary())

    def examples(self) -> list[Example]:
        with_events = self.rows("headlines", "written", "other-languages")
        english = [row for row in with_events if row["language"] == "en"]
        foreign = [row for row in with_events if row["language"] != "en"]
        scarce = 3 * foreign + 2 * english
        examples = self._labelled(scarce, [1.5 * _model_label(row) for row in scarce])

        rows, targets = self._english_texts()
        texts = [row["text"] for row in rows]
        targets += _teachers_weights(targets) * teachers.sentiment_answers(texts)
        news = [i for i, row in enumerate(rows) if row.get("kind") == "news"]
        known = english + self.rows("headlines-by-coin")
        targets[news] += _EVENT_TEACHER_WEIGHT * teachers.event_answers(known, [texts[i] for i in news])
        examples += self._labelled(rows, targets)

        news = self._random.sample(news, min(_SUBSTITUTED, len(news)))
        examples += substituted(self._labelled([rows[i] for i in news], 0.6 * targets[news]), self.glossary())

        examples += _about_companies(self.rows("finance-entities-sentfin"), 0.3)
        return examples + generated.examples(self._most_rows or _GENERATED) + generated.slang()[: self._most_rows]

    def _english_texts(self) -> tuple[list[Row], np.ndarray]:
        """The texts that the teachers are asked about, and whatever labels they have."""
        with_a_side = [row for row in self.rows("finance-news") if row["label"] != "neutral"]
        pairs = [(row, 1.5 * _model_label(row)) for row in self.rows(CALIBRATION_SET)]
        pairs += [(row, _model_label(row)) for row in self.rows("extra", "unsure", "extra-coins")]
        pairs += [(row, 1.5 * _model_label(row)) for row in self.rows("headlines-by-coin", "posts-by-coin")]
        pairs += [(row, _model_label(row)) for row in self.rows("mentions-model-labelled") * 3]
        pairs += [(row, 2 * label_target(row["label"], PEOPLE)) for row in self.rows(*PEOPLE_LABELLED) * 2]
        pairs += [(row, 2 * label_target(row["label"], SIDES)) for row in self.rows("crypto-stocktwits")]
        pairs += [(row, 0.3 * label_target(row["label"], PEOPLE)) for row in self.rows("finance-tweets")]
        pairs += [(row, 0.5 * label_target(row["label"], SIDES)) for row in with_a_side]

        labelled = {row.get("id") for row, _ in pairs}
        unlabelled = self._allowed([row for row in self._corpus.unlabelled() if row["id"] not in labelled])
        self._random.shuffle(unlabelled)
        for kind, count in _UNLABELLED.items():
            pairs += [(row, _model_label(row)) for row in [row for row in unlabelled if row["kind"] == kind][:count]]
        return [row for row, _ in pairs], np.stack([target for _, target in pairs])

    def _allowed(self, rows: list[Row]) -> list[Row]:
        rows = [row for row in rows if fingerprint(row["text"]) not in self._calibration_texts]
        return self._some([row for row in rows if not is_kept_aside(row)] if self._validate else rows)

    def _some(self, items: list[Item]) -> list[Item]:
        return items if self._most_rows is None else self._random.sample(items, min(self._most_rows, len(items)))

    def _labelled(self, rows: Sequence[Row], targets: Iterable[np.ndarray]) -> list[Example]:
        """A text is shown once for each labelled coin that the finder finds, and these share its other labels."""
        examples = []
        for row, about_text, views in zip(rows, targets, shown([row["text"] for row in rows]), strict=True):
            coins = [symbol for symbol in views.coins if symbol in row.get("coins", ())]
            for symbol in coins:
                about_coin = _COIN_WEIGHT * label_target(row["coins"][symbol], TOWARD_COIN)
                examples.append(Example(views.coins[symbol], about_text / len(coins) + about_coin / len(coins) ** 0.5))
            if not coins:
                unmarked = self._random.random() < _UNMARKED
                examples.append(Example(tokens(row["text"]) if unmarked else views.whole, about_text))
        return examples


def _teachers_weights(targets: np.ndarray) -> np.ndarray:
    """The teachers say nothing of people where an author took a side."""
    weights = np.full_like(targets, _SENTIMENT_TEACHER_WEIGHT)
    weights[targets[:, SIDES].any(1), PEOPLE] = 0
    return weights


def _model_label(row: Row) -> np.ndarray:
    target = level_target(row["level"], row["spam"]) if "level" in row else np.zeros(COLUMNS, np.float32)
    if row.get("language", "en") != "en":
        target = undisputed(target)
    if "event" in row:
        return target + label_target(row["event"], EVENT)
    if row["kind"] in ("reddit", "stocktwits"):  # Chatter seldom reports an event.
        return target + 0.03 * label_target("none", EVENT)
    return target


def _about_companies(rows: Sequence[Row], weight: float) -> list[Example]:
    """Texts that label several `target`s, with the companies standing in for coins."""
    by_text: dict[str, dict[str, str]] = defaultdict(dict)
    for row in rows:
        by_text[row["text"]][" ".join(words(row["target"]))] = row["label"]
    examples = []
    for text, labels in by_text.items():
        if len(labels) == 1:
            continue
        found = list(Phrases({name: name for name in labels}).find(tokens(text)))
        for target in dict.fromkeys(name for _, _, name in found):
            marked = tokens(text)
            for start, end, name in found:
                marked[start:end] = [COIN if name == target else OTHER_COIN] * (end - start)
            examples.append(Example(marked, weight * label_target(labels[target], TOWARD_COIN)))
    return examples
