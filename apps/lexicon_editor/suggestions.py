"""Frequent terms that the lexicon lacks, each with the valence that the tone of its documents suggests."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from apps.core.hashing import keyed_number
from apps.lexicon import versions
from apps.lexicon.models import Dismissal
from apps.lexicon_editor import corpus
from apps.markets.coins import coin_specs
from apps.sentiment.storage import selections
from ml.text.caches import WordCache
from ml.text.coins import search_terms
from ml.text.content import is_content
from ml.text.lexicon import base_lexicon
from ml.text.phrases import Phrases
from ml.text.tokens import MARKS, STOPS, join, tokens, words, written
from ml.text.whole_words import word_sizes

SHOWN = 40
MOST_DOCUMENTS = 12_000
FEWEST_DOCUMENTS = 5
"""So that no suggestion can be traced to one text."""
_CHARACTERS_A_TEXT, _CHARACTERS = 600, 1_200_000
_PRIOR_DOCUMENTS = 5
_VALENCE_A_SCORE = 4
_WEAKEST, _LEAST_CERTAIN = 0.6, 2.5


class Suggestion(NamedTuple):
    term: str
    valence: float
    documents: int
    example: corpus.LexiconExcerpt


class Suggestions(NamedTuple):
    found: list[Suggestion]
    documents_read: int


def suggest(state: versions.State, *, kind: str | None = None) -> Suggestions:
    """From the newest documents whose text may be shown. The surest come first."""
    documents = list(_newest(kind))
    holders = _unknown_terms(documents, state)
    scores = np.array([document.score for document in documents])
    usual, spread = (scores.mean(), scores.std()) if holders else (0, 0)
    ranked = []
    for term, places in holders.items():
        total = scores[places].sum()
        lean = (total - usual * len(places)) / (len(places) + _PRIOR_DOCUMENTS)
        certainty = abs(lean) * len(places) ** 0.5 / max(spread, 0.01)
        valence = _VALENCE_A_SCORE * lean
        # Texts that are merely less cheerful than usual do not make a term negative.
        if certainty >= _LEAST_CERTAIN and abs(valence) >= _WEAKEST and total * lean > 0:
            ranked.append((abs(lean) * certainty, term, round(float(np.clip(valence, -4, 4)), 1)))

    dismissed = set(Dismissal.objects.values_list("key", flat=True))
    found: list[Suggestion] = []
    for _, term, valence in sorted(ranked, reverse=True):
        places, finder = holders[term], corpus.Finder([term])
        if len(found) == SHOWN:
            break
        if keyed_number(term) in dismissed or any(_same_story(places, holders[other.term]) for other in found):
            continue
        typical = max(places, key=lambda place: scores[place] * valence)
        found.append(Suggestion(term, valence, len(places), finder.excerpt(documents[typical].text)))
    return Suggestions(found, len(documents))


def dismiss(term: str) -> None:
    Dismissal.objects.get_or_create(key=keyed_number(term))


def _newest(kind: str | None) -> Iterator[corpus.Text]:
    left = _CHARACTERS
    for document in corpus.read(selections.newest_counted(kind, MOST_DOCUMENTS), shared_only=True):
        yield document._replace(text=document.text[:_CHARACTERS_A_TEXT])
        left -= min(len(document.text), _CHARACTERS_A_TEXT)
        if left < 0:
            return


def _unknown_terms(documents: list[corpus.Text], state: versions.State) -> dict[str, list[int]]:
    """Words and pairs of words that are no part of a known term or coin's name, with the documents that hold each."""
    coins = {term for coin in coin_specs().values() for term in search_terms(coin)}
    overridden = [" ".join(words(key.term)) for key in state]
    known = Phrases(dict.fromkeys([*base_lexicon(), *coins, *overridden], True))
    holders: defaultdict[str, list[int]] = defaultdict(list)
    content = WordCache(lambda word: word not in MARKS and is_content(word))
    capitals: defaultdict[str, int] = defaultdict(int)
    for place, document in enumerate(documents):
        read = tokens(document.text)
        _count_capitals(read, written(document.text), capitals)
        for start, end, _ in known.find(read.copy()):
            read[start:end] = ["."] * (end - start)
        free = [word if content[word] else "" for word, _ in word_sizes(read)]
        for term in {*filter(None, free), *(join([one, two]) for one, two in pairwise(free) if one and two)}:
            holders[term].append(place)
    return {
        term: places
        for term, places in holders.items()
        if len(places) >= FEWEST_DOCUMENTS and all(capitals[word] <= 0 for word in term.split(" "))
    }


def _count_capitals(read: list[str], forms: list[str], capitals: defaultdict[str, int]) -> None:
    """Names keep bad company without being bad words. They show as capitals inside a sentence in lower case."""
    if sum(map(str.islower, forms)) * 2 > len(forms):
        for before, token, form in zip(read, read[1:], forms[1:], strict=False):
            if before not in STOPS:
                capitals[token] += -1 if form == token else 1


def _same_story(one: list[int], other: list[int]) -> bool:
    return len(set(one).intersection(other)) * 2 > max(len(one), len(other))
