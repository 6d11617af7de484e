"""Finding reposts and near copies.

A text's signature is its set of words, less links, handles and numbers, as 256 bits, plus a guard that holds the
directions it speaks of. Two texts are copies if most of their words are shared and their guards are equal.
"""

import re
from functools import cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from ml.text.batches import TokenBatch
from ml.text.caches import WordCache
from ml.text.lexicon import NEGATIONS, base_lexicon
from ml.text.tokens import is_cjk

SIGNATURE = np.dtype([("bits", "<u8", 4), ("guard", "<u4")])
SHARED = 0.7
"""The least share of two texts' words that both must hold."""
SHARED_IF_MANY, MANY = 0.6, 10
"""A smaller share will do for this many shared words, which separate stories rarely reach."""

DIRECTIONS = 0xFFFF
"""The bits of a guard that hold directions. The caller may put what else sets texts apart in the rest."""

_MOST_WORDS = 64
_BANDS, _BAND_SIZE = 16, 3
BANDS, KEY_BITS = _BANDS + 1, 28
_MIX = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio: the top bits of a product with it are well mixed
# One shuffle of the 256 bits for each hash. RandomState, because its sequence is the same in every NumPy release.
_RANKS = np.random.RandomState(0).rand(256, _BANDS * _BAND_SIZE).argsort(axis=0).astype(np.uint8)
_IGNORED = {"<url>", "<user>", "rt", "via"}
# Words that give a direction and nothing else. The lexicon leaves them out, since their sense depends on what moves.
_UPWARD = """up above over high higher highs rise rises rising rose risen climb climbs increase increases increased
    buy buys buying bought long longs inflow inflows more"""
_DOWNWARD = """down below under low lower lows fall falls falling fell fallen drop drops decrease decreases decreased
    sell sells selling sold short shorts outflow outflows less"""
# The same in the other languages, as the beginnings of words.
_FOREIGN_UPWARD = """sube subi sobe alza alta$ compra encima acima entrada рост раст вырос подорож подня выше
    купи приток yüksel artt artış giriş üzeri 涨 漲 突破 流入 买 増 增 上昇 高騰 急騰 購入 상승 급등 돌파 유입 매수"""
_FOREIGN_DOWNWARD = """cae$ caen cayó caída cai$ caiu queda$ baja baixa vend[eií] debajo abaixo salida saída
    паде пада упал сниз подешев ниже прода отток düş geriled çıkış altın[ad]
    跌 流出 卖 減 减 下落 急落 暴落 売却 하락 급락 붕괴 유출 매도"""
_FOREIGN_NEGATIONS = frozenset(("não", "не", "değil", "ない"))
_PLAIN = dict.fromkeys(_UPWARD.split(), 1) | dict.fromkeys(_DOWNWARD.split(), -1)
_STARTS_UPWARD, _STARTS_DOWNWARD = (
    re.compile("|".join(stems.split())) for stems in (_FOREIGN_UPWARD, _FOREIGN_DOWNWARD)
)
_UP, _DOWN, _NOT = 1, 2, 3


def _code(word: str) -> int:
    """The word's hash, with its direction in the low two bits; 0 for a word that does not count."""
    direction = _direction(word)
    is_wording = word not in _IGNORED and not word[0].isdigit() and (word[0].isalpha() or not word.isascii())
    if not direction and not is_wording:
        return 0
    return (crc32(word.encode(errors="replace")) | 1 << 32) << 2 | direction


def _direction(word: str) -> int:
    if word in NEGATIONS or word in _FOREIGN_NEGATIONS:
        return _NOT
    if valence := _PLAIN.get(word) or _strong_words().get(word, 0):
        return _UP if valence > 0 else _DOWN
    return _UP if _STARTS_UPWARD.match(word) else _DOWN if _STARTS_DOWNWARD.match(word) else 0


@cache
def _strong_words() -> dict[str, float]:
    """Emoji are left out: a rocket added to a repost does not make it news."""
    return {word: valence for word, valence in base_lexicon().items() if abs(valence) >= 1 and word.isalpha()}


_codes, _is_cjk = WordCache(_code), WordCache(is_cjk)


def _word_codes(batch: TokenBatch) -> NDArray:
    """In CJK text a character is too common to tell texts apart, so each stands for itself and the next."""
    codes = batch.map_words(_codes.__getitem__, np.int64)
    in_cjk = batch.map_words(_is_cjk.__getitem__, bool)
    firsts = np.flatnonzero(in_cjk[:-1] & in_cjk[1:] & (batch.text_of[:-1] == batch.text_of[1:]))
    pairs = zip(batch.ids[firsts].tolist(), batch.ids[firsts + 1].tolist(), strict=True)
    codes[firsts] = [_codes[batch.words[first] + batch.words[second]] for first, second in pairs]
    return codes


