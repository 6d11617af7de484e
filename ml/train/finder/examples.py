"""The texts that the finder learns from, and their labels in terms of the shipped list."""

import csv
import gzip
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import orjson

from ml.text.coins import CoinSpec, default_coins
from ml.text.tokens import word_set
from ml.train.text.corpus import Corpus, Row, fingerprint

WRITTEN = Path(__file__).with_name("written")

# The older label sets know of these coins alone.
FIRST_FORTY = word_set("""
    BTC ETH XRP BNB SOL DOGE ADA TRX LINK AVAX XLM SUI BCH HBAR LTC TON SHIB DOT UNI NEAR
    XMR ETC APT ICP AAVE ATOM ARB OP ALGO FIL ONE SAND MANA APE PEPE DASH EOS USDT USDC DAI
""")
_FINANCE = ("finance-news", "finance-tweets", "finance-entities-sentfin", "finance-entities-finentity")


class Labelled(NamedTuple):
    text: str
    coins: frozenset[str]
    group: str  # A language, or the name of a set
    judged: frozenset[str] | None = None  # The only coins that the labeller was asked about

    @property
    def is_complete(self) -> bool:
        return self.judged is None

    def judges(self, symbol: str) -> bool:
        return self.judged is None or symbol in self.judged


def symbols_by_label(coins: Sequence[CoinSpec]) -> dict[str, str]:
    """A label may use a coin's former ticker, or its name in capitals without spaces."""
    names = {name.upper().replace(" ", ""): coin.symbol for coin in coins for name in (*coin.aliases, coin.name)}
    return names | {ticker: coin.symbol for coin in coins for ticker in (*coin.tickers, coin.symbol)}


def labelled(rows: Sequence[Row], group: str = "", *, judged: frozenset[str] | None = None) -> list[Labelled]:
    symbols = symbols_by_label(default_coins())
    return [
        Labelled(
            row["text"],
            frozenset(symbols.get(label, label) for label in row["coins"]),
            group or row["language"],
            judged,
        )
        for row in rows
    ]


def everyday_posts(folder: Path, split: str) -> list[str]:
    with gzip.open(folder / "everyday-posts.jsonl.gz") as lines:
        return [row["text"] for row in map(orjson.loads, lines) if row["split"] == split]


def is_validation(text: str) -> bool:
    """One text in six, with its near-copies."""
    return crc32(fingerprint(text).encode()) % 6 == 0


@dataclass
class Examples:
    """Training rows only. With `validating`, the validation rows are left out too."""

    corpus: Corpus
    validating: bool = False

    @cached_property
    def every_labelled(self) -> list[Labelled]:
        train = self.corpus.train
        posts = [line.split("|", 1) for line in _lines("posts.txt")]
        return [
            *labelled(train("headlines") + train("other-languages")),
            *labelled(train("written"), "written"),
            *labelled([{"coins": coins.split(), "text": text} for coins, text in posts], "posts"),
            *labelled(train("mentions-model-labelled") + train("extra-coins"), "forty", judged=FIRST_FORTY),
            *self._judged_words(),
        ]

    def _judged_words(self) -> list[Labelled]:
        """A model judged what an earlier finder took for coins, mostly in forums, where OP and ATH are jargon."""
        texts = {row["id"]: row["text"] for row in self.corpus.unlabelled()}
        with WRITTEN.with_name("labels.csv").open(encoding="utf-8") as lines:
            rows = [(row["id"], word_set(row["coins"]), word_set(row["not_coins"])) for row in csv.DictReader(lines)]
        return [Labelled(texts[key], coins, "words", coins | others) for key, coins, others in rows if key in texts]

    @cached_property
    def labelled(self) -> list[Labelled]:
        return [row for row in self.every_labelled if self._learns_from(row.text)]

    @cached_property
    def crypto(self) -> list[Row]:
        """Unlabelled."""
        return [row for row in self.corpus.unlabelled() if self._learns_from(row["text"])]

    @cached_property
    def everyday(self) -> list[str]:
        return list(filter(self._learns_from, everyday_posts(self.corpus.folder, "train")))

    @cached_property
    def finance(self) -> list[str]:
        return list(dict.fromkeys(row["text"] for name in _FINANCE for row in self.corpus.train(name)))

    @cached_property
    def lookalikes(self) -> list[str]:
        """Posts on other subjects, most with a word that is also a coin's."""
        return list(filter(self._learns_from, lookalikes()))

    def _learns_from(self, text: str) -> bool:
        return not (self.validating and is_validation(text))


def lookalikes() -> list[str]:
    return _lines("other-subjects.txt")


def _lines(name: str) -> list[str]:
    return (WRITTEN / name).read_text("utf-8").splitlines()
