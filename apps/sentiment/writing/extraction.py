"""From documents to their mentions. Copies, weights and engagement are worked out later."""

import traceback
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.core import clock
from apps.documents import reading
from apps.documents.records import KINDS, full_text
from apps.documents.sources import of_write_keys
from apps.markets.coins import MARKET_ID
from apps.sentiment import editions
from apps.sentiment.models import Edition, ScoringFailure
from apps.sentiment.storage import mentions, neighbours
from apps.sentiment.storage.mentions import ENGAGEMENT_UNIT, MENTION, NO_EVENT, NOWHERE, SCORE_UNIT
from ml.text import copies
from ml.text.reader import Reader

_KIND_CODES = {kind: code for code, kind in enumerate(KINDS)}
_CHARACTERS_AT_ONCE = 2_000_000
_COLUMNS = (
    *("published_at", "ingested_at", "source_id", "brought_by_id"),
    *("kind", "implied_coin", "author", '"key"', "title", "text"),
)
_PLAIN_TEXT = "The market opens today."

# Odd constants with evenly mixed bits, by which a product's top half depends on all of the other factor.
_DAY_MIX, _AUTHOR_MIX = np.uint64(0xD6E8FEB86659FD93), np.uint64(0x9E3779B97F4A7C15)
# Cubing a coin's id modulo the largest 16-bit prime scatters it, so that different sets of coins seldom sum alike.
_COIN_MIX, _PRIME = 40_503, 65_521

Document = tuple[Any, ...]


def score_documents(ids: Sequence[int] | NDArray, edition: Edition, reader: Reader) -> NDArray:
    """Fresh mentions for those of these documents that have text. If the scorer raises on any, so does this."""
    return mentions.join([_score(part, edition, reader) for part in _parts(ids)])


def score_or_set_aside(ids: Sequence[int] | NDArray, edition: Edition, reader: Reader, *, new: bool) -> NDArray:
    """The same, but a text that makes the scorer raise is recorded and passed over.

    If it is `new`, it gets a mention that counts nowhere. One that is published already keeps what it has.
    """
    failed: list[Document] = []
    found = [one for part in _parts(ids) for one in _around_failures(part, edition, reader, failed)]
    if ScoringFailure.objects.exists():
        scored = np.unique(mentions.join(found)["document_id"])
        waiting = np.fromiter(ScoringFailure.objects.values_list("pk", flat=True), np.int64)
        ScoringFailure.objects.filter(pk__in=np.intersect1d(waiting, scored).tolist()).delete()
    return mentions.join([*found, _unscored(failed)] if new and failed else found)


def set_holders(found: NDArray, sources: Sequence[int], imports: Sequence[int | None]) -> None:
    """Give each mention its document's source, and mark those that a `write` key posted."""
    found["source"] = sources
    posted = np.isin(found["source"], list(of_write_keys())) & np.array([not one for one in imports], bool)
    found["tiebreak"] = found["tiebreak"] % neighbours.POSTED + posted * neighbours.POSTED


def check(reader: Reader) -> None:
    """Raise if the scorer fails on any text at all. That is no fault of a document's, so none is set aside for it."""
    reader.read([_PLAIN_TEXT])