def signatures(texts: TokenBatch) -> NDArray:
    """A signature for each text."""
    codes = _word_codes(texts)
    owner, codes = texts.text_of[codes > 0], codes[codes > 0]
    result = np.zeros(len(texts), SIGNATURE)
    result["guard"] = _guards(owner, codes & 3, len(texts))

    # A long text would set every bit, so it keeps the words with the lowest hashes, as its copies will.
    keep = np.ones(len(codes), bool)
    edges = np.searchsorted(owner, np.arange(len(texts) + 1))
    for text in np.flatnonzero(np.diff(edges) > _MOST_WORDS):
        own = slice(edges[text], edges[text + 1])
        keep[own] = codes[own] <= np.unique(codes[own])[:_MOST_WORDS][-1]
    bits = np.zeros((len(texts), 256), bool)
    bits[owner[keep], codes[keep] >> 2 & 255] = True
    result["bits"] = np.packbits(bits, axis=1).view("<u8")
    return result


def _guards(owner: NDArray, turns: NDArray, count: int) -> NDArray:
    """A hash of each text's directions in order, with repeats dropped: "rises, soars, not falls" is up, not, down."""
    owner, turns = owner[turns > 0], turns[turns > 0]
    changed = np.r_[True, (owner[1:] != owner[:-1]) | (turns[1:] != turns[:-1])][: len(owner)]
    owner, turns = owner[changed], turns[changed]
    place = np.arange(len(owner)) - np.searchsorted(owner, owner)
    return np.bincount(owner, np.where(place < 8, turns << 2 * np.minimum(place, 7), 0), count).astype(np.uint32)


def band_keys(bits: NDArray, guard: NDArray) -> NDArray:
    """For each text, a key of KEY_BITS in each of BANDS bands. Texts that share one may be copies.

    The last band holds the whole signature, so that a plain repost is found however crowded the others are.
    """
    bits = np.ascontiguousarray(bits)
    keys = np.empty((len(bits), BANDS), np.uint32)
    hashes = _min_hashes(bits).reshape(len(bits), _BANDS, _BAND_SIZE)
    directions = ((guard & DIRECTIONS).astype(np.uint64) * _MIX >> np.uint64(64 - KEY_BITS)).astype(np.uint32)
    for band in range(_BANDS):
        first, second, third = hashes[:, band].astype(np.uint32).T
        keys[:, band] = (first | second << 8 | third << 16) ^ directions
    whole = guard.astype(np.uint64)
    for word in bits.T:
        whole = (whole ^ whole >> np.uint64(32) ^ word) * _MIX
    keys[:, _BANDS] = whole >> np.uint64(64 - KEY_BITS)
    return keys


def are_near(bits: NDArray, guard: NDArray, one: NDArray, other: NDArray) -> NDArray:
    """Whether the texts at each pair of positions share most of their words, and speak of the same directions."""
    near = (guard[one] & DIRECTIONS) == (guard[other] & DIRECTIONS)
    first, second = bits[one[near]], bits[other[near]]
    both, either = (np.bitwise_count(words).sum(axis=1) for words in (first & second, first | second))
    near[near] = (both > 0) & (both >= np.where(both >= MANY, SHARED_IF_MANY, SHARED) * either)
    return near


def near_pairs(bits: NDArray, guard: NDArray, group: NDArray) -> tuple[NDArray, NDArray]:
    """Positions of earlier and later texts that are near copies. Rows are in time order, and `group` counts from 0.

    In each band a text is compared with the one before it that has its group and key, so never with a later one.
    """
    bits, guard = np.ascontiguousarray(bits), np.ascontiguousarray(guard)
    # With the position in the low bits, a plain sort does the work of a stable argsort in a fraction of its time.
    shift = len(bits).bit_length()
    position, mask = np.arange(len(bits)), (1 << shift) - 1
    pairs = []
    for keys in band_keys(bits, guard).T:
        ordered = np.sort((group.astype(np.int64) << KEY_BITS | keys) << shift | position)
        follows = np.flatnonzero(np.diff(ordered >> shift) == 0)
        earlier, later = ordered[follows] & mask, ordered[follows + 1] & mask
        pairs.append((earlier << shift | later)[are_near(bits, guard, earlier, later)])
    found = np.unique(np.concatenate(pairs))
    return found >> shift, found & mask


def _min_hashes(bits: NDArray) -> NDArray:
    octets = bits.view(np.uint8)
    hashes = np.full((len(bits), _RANKS.shape[1]), 255, np.uint8)
    for place, table in enumerate(_octet_tables()):
        np.minimum(hashes, table[octets[:, place]], out=hashes)
    return hashes


@cache
def _octet_tables() -> NDArray:
    """For each of a signature's 32 bytes and each value it can take, the lowest rank among its set bits."""
    is_set = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(bool)
    return np.where(is_set[None, :, :, None], _RANKS.reshape(32, 1, 8, -1), np.uint8(255)).min(axis=2)
