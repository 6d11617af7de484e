"""Learns whether a post is about crypto."""

import random
import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ml.text.batches import tokenise
from ml.text.coins import default_coins, term_of
from ml.text.finder.features import Evidence
from ml.text.finder.model import SLOT_BITS, UNIT, Model, slots
from ml.text.finder.terms import PLAINLY_CRYPTO, Terms
from ml.train.finder.examples import Examples
from ml.train.finder.logistic import fit, matrix_of

_CRYPTO_TEXTS = 70_000
_LOOKALIKE_WEIGHT = 25
_NO_OTHER_MEANING = re.compile("coin|swap|usd|btc|xrp", re.IGNORECASE)
# Languages in which the only posts on other subjects are the few written for the project. Their crypto texts weigh
# as little in all, so that the language itself does not become the evidence.
_FEW_NEGATIVES = ("zh", "ja", "ko", "ru", "tr", "written")
_MARGIN = 1.5
"""Logits in favour of leaving a post out, since nearly all of an open network is about something else."""


def fit_topic(examples: Examples, model: Model) -> np.ndarray:
    chance, terms = random.Random(0), Terms(default_coins(), model)
    posts = [row["text"][:400] for row in examples.crypto if row["kind"] != "reddit"]
    posts = chance.sample(posts, min(len(posts), _CRYPTO_TEXTS))
    labelled = [row for row in examples.labelled if row.coins and row.is_complete]
    finance = _without_coins(examples.finance, terms, model)
    groups = [
        (_shortened(posts + [row.text for row in examples.labelled if row.group == "forty"], chance), True, 1.0),
        (posts, True, 1.0),
        ([row.text for row in labelled if row.group not in _FEW_NEGATIVES], True, 1.0),
        ([row.text for row in labelled if row.group in _FEW_NEGATIVES], True, 0.3),
        (examples.everyday, False, 1.0),
        (_with_names(examples.everyday + finance[::2], chance), False, 2.0),
        (finance, False, 1.0),
        (examples.lookalikes, False, _LOOKALIKE_WEIGHT),
    ]
    texts, labels, weights = zip(*((text, *rest) for some, *rest in groups for text in some), strict=True)
    evidence = Evidence(tokenise(texts), terms, model)
    text, slot, share = evidence.topic_words()
    features = evidence.topic_features()
    words = sparse.csr_matrix((share[text], (text, slot)), (len(texts), 1 << SLOT_BITS))
    # A crypto text without a coin may be about anything.
    likely = evidence.candidates.where(evidence.candidates.is_likely)
    kept = ~np.array(labels)
    kept[evidence.batch.text_of[likely.start]] = True
    table = fit(
        (words + matrix_of(slots(features)))[kept], np.array(labels)[kept], np.array(weights)[kept], c=0.5, least=3
    )
    table[slots(features)[-1, 0]] -= int(_MARGIN * UNIT)
    return table


def _shortened(texts: Sequence[str], chance: random.Random) -> list[str]:
    """A few words of each. A whole tweet has so many tags that none of them would learn to suffice."""
    starts = [chance.randrange(max(len(text.split()) - 6, 1)) for text in texts]
    return [" ".join(text.split()[start : start + 8]) for text, start in zip(texts, starts, strict=True)]


def _with_names(texts: Sequence[str], chance: random.Random) -> list[str]:
    """Each with a coin's name or ticker put in: Ronin and Celestia are also other things, though not in our posts."""
    coins = default_coins()
    names = [name for coin in coins for name in (coin.symbol, coin.name, *coin.aliases)]
    # The short tickers of large coins are so common in crypto texts that they need more against them.
    names += [coin.symbol for coin in coins[:200]] * 6
    names = [
        name for name in names if not (_NO_OTHER_MEANING.search(name) or PLAINLY_CRYPTO.search(" ".join(term_of(name))))
    ]
    changed = []
    for words in map(str.split, texts):
        words.insert(chance.randint(0, len(words)), chance.choice(names))
        changed.append(" ".join(words))
    return changed


def _without_coins(texts: Sequence[str], terms: Terms, model: Model) -> list[str]:
    evidence = Evidence(tokenise(texts), terms, model)
    sure = evidence.candidates.where(evidence.candidates.is_sure & (evidence.candidates.coin >= 0))
    with_coins = set(evidence.batch.text_of[sure.start].tolist())
    return [
        text
        for number, text in enumerate(texts)
        if number not in with_coins and not any(word in text.lower() for word in ("crypto", "blockchain", "coinbase"))
    ]
