"""Starting keywords: the topics of a period's documents, and the clusters of the embeddings."""

import threading
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import TypedDict

from cachetools import LRUCache, cached

from apps.concepts import analyses, vectors
from apps.concepts.models import Embedding
from apps.core import clock
from apps.core.errors import Invalid
from apps.documents import reading
from apps.markets.coins import MARKET, coin_ids
from apps.sentiment.reading.series import kind_mask
from apps.sentiment.storage import selections
from ml.concepts.clusters import keywords

COUNT, MAX_COUNT = 50, 100
SAMPLED = 5_000
_CHARACTERS = 1_000


class TopicRow(TypedDict):
    """`documents` of the sample have this as their main topic; `share` is their part of it."""

    rank: int
    keywords: list[str]
    documents: int
    share: float


class WordClusterRow(TypedDict):
    """The terms nearest one k-means centroid of the embeddings."""

    rank: int
    keywords: list[str]


def topic_rows(
    *,
    coin: str = MARKET,
    start: datetime | None = None,
    end: datetime | None = None,
    kinds: Sequence[str] | None = None,
    count: int = COUNT,
) -> list[TopicRow]:
    """NMF topics of a sample of the documents in [start, end), largest first. By default, of the last 24 hours."""
    if not 1 <= count <= MAX_COUNT:
        raise Invalid(f"The count must be from 1 to {MAX_COUNT}.", field="count")
    end = end or clock.now() + timedelta(seconds=1)
    start = start or end - timedelta(days=1)
    if start > end:
        raise Invalid("`from` must not be later than `to`.", field="from")
    (coin_id,) = coin_ids([coin], market=True, field="coin").values()
    ids = sorted(selections.Pool(coin_id, start, end, kind_mask(kinds), spam=False).sample(SAMPLED))
    sample = [text for _, text in reading.texts(ids, shown=True, characters=_CHARACTERS)]
    return [
        TopicRow(rank=rank, keywords=topic["keywords"], documents=topic["texts"], share=round(topic["share"], 4))
        for rank, topic in enumerate(analyses.call("topics", sample, count) if sample else [], 1)
    ]


def cluster_rows() -> list[WordClusterRow]:
    return [WordClusterRow(rank=rank, keywords=terms) for rank, terms in enumerate(_keywords(vectors.newest()), 1)]


@cached(LRUCache(1), key=lambda embedding: embedding.digest, lock=threading.Lock())
def _keywords(embedding: Embedding) -> list[list[str]]:
    return keywords(vectors.load(embedding), count=COUNT)
