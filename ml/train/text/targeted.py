"""Examples of sentiment toward one coin or company among several."""

import random
from collections import defaultdict
from collections.abc import Sequence

from ml.text.coins import default_coins, search_terms
from ml.text.mentions import Mention
from ml.text.passages import excerpts, whole
from ml.text.phrases import Phrases
from ml.text.scorers import COIN
from ml.text.tokens import tokens, words
from ml.train.text.corpus import Row
from ml.train.text.examples import Example, default_finder, label_target, undisputed


def _examples(text: str, mentions: list[Mention], labels: dict[str, str], weight: float) -> list[Example]:
    split = tokens(text)
    parts = {symbol: part for symbol, part in excerpts(text, split, mentions).items() if symbol in labels}
    return [
        Example(
            (part.passage if part else whole(text, split, mentions)).tokens,
            # Coins listed together share one passage, which should not count once for each.
            undisputed(label_target(labels[symbol])) * weight / sum(other is part for other in parts.values()) ** 0.5,
        )
        for symbol, part in parts.items()
    ]


def about_coins(rows: Sequence[Row], weight: float = 1) -> list[Example]:
    found = zip(rows, default_finder().listed_in([row["text"] for row in rows]), strict=True)
    return [
        item for row, mentions in found if mentions for item in _examples(row["text"], mentions, row["coins"], weight)
    ]


def about_companies(rows: Sequence[Row], weight: float = 1) -> list[Example]:
    """Texts that label several `target`s, with the companies standing in for coins."""
    by_text: dict[str, dict[str, str]] = defaultdict(dict)
    for row in rows:
        by_text[row["text"]][" ".join(words(row["target"]))] = row["label"]
    made = []
    for text, labels in by_text.items():
        if len(labels) > 1:
            spans = Phrases({name: name for name in labels}).find(tokens(text))
            if mentions := [Mention(start, end, name, True) for start, end, name in spans]:
                made += _examples(text, mentions, labels, weight)
    return made


def anonymised(examples: Sequence[Example], share: float) -> list[Example]:
    """The examples, some with their coins' names hidden, as coins are in an excerpt or unknown to the network."""
    rng, changed = random.Random(0), list(examples)
    terms = [term for coin in default_coins() for term in search_terms(coin)]
    names = Phrases({term: term for term, found in zip(terms, default_finder().listed_in(terms), strict=True) if found})
    for i, (split, target) in enumerate(examples):
        if rng.random() < share:
            hidden = split.copy()
            for start, end, _ in names.find(split):
                hidden[start:end] = [COIN] * (end - start)
            changed[i] = Example(hidden, target)
    return changed
