"""Finds the coins that a text names, telling LINK from a link and Stellar from a stellar quarter."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from ml.text.batches import TokenBatch
from ml.text.coins import CoinSpec, Spelling, spellings
from ml.text.phrases import Phrases
from ml.text.tokens import MARKS, word_set, words, written


class Mention(NamedTuple):
    start: int
    end: int
    symbol: str
    is_word: bool  # The name is also an ordinary word, whose everyday meaning must not be scored.


class Mentions(NamedTuple):
    """The mentions in a batch, in order and without overlaps. `start` and `end` are positions in the batch."""

    start: np.ndarray
    end: np.ndarray
    coin: np.ndarray  # An index into the finder's `symbols`, or -1 for a coin that is not in its list.
    is_word: np.ndarray


class _Doubt(Enum):
    NONE = auto()  # bitcoin, xrp
    SLIGHT = auto()  # ripple: the coin in any case, unless its neighbours say otherwise
    NAME = auto()  # Stellar: the coin when capitalised as a name
    TICKER = auto()  # LINK: the coin in capitals
    GREAT = auto()  # ONE, OP: capitals alone are not enough


# Corrections to the word list, for text that is about crypto.
_NEVER_WORDS = word_set("bitcoin bitcoins btc eth ethereum ether litecoin ltc xrp bch bcash doge dogecoin usdt tethers")
_SELDOM_WORDS = word_set("ripple tether tron sol ada eos dai sui pepe shiba lumens")
_ALSO_WORDS = word_set("""
    algo apt arb atom ape cosmos fil mana sandbox uni avalanche harmony rune helium mantle compound polygon jupiter
    graph render maker stacks sonic flare core pi trump gala beam convex quant immutable zen plasma walrus spark ocean
