"""What a headline is compared by: its words, and the names and numbers that stay the same in any language."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

from ml.text.content import is_content
from ml.text.tokens import fold, is_cjk, tokens_and_written

MOST_CHARACTERS = 300
_STEM = 5
"""Letters. Cutting there joins a word's forms in any of the alphabets, with no rules for each language."""
_NUMBER = re.compile(r"\d[\d.,]*")
_YEAR = re.compile(r"20[123]\d")
_ORDINARY_WORDS = 6_000

Vector = dict[str, float]


class Terms(NamedTuple):
    """Vectors have length 1, and weigh a term by its rarity."""

    words: Vector
    names: Vector
    """Names in Latin letters, coins and numbers."""
    numbers: frozenset[str]
    coins: frozenset[str]


def terms_of(headline: str, coins: Iterable[str]) -> Terms:
    words, names, numbers = split(headline)
    symbols = frozenset(f"${coin}" for coin in coins)
    return Terms(_vector(words | symbols), _vector(names | numbers | symbols), frozenset(numbers), symbols)


def split(headline: str) -> tuple[set[str], set[str], set[str]]:
    """All its terms; the names among them; the numbers among them."""
    tokens, written = tokens_and_written(headline[:MOST_CHARACTERS])
    words = {first + second for first, second in pairwise(tokens) if is_cjk(first) and is_cjk(second)}
    names, numbers = set(), set(_numbers(tokens))
    for token, form in zip(tokens, written, strict=True):
        if is_content(token) and not is_cjk(token):
            words.add(stem := fold(token)[:_STEM])
            if token.isascii() and not form.islower() and token not in _ordinary():
                names.add(stem)
    return words | numbers, names, numbers


def _numbers(tokens: Iterable[str]) -> Iterator[str]:
    """Two significant digits and no scale, as $1.23B, 1,200 million and 12亿 are one amount."""
    for token in tokens:
        number = None if _YEAR.fullmatch(token) else _NUMBER.match(token)
        if number and (digits := re.sub(r"\D", "", number[0]).lstrip("0")):
            yield f"#{digits[:2]:0<2}"


def _vector(terms: Iterable[str]) -> Vector:
    frequencies = _frequencies()
    total, counts = frequencies["headlines"], frequencies["terms"]
    weights = {term: math.log(total / (counts.get(term, 0) + frequencies["fewest"])) for term in sorted(terms)}
    length = math.hypot(*weights.values())
    return {term: weight / length for term, weight in weights.items()}


@cache
def _frequencies() -> dict:
    return json.loads((files("ml.stories") / "frequencies.json").read_bytes())


@cache
def _ordinary() -> frozenset[str]:
    return frozenset((files("ml.text") / "data/ordinary-words.txt").read_text().split()[:_ORDINARY_WORDS])
