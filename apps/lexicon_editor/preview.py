"""What a change of lexicon would do to the stored documents and series. Nothing is stored."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import islice
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from apps.lexicon import versions
from apps.lexicon.changes import Change, clean_all
from apps.lexicon_editor import corpus
from apps.lexicon_editor.overlay import LexiconPointRow, overlay
from apps.lexicon_editor.sampled_scores import Rereading, reread
from apps.markets.coins import MARKET, MARKET_ID, coin_ids
from apps.sentiment.reading.texts import LABELS, Label
from apps.sentiment.storage.mentions import SCORE_UNIT

EXAMPLES = 8


class LexiconFlipRow(TypedDict):
    before: Label
    after: Label
    documents: int


class LexiconCoinRow(TypedDict):
    """How many documents' scores for this coin move."""

    coin: str
    documents: int


class LexiconExampleRow(TypedDict):
    """A document's score for `coin`, or its own score if that is null."""

    id: int
    published_at: datetime
    source: str
    excerpt: corpus.LexiconExcerpt
    coin: str | None
    score_before: float
    score_after: float
    label_before: Label
    label_after: Label


class LexiconPreview(TypedDict):
    """If `sampled`, counts and series are estimates from `documents_read` of the matching documents."""

    changes: list[versions.LexiconDifferenceRow]
    documents_matched: int
    documents_affected: int
    labels_flipped: int
    sampled: bool
    documents_read: int
    flips: list[LexiconFlipRow]
    coins: list[LexiconCoinRow]
    examples: list[LexiconExampleRow]
    coin: str
    series: list[LexiconPointRow]


def preview_changes(changes: Sequence[Change], *, coin: str | None = None) -> LexiconPreview:
    current = versions.state_of()
    return preview(current, versions.applied(current, clean_all(changes)), coin=coin)


def preview_rollback(number: int, *, coin: str | None = None) -> LexiconPreview:
    return preview(versions.state_of(), versions.state_of(number), coin=coin)


def preview(
    before: versions.State, after: versions.State, *, coin: str | None = None, days: int | None = None
) -> LexiconPreview:
    """The series is that of `coin`, by default the most affected one, over all the days affected or the last `days`."""
    symbols = {pk: symbol for symbol, pk in coin_ids().items()} | {MARKET_ID: MARKET}
    asked = list(coin_ids([coin], market=True, field="coin").values()) if coin else []
    changes = versions.differences(before, after)
    terms = sorted({change["term"] for change in changes})
    read = stored, old, new, scale = reread(before, after, terms)

    moved = (old["score"] != new["score"]) | (old["label"] != new["label"])
    telling = _most_telling(read, moved)
    flipped = telling[old["label"][telling] != new["label"][telling]]
    flips = Counter(zip(old["label"][flipped].tolist(), new["label"][flipped].tolist(), strict=True))
    by_coin = Counter(stored["coin"][moved & (stored["coin"] != MARKET_ID)].tolist()).most_common()
    shown = [*asked, *(pk for pk, _ in by_coin), MARKET_ID][0]
    of_coin, documents = stored["coin"] == shown, int((stored["coin"] == MARKET_ID).sum())
    return LexiconPreview(
        changes=changes,
        documents_matched=round(documents * scale),
        documents_affected=round(len(telling) * scale),
        labels_flipped=round(len(flipped) * scale),
        sampled=scale != 1,
        documents_read=documents,
        flips=[
            LexiconFlipRow(before=LABELS[was], after=LABELS[now], documents=round(count * scale))
            for (was, now), count in flips.most_common()
        ],
        coins=[LexiconCoinRow(coin=symbols[pk], documents=round(count * scale)) for pk, count in by_coin],
        examples=_examples(old[telling], new[telling], corpus.Finder(terms), symbols),
        coin=symbols[shown],
        series=overlay(stored[of_coin], old["score"][of_coin], new["score"][of_coin], scale=scale, days=days),
    )


def _most_telling(read: Rereading, moved: NDArray) -> NDArray:
    """For each document that moves, the position of one mention: a flipped one if any, and its own before a coin's."""
    places = np.flatnonzero(moved)
    old, new = read.before[places], read.after[places]
    order = np.lexsort((old["coin"], old["label"] == new["label"], old["document_id"]))
    return places[order[np.unique(old["document_id"][order], return_index=True)[1]]]


def _examples(old: NDArray, new: NDArray, finder: corpus.Finder, symbols: dict[int, str]) -> list[LexiconExampleRow]:
    """Flipped labels first, taking each sort of flip in turn; then the newest."""
    order = np.argsort(-old["published_at"], kind="stable").tolist()
    sorts = list(zip(old["label"].tolist(), new["label"].tolist(), (old["copy"] | old["spam"]).tolist(), strict=True))
    seen: Counter[tuple[int, int, bool]] = Counter()
    ranks = {}
    for place in order:
        was, now, uncounted = sort = sorts[place]
        seen[sort] += 1
        ranks[place] = (uncounted, was == now, seen[sort])
    places = {int(old["document_id"][place]): place for place in sorted(order, key=ranks.__getitem__)}
    return [
        LexiconExampleRow(
            id=document.id,
            published_at=document.published_at,
            source=document.source,
            excerpt=finder.excerpt(document.text),
            coin=symbols[coin] if (coin := int(old["coin"][place])) != MARKET_ID else None,
            score_before=int(old["score"][place]) / SCORE_UNIT,
            score_after=int(new["score"][place]) / SCORE_UNIT,
            label_before=LABELS[int(old["label"][place])],
            label_after=LABELS[int(new["label"][place])],
        )
        for document in islice(corpus.read(list(places), shared_only=True, at_once=50), EXAMPLES)
        for place in [places[document.id]]
    ]
