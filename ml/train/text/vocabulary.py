"""Chooses the network's words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from ml.text.content import STOP_WORDS
from ml.text.encoding import SPECIAL, MultilingualVocabulary, shape
from ml.text.language import fasttext_guesses
from ml.text.lexicon import base_lexicon
from ml.text.segments import LONGEST_WORD, Segmenter
from ml.text.tokens import fold, is_cjk, words

_FEWEST_ENGLISH = 7  # Texts that an English word must occur in
_FEWEST_NEIGHBOURS = 3  # Different characters that a CJK word must be seen after, and before
_LONGEST_TOKEN = 24
_HIRAGANA = re.compile("[ぁ-ゖ]")
_KATAKANA_WORD = re.compile("[ァ-ー]{2,}")
_KOREAN_PARTICLES = "은는이가을를의에로와과도서"


@dataclass
class Words:
    vocabulary: MultilingualVocabulary
    spellings: list[str]  # Each word with its accents, as an encoder knows it
    english: int  # The words before this row occur in English text.
    foreign: set[str]  # Those that mostly occur in other languages


def choose_words(
    english: Sequence[list[str]], foreign: Sequence[list[str]], glossary_terms: Sequence[str], pieces: Sequence[str]
) -> Words:
    """Common English words, every word of the scarce foreign texts and glossary, and the encoder's own `pieces`."""
    english_counts, foreign_counts = _count(english), _count([*foreign, *map(words, glossary_terms)])
    listed = [shape(word) for term in base_lexicon() for word in term.split(" ")]
    common = [word for word, count in english_counts.most_common() if count >= _FEWEST_ENGLISH]
    spellings = {word: word for word in SPECIAL}
    for word in common + listed:
        spellings.setdefault(fold(word), word)
    english_end = len(spellings)

    others = [word for word, _ in foreign_counts.most_common()] + _spaced_pieces(pieces)
    for word in others + _cjk_words(foreign, glossary_terms, pieces):
        spellings.setdefault(fold(word), word)
    # English texts are some thirty times as many, and hold a few foreign ones.
    mostly_foreign = {fold(word) for word, count in foreign_counts.items() if 10 * count > english_counts[word]}
    mostly_foreign.update(list(spellings)[english_end:])
    return Words(MultilingualVocabulary(list(spellings)), list(spellings.values()), english_end, mostly_foreign)


def _count(texts: Iterable[list[str]]) -> Counter[str]:
    """In how many texts each word occurs, CJK left out."""
    counts: Counter[str] = Counter()
    for token, count in Counter(token for text in texts for token in dict.fromkeys(text)).items():
        if not is_cjk(token) and len(token) <= _LONGEST_TOKEN:
            counts[shape(token)] += count
    return counts


def _spaced_pieces(pieces: Sequence[str]) -> list[str]:
    """Words and stems of Spanish, Portuguese, Turkish and Russian."""
    starts = [piece[1:] for piece in pieces if piece[0] == "▁" and len(piece) > 5 and piece[1:].isalpha()]
    found = []
    for word in filter(str.islower, starts):
        guesses = fasttext_guesses([word])
        if sum(guesses.get(language, 0) for language in ("es", "pt", "tr", "ru")) > 0.7:
            found.append(word)
    return found


def _cjk_words(texts: Sequence[list[str]], glossary_terms: Sequence[str], pieces: Sequence[str]) -> list[str]:
    """Commonest first, by how often a first cut of the texts uses each."""
    runs = ["".join(run) for text in texts for in_cjk, run in groupby(text, is_cjk) if in_cjk]
    given = ["".join(words(term)) for term in glossary_terms] + [piece.lstrip("▁") for piece in pieces]
    given = [word for word in given if 0 < len(word) <= LONGEST_WORD and all(map(is_cjk, word))]
    characters = [character for character, _ in Counter("".join(runs)).most_common()]
    candidates = list(dict.fromkeys(given + _free_standing(runs) + characters))
    segmenter = Segmenter(candidates)
    used = Counter(word for run in runs for word in segmenter.split(run))
    kept = {*given, *characters, *(word for word, count in used.items() if count > 1)}
    return sorted((word for word in candidates if word in kept), key=lambda word: -used[word])


def _free_standing(runs: Sequence[str]) -> list[str]:
    """Strings of characters that occur in many surroundings, as words do and parts of words don't."""
    before, after = defaultdict(set), defaultdict(set)
    for number, run in enumerate(runs):
        edge = str(number)  # Each end of a run counts as a new neighbour.
        for start in range(len(run) - 1):
            for end in range(start + 2, min(start + 4, len(run)) + 1):
                before[run[start:end]].add(run[start - 1] if start else edge)
                after[run[start:end]].add(run[end] if end < len(run) else edge)
    free = [word for word in before if min(len(before[word]), len(after[word])) >= _FEWEST_NEIGHBOURS]
    loan_words = [word for run in runs for word in _KATAKANA_WORD.findall(run) if len(word) <= LONGEST_WORD]
    return [word for word in free if not _has_particle(word)] + loan_words


def _has_particle(word: str) -> bool:
    if _HIRAGANA.search(word):
        return not all(map(_HIRAGANA.match, word))
    return word[0] in STOP_WORDS or word[-1] in STOP_WORDS or (len(word) > 2 and word[-1] in _KOREAN_PARTICLES)
