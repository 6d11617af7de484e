"""Mentions as NumPy arrays: making them from documents, loading them and saving them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.core import clock, sql
from apps.documents import reading
from apps.documents.records import KINDS, full_text
from apps.markets.coins import MARKET_ID, all_ids
from apps.sentiment.models import Edition
from ml.text import copies
from ml.text.reader import Reader

SCORE_UNIT, WEIGHT_UNIT, ENGAGEMENT_UNIT = 10_000, 1_000_000, 1_000
"""Scores and weights are integers, so that sums kept up by differences equal sums made from scratch."""

SIGNATURE = np.dtype([("text", copies.SIGNATURE), ("tiebreak", "<u4"), ("author", "<u4")])
"""`author` is a hash of the author and the day: it limits one author within the day and links no two days."""

MENTION = np.dtype(
    [
        ("document_id", "<i8"),
        ("coin", "<i4"),
        ("published_at", "<i8"),
        ("kind", "i1"),
        ("late", "?"),
        ("spam", "?"),
        ("known", "?"),
        ("score", "<i2"),
        ("label", "i1"),
        ("first_score", "<i2"),
        ("first_label", "i1"),
        ("copy", "?"),
        ("weight", "<i4"),
        ("engagement", "<i4"),
        ("signature", f"V{SIGNATURE.itemsize}"),
    ]
)
COLUMNS: tuple[str, ...] = MENTION.names or ()
_SELECT = f"""SELECT {", ".join(f'"{name}"' for name in COLUMNS)} FROM sentiment_mention"""
_KIND_CODES = {kind: code for code, kind in enumerate(KINDS)}
_CHARACTERS_AT_ONCE = 2_000_000


def score_documents(ids: Sequence[int] | NDArray, edition: Edition, reader: Reader) -> NDArray:
    """Fresh mentions for those of these documents that have text. Copies and weights are not worked out yet."""
    columns = ("published_at", "ingested_at", "kind", "implied_coin", "author", '"key"', "title", "text")
    documents = reading.fields(ids, *columns, where="erased_at IS NULL")
    sizes = np.cumsum([len(row[-2]) + len(row[-1]) for row in documents]) // _CHARACTERS_AT_ONCE
    edges = [*np.unique(sizes, return_index=True)[1], len(documents)]
    return join([_score(documents[low:high], edition, reader) for low, high in pairwise(edges)])


def _score(documents: list[tuple[Any, ...]], edition: Edition, reader: Reader) -> NDArray:
    ids, published, ingested, kinds, implied, authors, keys, titles, texts = zip(*documents, strict=True)
    coin_ids = {symbol: pk for pk, symbol, *_ in edition.coins}
    read = reader.read(
        list(map(full_text, titles, texts)), kinds=kinds, implied=[c if c in coin_ids else None for c in implied]
    )
    market = np.zeros(len(ids), MENTION)
    market["document_id"], market["coin"], market["published_at"] = ids, MARKET_ID, published
    market["kind"] = [_KIND_CODES[kind] for kind in kinds]
    market["late"] = np.array(ingested) - market["published_at"] > clock.DAY
    market["spam"], market["known"], market["engagement"] = read.spam, read.known, ENGAGEMENT_UNIT
    signature = np.zeros(len(ids), SIGNATURE)
    signature["text"] = copies.signatures(read.words)
    signature["tiebreak"] = np.frombuffer(b"".join(keys), "<u4")[::4]
    signature["author"] = _daily_authors(authors, market["published_at"])

    text = np.r_[np.arange(len(ids)), read.mention_text].astype(np.int64)
    mentions, signature = market[text], signature[text]
    coins = np.array([coin_ids[symbol] for symbol in read.mention_symbol], np.int64)
    mentions["coin"][len(ids) :] = coins
    mentions["score"] = mentions["first_score"] = np.rint(np.r_[read.score, read.mention_score] * SCORE_UNIT)
    mentions["label"] = mentions["first_label"] = signature["text"]["lean"] = np.r_[read.label, read.mention_label]
    # For the market, the same words about other coins are another story.
    named = np.bincount(text[len(ids) :], coins**3 * 40_503 % 65_521, len(ids)).astype(np.uint32)
    signature["text"]["guard"][: len(ids)] ^= named << 16
    mentions["signature"] = signature.view(MENTION["signature"])
    return mentions


def _daily_authors(authors: Sequence[int | None], published: NDArray) -> NDArray:
    author = np.array([value or 0 for value in authors], np.uint64)
    mixed = (author ^ (published // clock.DAY).astype(np.uint64) * np.uint64(0xD6E8FEB86659FD93)) * np.uint64(
        0x9E3779B97F4A7C15
    )
    return np.where(author > 0, mixed >> np.uint64(32) | np.uint64(1), 0)


def join(parts: Sequence[NDArray]) -> NDArray:
    return np.concatenate([np.zeros(0, MENTION), *parts])


def keys(mentions: NDArray) -> NDArray:
    """One integer for each document and coin."""
    return mentions["document_id"] << 20 | mentions["coin"]


def load(condition: str, parameters: Sequence[Any]) -> NDArray:
    return np.array(sql.rows(f"{_SELECT} WHERE {condition}", parameters), MENTION)


def of_documents(ids: Sequence[int] | NDArray) -> NDArray:
    return load(sql.among("document_id"), [sql.integers(ids)])


def of_days(days: NDArray) -> NDArray:
    """Every mention on these days, given as epoch starts in order."""
    coins = sql.integers(all_ids())
    runs = np.split(days, np.flatnonzero(np.diff(days) > clock.DAY) + 1) if len(days) else []
    condition = f"{sql.among('coin')} AND published_at >= %s AND published_at < %s"
    return join([load(condition, [coins, int(run[0]), int(run[-1]) + clock.DAY]) for run in runs])


def days_of(mentions: NDArray) -> NDArray:
    return mentions["published_at"] // clock.DAY * clock.DAY


def difference(old: NDArray, new: NDArray) -> tuple[NDArray, NDArray]:
    """The rows of each that the other does not hold exactly."""
    _, in_old, in_new = np.intersect1d(keys(old), keys(new), assume_unique=True, return_indices=True)
    same = old[in_old] == new[in_new]
    return np.delete(old, in_old[same]), np.delete(new, in_new[same])


def replace(old: NDArray, new: NDArray) -> None:
    """Store `new` in place of `old`."""
    gone = old[~np.isin(keys(old), keys(new))]
    for coin in np.unique(gone["coin"]):
        ids = sql.integers(gone["document_id"][gone["coin"] == coin])
        sql.rows(f"DELETE FROM sentiment_mention WHERE coin = %s AND {sql.among('document_id')}", [int(coin), ids])
    new = new[np.argsort(keys(new))]
    known = np.isin(keys(new), keys(old))
    sql.insert("sentiment_mention", COLUMNS, new[~known].tolist())
    if known.any():
        sql.upsert("sentiment_mention", COLUMNS, new[known].tolist(), key=COLUMNS[:2], fixed=["published_at"])
