"""Counts how words are used, which tells a coin called Flow from one called Zcash."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib.resources import files

import numpy as np

from ml.text.batches import tokenise
from ml.text.coins import default_coins
from ml.text.finder.model import SLOT_BITS, Means, Model, Usage, short_keys
from ml.text.finder.shapes import Shape, Tokens, hashes_of
from ml.text.finder.terms import Terms, cashtag_keys
from ml.train.finder.examples import Examples, Labelled

# The counts at which each level begins
_ORDINARY, _PROPER = (1, 8, 50, 500), (1, 8, 40)
_ORDINARY_RANKS = (250, 1500, 6000)


def count_usage(examples: Examples) -> Model:
    """A model with its table of words, and no weights yet."""
    blank = np.zeros(1 << SLOT_BITS, np.int16)
    model = Model(np.zeros(1, np.int32), np.zeros(1, np.uint8), blank, blank, blank)
    terms = Terms(default_coins(), model)
    elsewhere = examples.everyday + examples.finance + examples.lookalikes
    foreign = [row for row in examples.labelled if row.group not in ("en", "forty", "posts", "words")]

    lower = _count(elsewhere, [Shape.LOWER]) + _count([row.text for row in foreign], [Shape.LOWER])
    lower -= _judged(foreign, terms, only=Shape.LOWER)[0]
    ordinary = {word: int(np.searchsorted(_ORDINARY, count, "right")) for word, count in lower.items()}
    english = (files("ml.text") / "data/ordinary-words.txt").read_text().split()
    for rank, word in enumerate(hashes_of(english).tolist()):
        ordinary[word] = max(ordinary.get(word, 0), 1 + sum(rank < limit for limit in _ORDINARY_RANKS))
    capitalised = _count(elsewhere, [Shape.TITLE, Shape.CAPITALS, Shape.MIXED, Shape.HASHTAG])
    proper = {word: int(np.searchsorted(_PROPER, count, "right")) for word, count in capitalised.items()}
    coin = _coin_levels(examples, terms)

    keys = [key for key in {*ordinary, *proper, *coin} if ordinary.get(key) or proper.get(key) or key in coin]
    usage = Usage(*(np.array([levels.get(key, 0) for key in keys]) for levels in (ordinary, proper, coin)))
    words, firsts = np.unique(short_keys(np.array(keys)), return_index=True)
    return replace(model, words=words, usage=usage.packed()[firsts])


def _count(texts: Sequence[str], shapes: Iterable[Shape]) -> Counter[int]:
    tokens = Tokens(tokenise(texts))
    return Counter(tokens.word[np.isin(tokens.shape, list(shapes))].tolist())


def _coin_levels(examples: Examples, terms: Terms) -> dict[int, Means]:
    right, wrong = _judged(examples.labelled, terms)
    elsewhere = _judged([Labelled(text, frozenset(), "") for text in examples.everyday + examples.lookalikes], terms)[1]
    levels = {key: Means.OFTEN_NOT for key, count in wrong.items() if count >= max(2, 0.3 * right[key])}
    tags_right, tags_wrong = _judged([row for row in examples.labelled if row.is_complete], terms, only=Shape.CASHTAG)
    doubted = [key for key, count in tags_wrong.items() if count >= max(3, tags_right[key])]
    levels |= dict.fromkeys(cashtag_keys(np.array(doubted, np.int64)).tolist(), Means.OFTEN_NOT)
    # Some cashtags are common in crypto talk, and seldom a stock's.
    tags = _judged(examples.labelled, terms, only=Shape.CASHTAG)[0]
    stocks = _judged([Labelled(text, frozenset(), "") for text in examples.finance], terms, only=Shape.CASHTAG)[1]
    plain = [key for key, count in tags.items() if count >= 5 and stocks[key] + tags_wrong[key] <= count / 2]
    levels |= dict.fromkeys(cashtag_keys(np.array(plain, np.int64)).tolist(), Means.ALWAYS)
    for key, count in right.items():
        if count >= 10 and wrong[key] <= 0.03 * count and elsewhere[key] <= 0.002 * count:
            levels[key] = Means.ALWAYS
        elif count >= 5 and wrong[key] <= 0.1 * count:
            levels[key] = Means.USUALLY
    return levels


def _judged(rows: Sequence[Labelled], terms: Terms, only: Shape | None = None) -> tuple[Counter[int], Counter[int]]:
    """How often each term stands in a text that is labelled with its coin, and in one that is not."""
    tokens = Tokens(tokenise([row.text for row in rows]))
    matches = terms.find(tokens)
    # "Bitcoin" in "Bitcoin Cash" says nothing of BTC.
    longest = np.zeros(tokens.edge, int)
    for start, end in zip(matches.start.tolist(), matches.end.tolist(), strict=True):
        longest[start:end] = end - start  # Longer matches come later.
    kept = (longest[matches.start] == matches.end - matches.start) & ~terms.denied(matches, tokens.edge)
    if only is not None:
        kept &= tokens.shape[matches.start] == only
    right, wrong, coins = Counter[int](), Counter[int](), default_coins()
    for text, term in zip(tokens.batch.text_of[matches.start[kept]], matches.term[kept], strict=True):
        row, symbol = rows[text], coins[terms.coin[term]].symbol
        if row.judges(symbol):
            (right if symbol in row.coins else wrong)[int(terms.key[term])] += 1
    return right, wrong
