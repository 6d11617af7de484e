"""The stretches of a batch that might name a coin."""

from dataclasses import dataclass

import numpy as np

from ml.text.batches import ranges
from ml.text.coins import Spelling
from ml.text.finder.model import Model
from ml.text.finder.shapes import Shape, Tokens, hashes_of
from ml.text.finder.terms import Matches, Terms

UNLISTED = -1  # In place of a coin, and of a `Spelling`
_DOLLARS = hashes_of(("usdt", "usdc"))


@dataclass(frozen=True)
class Candidates:
    """Ordered by start, and then longest first. They may overlap."""

    start: np.ndarray
    end: np.ndarray
    coin: np.ndarray
    key: np.ndarray
    spelling: np.ndarray
    ordinary: np.ndarray
    proper: np.ndarray
    is_plain: np.ndarray  # It is about crypto wherever it stands, as Dogecoin is and DOGE is not.
    is_sure: np.ndarray  # Its term can mean nothing else.
    is_tagged: np.ndarray  # It is a cashtag that needs no second look.
    is_likely: np.ndarray  # It may vouch for its neighbours.

    def __len__(self) -> int:
        return len(self.start)

    def where(self, chosen: np.ndarray) -> "Candidates":
        chosen = np.flatnonzero(chosen) if chosen.dtype == bool else chosen  # Indexes are quicker than a mask.
        return Candidates(*(column[chosen] for column in vars(self).values()))

    def positions(self) -> np.ndarray:
        return ranges(self.start, self.end - self.start)


def find_candidates(tokens: Tokens, terms: Terms, model: Model) -> tuple[Candidates, np.ndarray]:
    """Also, for each position, whether it holds a coin's term that may mean something else."""
    matches = terms.find(tokens)
    denied = terms.denied(matches, tokens.edge)
    listed = _listed(tokens, terms, Matches(*(column[~denied] for column in matches)))

    sizes, doubted = matches.end - matches.start, denied | ~terms.is_sure[matches.term]
    matched, ambiguous = np.zeros((2, tokens.edge), bool)
    matched[ranges(matches.start, sizes)] = True
    ambiguous[ranges(matches.start[doubted], sizes[doubted])] = True

    unlisted = _unlisted(tokens, model, matched)
    both = Candidates(*map(np.concatenate, zip(vars(listed).values(), vars(unlisted).values(), strict=True)))
    order = np.lexsort((-both.end, both.start))
    both = both.where(order[~_is_inside_a_word(tokens, both.start[order])])
    return both.where(~overlapped(both.start, both.end * both.is_sure)), ambiguous


def overlapped(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Whether each of some ordered stretches starts before an earlier one has ended."""
    return start < np.append(0, np.maximum.accumulate(end))[:-1]


def _listed(tokens: Tokens, terms: Terms, matches: Matches) -> Candidates:
    start, end, term = matches
    shape, before = tokens.shape[start], tokens.near(start, -1)
    is_tag = (shape == Shape.CASHTAG) | (shape == Shape.HASHTAG)
    is_name = (shape == Shape.TITLE) & (terms.spelling[term] != Spelling.TICKER)
    kept = ~terms.needs_capitals[term] | is_tag | is_name | (shape == Shape.CAPITALS)
    kept &= (shape != Shape.OTHER) & ((shape != Shape.NUMBER) | (end > start + 1))

    # XRP/USDT is a price of XRP.
    after_ticker = tokens.joined[start] & (tokens.shape[before] >= Shape.LOWER) & (tokens.length(before) > 0)
    kept &= ~(after_ticker & _is_dollar(terms.key[term]) & ~_is_dollar(tokens.word[before]))
    # A short name in Korean or Japanese neither starts inside a word, nor has a space in it.
    inside_a_word = tokens.joined[start] & (tokens.shape[before] == shape) & (shape != Shape.HAN)
    ends_a_match = np.zeros(tokens.edge + 1, bool)
    ends_a_match[end] = True
    inside_a_word &= ~ends_a_match[start]  # The dots of a list, 도지·페페, are no tokens.
    kept &= ~(terms.is_cjk[term] & (end == start + 2) & (inside_a_word | ~tokens.joined[end - 1]))

    start, end, term, shape = start[kept], end[kept], term[kept], shape[kept]
    is_sure, is_cashtag = terms.is_sure[term], shape == Shape.CASHTAG
    return Candidates(
        start=start,
        end=end,
        coin=np.select(
            [is_cashtag, shape == Shape.CAPITALS],
            [terms.coin_as_cashtag[term], terms.coin_in_capitals[term]],
            terms.coin[term],
        ),
        key=terms.key[term],
        spelling=terms.spelling[term],
        ordinary=terms.ordinary[term],
        proper=terms.proper[term],
        is_plain=(terms.is_plain[term] & is_sure) | (terms.cashtag_is_plain[term] & is_cashtag),
        is_sure=is_sure,
        is_tagged=is_cashtag & (end == start + 1) & terms.trusts_cashtag[term],
        is_likely=is_sure | terms.is_usual[term] | is_cashtag,
    )


def _is_inside_a_word(tokens: Tokens, start: np.ndarray) -> np.ndarray:
    """The $ of u$s and A$AP starts no cashtag."""
    is_joined_tag = (tokens.shape[start] == Shape.CASHTAG) & tokens.joined[start]
    letters_before = tokens.length(start - 1) * (tokens.shape[start - 1] != Shape.CASHTAG)
    return is_joined_tag & (letters_before > 0) & (letters_before <= 2)


def _is_dollar(key: np.ndarray) -> np.ndarray:
    return (key == _DOLLARS[0]) | (key == _DOLLARS[1])


def _unlisted(tokens: Tokens, model: Model, matched: np.ndarray) -> Candidates:
    """Cashtags, and capitalised words that are not everyday ones."""
    shape = tokens.shape[:-1]
    start = np.flatnonzero((shape >= Shape.TITLE) & (shape <= Shape.CASHTAG) & ~matched)
    usage, ids = model.usage_of(tokens.word_by_id), tokens.batch.ids[start]
    ordinary, proper = usage.ordinary[ids], usage.proper[ids]
    is_cashtag = shape[start] == Shape.CASHTAG
    is_rare = (ordinary <= (shape[start] == Shape.CAPITALS)) & (proper < 3) & (tokens.length(start) >= 3)
    kept = np.where(is_cashtag, tokens.length(start) >= 2, is_rare)
    start, is_cashtag, unlisted = start[kept], is_cashtag[kept], np.full(kept.sum(), UNLISTED)
    return Candidates(
        start=start,
        end=start + 1,
        coin=unlisted,
        key=tokens.word[start],
        spelling=unlisted,
        ordinary=ordinary[kept],
        proper=proper[kept],
        is_plain=np.zeros_like(is_cashtag),
        is_sure=is_cashtag,
        is_tagged=is_cashtag,
        is_likely=is_cashtag,
    )