def describe(error: Exception) -> str:
    """Without its message, which might quote a text that is later erased."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {Path(place.filename).name}, line {place.lineno}"[:200]


def _around_failures(
    documents: list[Document], edition: Edition, reader: Reader, failed: list[Document]
) -> list[NDArray]:
    try:
        return [_score(documents, edition, reader)]
    except Exception as error:
        if not failed:
            check(reader)
        if len(documents) > 1:
            halves = documents[: len(documents) // 2], documents[len(documents) // 2 :]
            return [one for half in halves for one in _around_failures(half, edition, reader, failed)]
        ScoringFailure.objects.update_or_create(
            document_id=documents[0][0], defaults={"scorer": edition.scorer, "error": describe(error)}
        )
    failed += documents
    return []


def _parts(ids: Sequence[int] | NDArray) -> list[list[Document]]:
    documents = reading.fields(ids, *_COLUMNS, where="erased_at IS NULL AND withdrawn_at IS NULL")
    sizes = np.cumsum([len(row[-2]) + len(row[-1]) for row in documents]) // _CHARACTERS_AT_ONCE
    edges = [*np.unique(sizes, return_index=True)[1], len(documents)]
    return [documents[low:high] for low, high in pairwise(edges)]


def _unscored(documents: list[Document]) -> NDArray:
    """One mention for each, which counts nowhere."""
    ids, published, ingested, sources, imports, kinds, _, authors, keys, _, _ = zip(*documents, strict=True)
    found = np.zeros(len(ids), MENTION)
    found["document_id"], found["coin"], found["published_at"] = ids, NOWHERE, published
    found["kind"] = [_KIND_CODES[kind] for kind in kinds]
    found["late"] = np.array(ingested) - found["published_at"] > clock.DAY
    found["event"], found["first_event"], found["engagement"] = NO_EVENT, NO_EVENT, ENGAGEMENT_UNIT
    first_words = np.frombuffer(b"".join(keys), "<u4")[::4]  # A key is a hash of 16 bytes.
    found["tiebreak"] = first_words >> (32 - neighbours.TIEBREAK_BITS)
    set_holders(found, sources, imports)
    found["author"] = _daily_authors(authors, found["published_at"])
    return found


def _score(documents: list[Document], edition: Edition, reader: Reader) -> NDArray:
    _, _, _, sources, _, kinds, implied, _, _, titles, texts = zip(*documents, strict=True)
    coin_ids = editions.coin_ids_of(edition)
    # As they are now and not as in the edition, so that a new source's first posts are read rightly.
    general = set(editions.general_sources())
    read = reader.read(
        list(map(full_text, titles, texts)),
        kinds=kinds,
        implied=[coin if coin in coin_ids else None for coin in implied],
        contexts=["general" if source in general else "crypto" for source in sources] if general else None,
    )
    if not (np.isfinite(read.score).all() and np.isfinite(read.mention_score).all()):
        raise ValueError("A score is not a number.")
    market = _unscored(documents)
    market["coin"] = np.where(read.on_topic, MARKET_ID, NOWHERE)
    market["spam"], market["known"], market["event"] = read.spam, read.known, read.event
    market["language"] = [code or "" for code in read.language]
    signature = copies.signatures(read.batch)
    market["bits"], market["guard"] = np.ascontiguousarray(signature["bits"]).view("V32")[:, 0], signature["guard"]

    count = len(documents)
    text = np.r_[np.arange(count), read.mention_text].astype(np.int64)
    found = mentions.take(market, text)
    coins = np.array([coin_ids[symbol] for symbol in read.mention_symbol], np.int64)
    found["coin"][count:] = coins
    found["score"] = np.rint(np.r_[read.score, read.mention_score] * SCORE_UNIT)
    found["label"] = np.r_[read.label, read.mention_label]
    # For the market, the same words about other coins are another story.
    named = np.bincount(text[count:], coins**3 % _PRIME * _COIN_MIX % _PRIME, count).astype(np.uint32)
    found["guard"][:count] ^= named << 16

    backfill = found["late"] & (found["coin"] != NOWHERE)
    found["first_part"] = np.where(backfill, mentions.UNDECIDED, mentions.ABSENT)
    found["first_score"], found["first_event"] = found["score"], found["event"]
    found["first_label"] = found["label"] * found["known"]
    return found


def _daily_authors(authors: Sequence[int | None], published: NDArray) -> NDArray:
    """Never 0 for a document that has an author."""
    author = np.array([value or 0 for value in authors], np.uint64)
    mixed = (author ^ (published // clock.DAY).astype(np.uint64) * _DAY_MIX) * _AUTHOR_MIX
    return np.where(author > 0, mixed >> np.uint64(32) | np.uint64(1), 0)
