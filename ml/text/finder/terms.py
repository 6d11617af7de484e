"""Every place where a batch holds a term of a coin, found on arrays."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ml.text.batches import ranges, starts_of
from ml.text.coins import CoinSpec, Spelling, spellings, term_of
from ml.text.finder.model import COMMONEST, Means, Model, combine
from ml.text.finder.shapes import Shape, Tokens, hashes_of
from ml.text.tokens import is_cjk

NOT_THE_COIN = -1  # In place of a `Spelling`
# Names that are about crypto wherever they stand. Their tokens are joined by spaces.
PLAINLY_CRYPTO = re.compile(r"\w(coin|коин|койн)|コ イ ン|코 인|[币幣]|ethereum|эфириум|以 太 坊|サ リ ア ム|더 리 움")
_FILTER_MASK = (1 << 18) - 1


class Matches(NamedTuple):
    """They may overlap. `term` is an index into the arrays of `Terms`."""

    start: np.ndarray
    end: np.ndarray
    term: np.ndarray


class Terms:
    """Arrays with an item for each term. A term's key is its words' hashes, combined one after another."""

    def __init__(self, coins: Sequence[CoinSpec], model: Model) -> None:
        claims = _claims(coins)
        self.coin, self.spelling = np.array(list(claims.values()), np.int64).reshape(-1, 2).T
        self.size = np.fromiter(map(len, claims), np.int64)
        self.letters = np.array([sum(map(len, term)) for term in claims], np.int64)
        self.is_cjk = np.array([any(map(is_cjk, term)) for term in claims], bool)
        self.is_plain = np.array([bool(PLAINLY_CRYPTO.search(" ".join(term))) for term in claims], bool)
        words, firsts = hashes_of(word for term in claims for word in term), starts_of(self.size)[:-1]

        self.key, prefixes = words[firsts], [np.zeros(1, np.int64)]
        for place in range(1, self.size.max(initial=0)):
            longer = self.size > place
            prefixes.append(self.key[longer])
            self.key[longer] = combine(self.key[longer], words[firsts[longer] + place])
        self._keys = np.unique(np.concatenate([self.key, *prefixes]))
        self._goes_on = np.isin(self._keys, np.concatenate(prefixes))
        self._term = np.full(len(self._keys), -1)
        self._term[np.searchsorted(self._keys, self.key)] = np.arange(len(claims))
        # Most words start no term, and this table turns them away faster than a search would.
        self._may_start = np.zeros(_FILTER_MASK + 1, bool)
        self._may_start[words[firsts] & _FILTER_MASK] = True

        # A phrase is as ordinary as its rarest word.
        each = model.usage_of(words)
        _, self.proper, means = model.usage_of(self.key)
        self.ordinary = np.minimum.reduceat(each.ordinary, firsts) * ~self.is_cjk
        self.is_usual = means >= Means.USUALLY
        self.is_sure = (means == Means.ALWAYS) | (self._is_unmistakable() & (means != Means.OFTEN_NOT))
        # An article makes "the graph" no more of a name.
        self.is_sure &= np.array([term[0] != "the" for term in claims], bool)
        cashtag_means = model.usage_of(cashtag_keys(self.key)).coin
        self.trusts_cashtag = cashtag_means != Means.OFTEN_NOT  # Not so $SPX
        self.cashtag_is_plain = cashtag_means == Means.ALWAYS
        # SONIC is one coin's symbol and Sonic another's name. But BITCOIN is not the meme coin with that symbol.
        numbers = {term_of(coin.symbol): number for number, coin in enumerate(coins)}
        owner = np.array([numbers.get(term, coin) for term, (coin, _) in claims.items()], np.int64)
        self.coin_in_capitals = np.where(self.is_usual, self.coin, owner)
        self.coin_as_cashtag = np.where(means == Means.ALWAYS, self.coin, owner)
        is_short = (self.letters <= 2) & ~self.is_cjk
        self.needs_capitals = (self.size == 1) & (is_short | (self.ordinary == COMMONEST)) & ~self.is_usual

    def _is_unmistakable(self) -> np.ndarray:
        word = (self.ordinary == 0) & (self.proper == 0) & (self.letters >= 4) & (self.spelling != Spelling.SHORTENED)
        phrase = (self.ordinary <= 2) & (self.spelling != Spelling.SHORTENED)
        return np.where(self.is_cjk, self.letters >= 4, np.where(self.size > 1, phrase, word))

    def find(self, tokens: Tokens) -> Matches:
        start = np.flatnonzero(self._may_start[tokens.word[:-1] & _FILTER_MASK])
        key, size, found = tokens.word[start], 1, [(start[:0], start[:0], start[:0])]
        while len(start):
            at = np.searchsorted(self._keys, key) % len(self._keys)
            known = self._keys[at] == key
            whole = known & (self._term[at] >= 0)
            found.append((start[whole], start[whole] + size, self._term[at[whole]]))
            going = known & self._goes_on[at]
            start, key = start[going], key[going]
            following = tokens.near(start, size)
            # "#bitcoin #cash" is two tags, and not one name.
            shape = tokens.shape[following]
            going = (shape != Shape.HASHTAG) & (shape != Shape.CASHTAG)
            start, key, size = start[going], combine(key, tokens.word[following])[going], size + 1
        return Matches(*map(np.concatenate, zip(*found, strict=True)))

    def denied(self, matches: Matches, positions: int) -> np.ndarray:
        """Whether each match is, or starts within, a phrase that is not its coin."""
        coin, denial = self.coin[matches.term], self.spelling[matches.term] == NOT_THE_COIN
        sizes = (matches.end - matches.start)[denial]
        not_here = np.full(positions, -1)
        not_here[ranges(matches.start[denial], sizes)] = np.repeat(coin[denial], sizes)
        return denial | (not_here[matches.start] == coin)


def cashtag_keys(keys: np.ndarray) -> np.ndarray:
    return combine(keys, 0)


def _claims(coins: Sequence[CoinSpec]) -> dict[tuple[str, ...], tuple[int, int]]:
    """Each term's coin and spelling. Of two coins that claim a term the first keeps it, unless it is only derived."""
    claims = [
        (spelling >= Spelling.TICKER, -number, spelling, term)
        for number, coin in enumerate(coins)
        for term, spelling in spellings(coin)
    ]
    denials = {
        term: (number, NOT_THE_COIN)
        for number, coin in enumerate(coins)
        for term in map(term_of, coin.not_phrases)
        if term
    }
    return denials | {term: (-number, spelling) for _, number, spelling, term in sorted(claims)}
