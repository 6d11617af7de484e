"""What the finder's three models look at. Training and serving both come through here."""

from functools import cached_property

import numpy as np

from ml.text.batches import TokenBatch
from ml.text.coins import Spelling
from ml.text.finder.candidates import UNLISTED, Candidates, find_candidates
from ml.text.finder.model import UNIT, Model, combine, logits, slots
from ml.text.finder.shapes import SHAPES, Shape, Tokens
from ml.text.finder.terms import Terms

# In place of a word's hash
_A_COIN, _A_NUMBER = 1, 2
# What stands at a neighbouring position
_CAPITALISED_TERM, _LIKELY_COIN, _SAME_COIN = 1, 2, 3

OWN_FEATURES = 3
"""The last features of a decision name the term itself. A coin added after training gets nothing from them."""


class Evidence:
    """A batch and its candidates."""

    def __init__(self, batch: TokenBatch, terms: Terms, model: Model) -> None:
        self.batch, self.model, self.tokens = batch, model, Tokens(batch)
        self.candidates, self._ambiguous = find_candidates(self.tokens, terms, model)
        self._likely = self.candidates.where(self.candidates.is_likely)

    @cached_property
    def _words(self) -> np.ndarray:
        words = np.where(self.tokens.shape == Shape.NUMBER, _A_NUMBER, self.tokens.word)
        words[self._likely.positions()] = _A_COIN
        return words

    def context_features(self, start: np.ndarray, end: np.ndarray) -> list[np.ndarray]:
        """The words around each stretch, and nothing of the stretch itself."""
        second_before, before = (self._words[self.tokens.near(start, distance)] for distance in (-2, -1))
        after, second_after = (self._words[self.tokens.near(end - 1, distance)] for distance in (1, 2))
        pairs = [combine(second_before, before), combine(before, after), combine(after, second_after)]
        return [np.zeros_like(start), second_before, before, after, second_after, *pairs]

    def topic_words(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The text and the slot of each word that speaks of its text's subject, and each text's scale.

        A coin's ambiguous term does not, or DOGE would vouch for itself. Nor do links and numbers.
        """
        shape = self.tokens.shape[:-1]
        is_cashtag = shape == Shape.CASHTAG
        counted = np.flatnonzero((shape >= Shape.LOWER) & (is_cashtag | ~self._ambiguous))
        phrases = self._likely.where(self._likely.is_sure & (self._likely.end > self._likely.start + 1))
        text = self.batch.text_of[np.append(counted, phrases.start)]
        keys = np.append(self.tokens.word[counted] + is_cashtag[counted], phrases.key)
        # Short texts are not scaled up: one word is no better evidence for being alone.
        return text, slots([keys])[0], np.maximum(self.batch.sizes / 20, 1) ** -0.5

    def topic_features(self) -> list[np.ndarray]:
        """For each text, how many listed coins it surely names, seems to name, and names by cashtag."""
        listed = self._likely.where(self._likely.coin != UNLISTED)
        text = self.batch.text_of[listed.start]
        pairs = text << 32 | listed.coin
        tagged = text[(self.tokens.shape[listed.start] == Shape.CASHTAG) & (listed.proper == 0)]
        sure, likely, tagged = (
            np.minimum(np.bincount(texts, minlength=len(self.batch)), 3)
            for texts in (_distinct(pairs[listed.is_sure]) >> 32, _distinct(pairs) >> 32, tagged)
        )
        # One doubtful name is no evidence, but several are.
        return [self._has_plain_name, sure, likely.clip(min=1), tagged, np.zeros_like(sure)]

    @cached_property
    def topic(self) -> np.ndarray:
        """For each text, the logit that it is about crypto."""
        text, slot, share = self.topic_words()
        words = np.bincount(text, self.model.topic[slot], len(self.batch)) * share / UNIT
        return words + logits(self.model.topic, self.topic_features())

    def is_about_crypto(self) -> np.ndarray:
        return (self.topic > 0) | self._has_plain_name

    @cached_property
    def _has_plain_name(self) -> np.ndarray:
        texts = self.batch.text_of[self._likely.start[self._likely.is_plain]]
        return np.bincount(texts, minlength=len(self.batch)) > 0

    def decision_features(self, chosen: np.ndarray) -> list[np.ndarray]:
        """For the candidates at these indexes."""
        tokens, these = self.tokens, self.candidates.where(chosen)
        start, last, text = these.start, these.end - 1, self.batch.text_of[these.start]
        before, after = tokens.near(start, -1), tokens.near(last, 1)
        shape = tokens.shape[start] + SHAPES * np.where(last > start, tokens.shape[last], 0)
        group = these.spelling + 1
        form = shape * 8 + group
        style = self._style()[text]
        is_unlisted = these.coin == UNLISTED
        fit = logits(self.model.context, self.context_features(start, these.end))
        fit_level, fine_fit_level = _level(fit / 1.5, -4, 3), _level(fit * 2, -12, 8)
        left, far_left = self._neighbour(before, these), self._neighbour(tokens.near(start, -2), these)
        right, far_right = self._neighbour(after, these), self._neighbour(tokens.near(last, 2), these)
        word_before, word_after = self._words[before], self._words[after]
        named_again = self._named_again()[chosen]
        return [
            group,
            form,
            combine(form, these.ordinary),
            combine(tokens.shape[start], (these.ordinary + these.proper > 0) * 2 + is_unlisted),
            combine(form, these.proper * 2 + (these.ordinary > 0)),
            combine(form, tokens.length(start) + 8 * (last - start).clip(max=3)),
            combine(form, style * 4 + (these.ordinary > 0) * 2 + (before == tokens.edge)),
            combine(form, named_again),
            combine(named_again, is_unlisted),
            combine(form, fit_level),
            combine(fine_fit_level, is_unlisted),
            combine(_level(self.topic[text] / 2, -4, 1), is_unlisted),
            combine(shape, (tokens.shape[before] * 2 + tokens.joined[start]) * 2 + is_unlisted),
            combine(shape, (tokens.shape[after] * 2 + tokens.joined[after]) * 2 + is_unlisted),
            combine(form, left),
            combine(form, right),
            combine(left * 4 + right, is_unlisted),
            combine(word_before * (far_left > 0), far_left),
            combine(word_after * (far_right > 0), far_right),
            combine(word_before, is_unlisted),
            combine(word_after, is_unlisted),
            combine(tokens.ending(last) * is_unlisted, shape == Shape.CAPITALS),
            combine(these.key, shape),
            combine(these.key, word_before),
            combine(these.key, word_after),
        ]

    def _style(self) -> np.ndarray:
        """For each text: 0 in sentence case, 1 in title case, 2 in capitals, 3 with no capitals."""
        pairs = self.batch.text_of * SHAPES + self.tokens.shape[:-1]
        counts = np.bincount(pairs, minlength=len(self.batch) * SHAPES).reshape(-1, SHAPES)
        lower, title, capitals = counts[:, Shape.LOWER : Shape.CAPITALS + 1].T
        return np.select([capitals > 2 + 2 * (lower + title), title > lower, title + capitals == 0], [2, 1, 3])

    @cached_property
    def _coin_at(self) -> tuple[np.ndarray, np.ndarray]:
        """For each position, the coin that may stand there and how likely it is."""
        every = self.candidates
        coin, status = np.full(self.tokens.edge + 1, UNLISTED), np.zeros(self.tokens.edge + 1, int)
        capitalised = every.where((every.coin != UNLISTED) & (self.tokens.shape[every.start] != Shape.LOWER))
        for some, value in ((capitalised, _CAPITALISED_TERM), (self._likely, _LIKELY_COIN)):
            for position in (some.start, some.end - 1):
                coin[position], status[position] = some.coin, value
        return coin, status

    def _neighbour(self, position: np.ndarray, of: Candidates) -> np.ndarray:
        coin, status = self._coin_at
        return np.where((coin[position] == of.coin) & (of.coin != UNLISTED), _SAME_COIN, status[position])

    def _named_again(self) -> np.ndarray:
        """For each candidate: 1 if its text has both a ticker and a name of the coin, plus 2 if another is likely."""
        every = self.candidates
        _, coin_in_text = np.unique(self.batch.text_of[every.start] << 32 | every.coin + 1, return_inverse=True)
        is_ticker, is_capitalised = every.spelling == Spelling.TICKER, self.tokens.shape[every.start] != Shape.LOWER
        tickers, names, likely = (
            np.bincount(coin_in_text, counted)[coin_in_text]
            for counted in (is_ticker & is_capitalised, ~is_ticker & is_capitalised, every.is_likely)
        )
        return (np.where(is_ticker, names, tickers) > 0) + 2 * (likely > every.is_likely)


def _distinct(values: np.ndarray) -> np.ndarray:
    """`np.unique` hashes, which is slower on values that are nearly in order."""
    ordered = np.sort(values)
    return ordered[np.diff(ordered, prepend=-1) > 0]


def _level(values: np.ndarray, lowest: int, highest: int) -> np.ndarray:
    return np.floor(values).clip(lowest, highest).astype(np.int64) - lowest
