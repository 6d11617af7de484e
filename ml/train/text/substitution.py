"""Puts English examples into other languages word by word, so that foreign words are seen beside many more labels."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence

from ml.text.tokens import words
from ml.train.text.examples import Example, undisputed

_ENDING = re.compile(r"(?<=...)(ies|ied|ing|ed|es|s|e|y)$")
_UNTRANSLATED = frozenset(("the", "a", "an", "of", "to", "in", "on", "is", "be", "by", "at", "as", "'s"))


def substituted(examples: Sequence[Example], glossary: Sequence[tuple[str, str, str]]) -> list[Example]:
    """Each example in one language, with the words that the glossary lacks left in English."""
    terms: dict[str, dict[str, list[list[str]]]] = defaultdict(lambda: defaultdict(list))
    for english, language, term in glossary:
        terms[language][_ENDING.sub("", english)].append(words(term))
    rng, languages = random.Random(0), sorted(terms)
    made = []
    for tokens, target in examples:
        by_stem, shown = terms[rng.choice(languages)], []
        for token in tokens:
            if token not in _UNTRANSLATED:
                shown += rng.choice(by_stem.get(_ENDING.sub("", token), [[token]]))
        made.append(Example(shown, undisputed(target)))
    return made
