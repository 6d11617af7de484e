"""Decides which passages a scorer is shown for a batch, and which answer belongs to each text and each coin.

A scorer that reads targets sees a short text once for each of its coins, with that coin marked, and its first answer
also serves for the whole text. Other scorers, and long texts, get the whole text and then each coin's clauses.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ml.text import articles
from ml.text.batches import PassageBatch, TokenBatch, ranges, starts_of
from ml.text.clauses import focus, lists
from ml.text.mentions import Mention, Mentions
from ml.text.passages import excerpts, whole
from ml.text.scorers import COIN, HIDDEN, OTHER_COIN, Passage, Prediction, Scorer, join_predictions

NO_COIN = -2  # The finder's -1 is a coin that is not in its list.
_UNLISTED = ""  # Such a coin's symbol


def mark_targets(batch: TokenBatch, mentions: Mentions, texts: np.ndarray, coins: np.ndarray) -> PassageBatch:
    """A passage for each of `texts`, in which its entry of `coins` is COIN and any other coin is OTHER_COIN."""
    lengths = mentions.end - mentions.start
    coin_at = np.full(len(batch.ids), NO_COIN)
    coin_at[ranges(mentions.start, lengths)] = np.repeat(mentions.coin, lengths)

    sizes = batch.sizes[texts]
    positions = ranges(batch.starts[texts], sizes)
    ids, named = batch.ids[positions], coin_at[positions]
    coin_id, other_id = len(batch.words), len(batch.words) + 1
    marks = np.where(named == np.repeat(coins, sizes), coin_id, other_id)
    return PassageBatch(
        texts=[batch.texts[text] for text in texts.tolist()],
        words=[*batch.words, COIN, OTHER_COIN],
        ids=np.where(named == NO_COIN, ids, marks),
        starts=starts_of(sizes),
    )


class Plan:
    """A row is one passage. The marked ones come first, then those made one text at a time."""

    def __init__(
        self,
        scorer: Scorer,
        batch: TokenBatch,
        mentions: Mentions,
        symbols: Sequence[str],
        implied: Sequence[str | None] | None,
    ) -> None:
        self._scorer, self._batch, self._mentions, self._symbols = scorer, batch, mentions, symbols
        self._listed: list[Passage] = []
        self._excerpt_tokens: dict[int, list[str]] = {}  # By row: an excerpt before its coins were marked
        self.text_rows = np.zeros(len(batch), np.intp)

        is_short = batch.sizes <= (scorer.max_tokens or np.inf)
        is_marked = is_short & scorer.reads_targets
        texts, coins, rows = self._plan_marked(is_marked)
        target_count = len(texts)
        for text in np.flatnonzero(~is_marked).tolist():
            for symbol, row in self._plan_clauses(text).items():
                texts.append(text)
                coins.append(symbol)
                rows.append(row)
        if implied is not None:
            for text in np.flatnonzero((np.diff(self._mention_starts) == 0) & mentions.on_topic).tolist():
                if symbol := implied[text] or "":
                    texts.append(text)
                    coins.append(symbol)
                    rows.append(self.text_rows[text])

        # One entry for each coin of each text, in the order of the texts.
        order = np.argsort(np.array(texts, np.intp), kind="stable")
        self.coin_texts = np.array(texts, np.intp)[order]
        self.coin_symbols = [coins[i] for i in order.tolist()]
        self.coin_rows = np.array(rows, np.intp)[order]
        self.coin_is_target = order < target_count  # Whether its answer is the row's `target_levels`

    def predict(self) -> Prediction:
        """The scorer's answer for every row."""
        parts = [self._scorer.predict(self._marked)] if self._marked else []
        if self._listed or not parts:
            parts.append(articles.predict(self._scorer, self._listed))
        return join_predictions(parts)

    def passage(self, row: int) -> Passage:
        return self._marked[row] if row < len(self._marked) else self._listed[row - len(self._marked)]

    def mentions_in(self, text: int) -> list[Mention]:
        """With positions in the text's own tokens."""
        offset = int(self._batch.starts[text])
        own = slice(self._mention_starts[text], self._mention_starts[text + 1])
        columns = (self._mentions.start, self._mentions.end, self._mentions.coin, self._mentions.is_word)
        return [
            Mention(start - offset, end - offset, self._symbols[coin] if coin >= 0 else _UNLISTED, is_word)
            for start, end, coin, is_word in zip(*(column[own].tolist() for column in columns), strict=True)
        ]

    def wording_about(self, entry: int, tokens: list[str]) -> list[str]:
        """What a text's `tokens` say of one of the coin entries, lined up with that entry's passage."""
        if not self.coin_is_target[entry]:
            return self._excerpt_tokens.get(self.coin_rows[entry], tokens)
        return self.in_clauses_about(entry, tokens)

    def in_clauses_about(self, entry: int, tokens: list[str]) -> list[str]:
        """`tokens`, one for each of the text's, hidden outside the clauses about a coin entry."""
        own, mentions = self._batch.tokens(self.coin_texts[entry]), self.mentions_in(self.coin_texts[entry])
        clauses, _ = focus(own, lists(own, mentions))[self.coin_symbols[entry]]
        kept = [HIDDEN] * len(tokens)
        for start, end in clauses:
            kept[start:end] = tokens[start:end]
        return kept

    @cached_property
    def _mention_starts(self) -> np.ndarray:
        """Where each text's mentions start among all of them."""
        return np.searchsorted(self._mentions.start, self._batch.starts)

    def _plan_marked(self, is_marked: np.ndarray) -> tuple[list[int], list[str], list[int]]:
        texts, coins = self._batch.text_of[self._mentions.start], self._mentions.coin
        wanted = is_marked[texts] & (coins >= 0)
        texts, coins = texts[wanted], coins[wanted]
        first_mentions = np.sort(np.unique(texts * len(self._symbols) + coins, return_index=True)[1])
        texts, coins = texts[first_mentions], coins[first_mentions]

        without_coin = np.flatnonzero(is_marked & (np.bincount(texts, minlength=len(is_marked)) == 0))
        row_texts = np.concatenate([texts, without_coin])
        row_coins = np.concatenate([coins, np.full(len(without_coin), NO_COIN)])
        self._marked = mark_targets(self._batch, self._mentions, row_texts, row_coins)
        shown, first_rows = np.unique(row_texts, return_index=True)
        self.text_rows[shown] = first_rows
        return texts.tolist(), [self._symbols[coin] for coin in coins.tolist()], list(range(len(texts)))

    def _plan_clauses(self, text: int) -> dict[str, int]:
        """Adds the text's rows, and returns the row of each of its coins."""
        source, tokens, mentions = self._batch.texts[text], self._batch.tokens(text), self.mentions_in(text)
        whole_row = self.text_rows[text] = self._add(whole(source, tokens, mentions))
        if not mentions:
            return {}
        rows, rows_by_excerpt = {}, {id(None): whole_row}  # Coins listed together share one excerpt.
        for symbol, excerpt in excerpts(source if self._scorer.reads_text else None, tokens, mentions).items():
            if symbol == _UNLISTED:
                continue
            if excerpt and id(excerpt) not in rows_by_excerpt:
                row = rows_by_excerpt[id(excerpt)] = self._add(excerpt.passage)
                self._excerpt_tokens[row] = excerpt.original
            rows[symbol] = rows_by_excerpt[id(excerpt)]
        return rows

    def _add(self, passage: Passage) -> int:
        self._listed.append(passage)
        return len(self._marked) + len(self._listed) - 1