""")
_ACRONYMS = word_set("op ai ath ceo cpi dao dex etf eu fed fomo fud gm ico id imo ip lol nft omg sec ta uk us usa wtf")
_MOODS = word_set("optimism harmony")  # Headlines capitalise these far more often than they mean the coin.
_COMMONEST = 250  # Words this high on the list are capitalised for emphasis.

# Other things that hold a coin's name.
_LOOKALIKES = (
    "bitcoin sv, bitcoin gold, bitcoin diamond, bitcoin private, ethereum name service, baby doge, baby dogecoin, "
    "doge dash, dookey dash, luke dash, door dash, dot com, dot plot, bored ape, mutant ape, regulatory sandbox, "
    "ripple effect, ripple effects, tether gold, pepe unchained, pepe the frog, link in bio, link below, "
    "ton of, near term"
)

_COIN_NOUNS = word_set(
    "coin coins token tokens price prices protocol network blockchain chain mainnet ecosystem foundation labs holders "
    "whales staking marines usd usdt btc eth superchain tvl wallet airdrop"
)
_MARKET_VERBS = word_set(
    "surges soars rallies jumps pumps pumping dumps dumping mooning plunges crashes tumbles slumps drops gains "
    "outperforms launches announces partners integrates unveils publishes"
)
_TRADES = word_set(
    "buy buying bought sell selling sold hodl hodling holding accumulating staking staked shorting longing"
)
_DETERMINERS = word_set("a an the this that its his her their your my our any some no every of")
_BEFORE_A_MOOD = word_set("growing renewed cautious market investor investors etf with amid despite sparks fuels shows")
_AFTER_A_WORD = word_set(
    "of about over for among around as amid through across performance year quarter week month run"
)
_JOINERS = frozenset((",", "and", "or", "vs", "+"))
_DOLLARS = frozenset(("usdt", "usdc"))
_PAIR = re.compile(r"\b(\w+) ?[/-] ?[$#]?(usd[tc])\b")
_SHOUT = re.compile(r"[A-Z']+")


@cache
def _ranks() -> dict[str, int]:
    return {word: i for i, word in enumerate((files("ml.text") / "data/ordinary-words.txt").read_text().split())}


def _is_ordinary(word: str) -> bool:
    return word not in _NEVER_WORDS and (word in _ranks() or word in _ALSO_WORDS or word in _ACRONYMS)


def _doubt(term: str, *, is_ticker: bool) -> _Doubt:
    parts = term.split(" ")
    if term in _SELDOM_WORDS:
        return _Doubt.SLIGHT
    if len(parts) > 1:
        return _Doubt.NAME if parts[0] == "the" and all(map(_is_ordinary, parts)) else _Doubt.NONE
    if term in _NEVER_WORDS:
        return _Doubt.NONE
    if len(term) <= 2 or term.isdigit() or term in _ACRONYMS or _ranks().get(term, _COMMONEST) < _COMMONEST:
        return _Doubt.GREAT
    if _is_ordinary(term) or len(term) == 2:
        return _Doubt.TICKER if is_ticker else _Doubt.NAME
    return _Doubt.NONE


def _quoted(text: str) -> set[tuple[str, str]]:
    return set(_PAIR.findall(text.lower()))


class CoinFinder:
    def __init__(self, coins: Sequence[CoinSpec]) -> None:
        terms: dict[str, tuple[str, _Doubt] | None] = dict.fromkeys(_LOOKALIKES.split(", "))
        terms |= dict.fromkeys(" ".join(words(phrase)) for coin in coins for phrase in coin.not_phrases)
        found = [(kind, " ".join(term), coin.symbol) for coin in coins for term, kind in spellings(coin)]
        for kind, term, symbol in sorted(found, key=lambda one: one[0]):
            if kind >= Spelling.TICKER or not _is_ordinary(term):
                terms[term] = (symbol, _doubt(term, is_ticker=kind == Spelling.TICKER))
        self._phrases = Phrases(terms)
        self.symbols = [coin.symbol for coin in coins]

    def find_all(self, batch: TokenBatch, general: np.ndarray | None = None) -> Mentions:
        numbers = {symbol: number for number, symbol in enumerate(self.symbols)}
        found = [
            (offset + start, offset + end, numbers[symbol], is_word)
            for text, tokens, offset in zip(batch.texts, batch.token_lists(), batch.starts.tolist(), strict=False)
            for start, end, symbol, is_word in self.find(text, tokens)
        ]
        start, end, coin, is_word = np.array(found, np.intp).reshape(-1, 4).T
        return Mentions(start, end, coin, is_word.astype(bool))

    def find(self, text: str, tokens: list[str]) -> list[Mention]:
        sure, doubtful, quoted = [], [], None
        for start, end, entry in self._phrases.find(tokens):
            if tokens[start] in _DOLLARS and start and tokens[start - 1] not in _DOLLARS:
                quoted = _quoted(text) if quoted is None else quoted
                if (tokens[start - 1], tokens[start]) in quoted:
                    continue  # XRP/USDT is a price of XRP.
            if entry and entry[1] is _Doubt.NONE:
                sure.append(Mention(start, end, entry[0], False))
            elif entry and (entry[1] is not _Doubt.GREAT or "$" in text or tokens[end - 1].upper() in text):
                doubtful.append((Mention(start, end, entry[0], True), entry[1]))
        if not doubtful:
            return sure
        context = _Context(text, tokens, sure)
        # The second round lets a coin found in the first vouch for the one listed before it.
        for _ in range(2):
            doubtful = [(mention, doubt) for mention, doubt in doubtful if not context.admit(mention, doubt)]
            if not sure:
                break
        return sorted(sure)


class _Context:
    """One text, and the mentions accepted in it so far."""

    def __init__(self, text: str, tokens: list[str], found: list[Mention]) -> None:
        self.text, self.tokens, self.found = text, tokens, found
        self._forms: list[str] = []
        self.coin_at = {i: mention.symbol for mention in found for i in (mention.start, mention.end - 1)}
        self.symbols = set(self.coin_at.values())

    @property
    def forms(self) -> list[str]:
        self._forms = self._forms or written(self.text)
        return self._forms

    def admit(self, mention: Mention, doubt: _Doubt) -> bool:
        if not self._is_coin(mention, doubt):
            return False
        self.found.append(mention)
        self.coin_at[mention.start] = self.coin_at[mention.end - 1] = mention.symbol
        self.symbols.add(mention.symbol)
        return True

    def _is_coin(self, mention: Mention, doubt: _Doubt) -> bool:
        start, end = mention.start, mention.end
        before, after = self._token(start - 1), self._token(end)
        if doubt is _Doubt.SLIGHT and not (before in ("a", "to", "will") and after in ("through", "across", "of")):
            return True
        form = self.forms[end - 1]
        if form[0] == "$":
            return not form[1].isdigit() or not form[1:].isdigit()
        if doubt is _Doubt.GREAT and form.islower():
            return False
        if form[0] == "#":
            return doubt is not _Doubt.GREAT or form.isupper()
        if doubt is _Doubt.SLIGHT:
            return not form.islower()
        listed = self._listed(start, -1) or self._listed(end - 1, 1)
        capitals = form.isupper() and not self._shouted(start, end)
        if doubt is _Doubt.GREAT:
            own_name = mention.symbol in (self.coin_at.get(start - 1), self.coin_at.get(end))
            if end in self.coin_at and self.forms[end][0] != "$":  # "ONE bitcoin" counts coins.
                listed = self._listed(start, -1)
            cued = after in _MARKET_VERBS or after in ("token", "price", "usdt", "usd", "mainnet")
            return form.isupper() and (own_name or (capitals and (listed or cued or mention.symbol in self.symbols)))
        if capitals:
            return listed or after in _COIN_NOUNS or not self._emphatic(self.tokens[start], before, after)
        cued = after in _COIN_NOUNS or after in _MARKET_VERBS
        if doubt is _Doubt.TICKER:
            if self.tokens[start] in ("near", "etc", "ton"):  # They stand beside coins and prices all the time.
                return not form.islower() and (after in ("foundation", "blockchain") or (form.isupper() and listed))
            traded = before in _TRADES or (form[0].isupper() and mention.symbol in self.symbols)
            return before not in _DETERMINERS and (listed or cued or traded)
        if form.islower():
            return before not in _DETERMINERS and (listed or before in _TRADES or after in _COIN_NOUNS)
        if listed or mention.symbol in self.symbols or (cued and before not in ("a", "an")):
            return True
        if self.tokens[start] in _MOODS:
            return self._names_a_mood_coin(start, before, after)
        return before not in ("a", "an", "its") and after not in _AFTER_A_WORD - {"as", "for", "over", "amid"}

    def _names_a_mood_coin(self, start: int, before: str, after: str) -> bool:
        if after in _AFTER_A_WORD or before in _BEFORE_A_MOOD:
            return False
        in_sentence_case = start > 0 and self.forms[start - 1].islower() and before.isalpha() and len(before) > 1
        return after in ("'s", "to") or in_sentence_case or before == "on"

    @staticmethod
    def _emphatic(word: str, before: str, after: str) -> bool:
        """Capitals for stress: "a TON more", "the LINK", "NEAR the top"."""
        return (word == "ton" and before in ("a", "shit", "fuck")) or (word == "near" and after in ("the", "future"))

    def _token(self, i: int) -> str:
        return self.tokens[i] if 0 <= i < len(self.tokens) else "."

    def _listed(self, edge: int, step: int) -> bool:
        """Whether a coin or cashtag stands next to it in a list."""
        i = edge + step
        while self._token(i) in _JOINERS and abs(i - edge) < 3:
            i += step
        if not 0 <= i < len(self.tokens):
            return False
        is_coin = i in self.coin_at or (self.forms[i][0] == "$" and self.tokens[i].isalpha())
        return is_coin and (abs(i - edge) > 1 or (self.forms[edge].isupper() and not self._shouted(edge, edge + 1)))

    def _shouted(self, start: int, end: int) -> bool:
        """Whether the ordinary words around it are in capitals too."""
        near = [
            self.forms[i]
            for i in (*range(max(start - 3, 0), start), *range(end, min(end + 3, len(self.tokens))))
            if self.tokens[i] not in MARKS and i not in self.coin_at and _ranks().get(self.tokens[i], 9999) < 3000
        ]
        loud = sum(1 for form in near if _SHOUT.fullmatch(form))
        return loud > len(near) - loud
