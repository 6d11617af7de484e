"""Who wrote some sampled documents, which words they used and which coins they named.

Words are held as numbers, and only in memory. To spell one, a document that has it is read again.
"""

import threading
from collections.abc import Hashable
from itertools import chain
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from apps.core.clock import HOUR
from apps.documents import reading
from apps.insights import key_words
from apps.insights.periods import Period
from apps.insights.sampling import Sample
from apps.markets.coins import MARKET_ID
from apps.sentiment.storage import batches, revisions, selections, sums
from ml.text.batches import tokenise
from ml.text.caches import WordCache
from ml.text.content import is_content
from ml.text.tokens import has_cjk, without_marks
from ml.text.whole_words import whole_words

NO_COIN = MARKET_ID
"""Named by documents that name no coin, so that all the talk is in the tally."""
CODE_BITS = 40
_MARK = 0
"""The code of all punctuation."""
_CACHED_BYTES = 20_000_000


class Posts(NamedTuple):
    """Documents, oldest first. `words` and `coins` hold each one's distinct items, one document after another."""

    ids: NDArray
    times: NDArray
    scores: NDArray
    authors: NDArray
    """A document without an author is an author of its own."""
    word_counts: NDArray
    coin_counts: NDArray
    words: NDArray
    coins: NDArray

    def during(self, start: int, end: int) -> "Posts":
        low, high = np.searchsorted(self.times, [start, end])
        words, coins = (slice(counts[:low].sum(), counts[:high].sum()) for counts in self[4:6])
        parts = [*(column[low:high] for column in self[:6]), self.words[words], self.coins[coins]]
        return Posts(*map(np.copy, parts))


def _code(word: str) -> int:
    """Odd for a word that can be about something."""
    if not without_marks([word]):
        return _MARK
    return xxh3_64_intdigest(word.encode(errors="replace")) >> (65 - CODE_BITS) << 1 | is_content(word)


_codes = WordCache(_code)


def is_content_code(code: int) -> bool:
    return code % 2 == 1


def read(sample: Sample, batch: int) -> Posts:
    """Text that is erased or withheld gives no words."""
    found = sample.mentions(batch)
    ids = found["document_id"].tolist()
    authors, texts = {}, {}
    for pk, author, title, text in reading.fields(ids, "author", *key_words.SHOWN_TEXT):
        authors[pk], texts[pk] = author or -pk, key_words.opening(title, text)
    coins: dict[int, list[int]] = {}
    for pk, coin, *_ in selections.scores(ids, batch):
        if coin != MARKET_ID:
            coins.setdefault(pk, []).append(coin)
    named = [coins.get(pk, [NO_COIN]) for pk in ids]
    word_counts, words = _words([texts[pk] for pk in ids])
    return Posts(
        found["document_id"],
        found["published_at"],
        found["score"],
        np.array([authors[pk] for pk in ids], np.int64),
        word_counts,
        np.fromiter(map(len, named), np.int64),
        words,
        np.fromiter(chain.from_iterable(named), np.int64),
    )


def _words(texts: list[str]) -> tuple[NDArray, NDArray]:
    """Each text's number of distinct words, and their codes."""
    # Tokens are words, except in Chinese, Japanese and Korean.
    by_character = {at: text for at, text in enumerate(texts) if has_cjk(text)}
    batch = tokenise(["" if at in by_character else text for at, text in enumerate(texts)])
    codes = batch.map_words(_codes.__getitem__, np.int64)
    joined = [at << CODE_BITS | _codes[word] for at, text in by_character.items() for word in whole_words(text)]
    pairs = np.sort(np.r_[(batch.text_of << CODE_BITS | codes)[codes != _MARK], np.array(joined, np.int64)])
    text, words = np.divmod(pairs[np.diff(pairs, prepend=-1) != 0], 1 << CODE_BITS)
    return np.bincount(text, minlength=len(texts)), words


_hours: LRUCache[Hashable, Posts] = LRUCache(_CACHED_BYTES, lambda posts: 2_000 + sum(part.nbytes for part in posts))
_lock = threading.Lock()


def read_changed_hours(sample: Sample, batch: int, state: Hashable) -> Posts:
    """Like `read`, but an hour is read again only once its bucket or `state` has changed, or anything is erased."""
    held = revisions.read(sample.coin_id, range(*sample.period, HOUR), batch, sums.WIDTH)
    shared = (sample.coin_id, sample.kinds, sample.stride, sample.edges, reading.erasure_mark(), state)
    stamps = batches.times_and_editions(held.batch)[0].tolist()
    keys = {hour: (hour, stamp, shared) for hour, stamp in zip(held.start.tolist(), stamps, strict=True)}
    with _lock:
        hours = {hour: _hours[key] for hour, key in keys.items() if key in _hours}
    if missing := [hour for hour in keys if hour not in hours]:
        fresh = read(sample._replace(period=Period(missing[0], missing[-1] + HOUR)), batch)
        hours |= {hour: fresh.during(hour, hour + HOUR) for hour in missing}
        with _lock:
            _hours.update({keys[hour]: hours[hour] for hour in missing})
    nothing = [np.zeros(0, np.int64)] * len(Posts._fields)
    return Posts(*map(np.concatenate, zip(nothing, *(hours[hour] for hour in keys), strict=True)))


def spell(posts: Posts, codes: NDArray) -> dict[int, str]:
    """The words with these codes, from a document that has each and may still be shown."""
    places = np.flatnonzero(np.isin(posts.words, codes))
    first = places[np.unique(posts.words[places], return_index=True)[1]]
    holders = posts.ids[np.searchsorted(posts.word_counts.cumsum(), first, "right")]
    texts = [key_words.opening(*parts) for _, *parts in reading.fields(holders, *key_words.SHOWN_TEXT)]
    return {_codes[word]: word for text in texts for word in whole_words(text)}
