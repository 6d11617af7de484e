"""Learns which candidates are coins, from texts labelled with the coins that they name."""

import random
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ml.text.batches import tokenise
from ml.text.coins import CoinSpec, Spelling, default_coins
from ml.text.finder.candidates import UNLISTED
from ml.text.finder.features import OWN_FEATURES, Evidence
from ml.text.finder.model import UNIT, Model, combine, slots
from ml.text.finder.shapes import Shape
from ml.text.finder.terms import Terms
from ml.train.finder.examples import Examples, Labelled
from ml.train.finder.logistic import fit, matrix_of

_UNCLEAR = -1
_UNLISTED_MARGIN = 0.5
"""Logits in favour of some other coin. Taking a company for one costs little, as it enters no series."""
_LOWER_CASE_MARGIN = 1.0
"""Logits against an everyday word in lower case. Labelled texts, picked for naming coins, overstate its odds."""


def fit_decision(examples: Examples, model: Model) -> np.ndarray:
    coins = default_coins()
    # A stock's cashtag is for the topic model to refuse: in a crypto text, $T is the coin.
    elsewhere = [text for text in examples.lookalikes + examples.everyday[::3] if "$" not in text]
    rows = examples.labelled + [Labelled(text, frozenset(), "elsewhere") for text in elsewhere]
    slot, labels = _judged(rows, coins, model)

    # With the smaller coins out of the list, their names show what an unlisted coin looks like.
    fewer = [*coins[:8], *random.Random(0).sample(coins[8:], len(coins) // 3)]
    more_slot, more_labels = _judged(
        [row for row in examples.labelled if row.is_complete], fewer, model, only_unlisted=True
    )
    slot, labels = np.hstack([slot, more_slot]), np.append(labels, more_labels)

    # Each example comes again without the features that name its term, as a coin added tomorrow would.
    matrix = sparse.vstack([matrix_of(slot), matrix_of(slot[:-OWN_FEATURES])], "csr")
    table = fit(matrix, np.tile(labels, 2), np.repeat([1.0, 0.3], len(labels)), c=0.5)
    # The first feature is the kind of candidate, and 0 stands for an unlisted one.
    table[slots([np.zeros(1, int)])[0]] += int(_UNLISTED_MARGIN * UNIT)
    # The fourth is the shape, with 2 for a listed coin's term that is also a known word.
    none, lower_case_word = np.zeros(1, int), combine(np.array([Shape.LOWER]), 2)
    table[slots([none, none, none, lower_case_word])[3]] -= int(_LOWER_CASE_MARGIN * UNIT)
    return table


def _judged(
    rows: Sequence[Labelled], coins: Sequence[CoinSpec], model: Model, *, only_unlisted: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The slots and labels of the doubtful candidates whose truth follows from their text's label."""
    evidence = Evidence(tokenise([row.text for row in rows]), Terms(coins, model), model)
    every, batch = evidence.candidates, evidence.batch
    listed = {coin.symbol for coin in coins}
    names = {coin.symbol: "".join((coin.name, *coin.aliases)).upper() for coin in default_coins()}
    text, shape = batch.text_of[every.start], evidence.tokens.shape[every.start]
    _, coin_in_text = np.unique(text << 32 | every.coin + 1, return_inverse=True)
    is_alone = np.bincount(coin_in_text)[coin_in_text] == 1
    # In "one bitcoin for Harmony ONE" the label does not say which "one" is the coin.
    may_be_a_word = (every.ordinary > 1) & (
        (shape == Shape.LOWER) | ((shape == Shape.TITLE) & (every.spelling == Spelling.TICKER))
    )

    labels, coin_until = np.full(len(every), _UNCLEAR), 0
    for i in np.flatnonzero(~every.is_sure).tolist():
        row, start = rows[text[i]], every.start[i]
        if start < coin_until:
            continue
        if every.coin[i] == UNLISTED:
            if row.is_complete:
                labels[i] = _names_one_of(batch.words[batch.ids[start]].upper(), row.coins - listed, names)
        elif not only_unlisted and row.judges(coins[every.coin[i]].symbol):
            is_named = coins[every.coin[i]].symbol in row.coins
            labels[i] = _UNCLEAR if is_named and may_be_a_word[i] and not is_alone[i] else is_named
        if labels[i] == 1:
            coin_until = every.end[i]
    clear = np.flatnonzero(labels != _UNCLEAR)
    return slots(evidence.decision_features(clear)), labels[clear] == 1


def _names_one_of(word: str, symbols: frozenset[str], names: dict[str, str]) -> int:
    if any(word == symbol or (len(word) > 3 and word in names.get(symbol, symbol)) for symbol in symbols):
        return 1
    # Of a coin that is not in the shipped list, only the ticker is known.
    return _UNCLEAR if any(symbol not in names and symbol[0] == word[0] for symbol in symbols) else 0
