"""Even samples of the mentions that count in a coin's mean."""

import numpy as np
from numpy.typing import NDArray

from apps.core import sql
from apps.sentiment.storage import mentions
from apps.sentiment.storage.selections import OF_KINDS

SAMPLED = np.dtype([(name, "<i8") for name in ("document_id", "published_at", "weight", "score")])
_COLUMNS = ", ".join(f"m.{name}" for name in SAMPLED.names or ())
_IN_PERIOD = "coin = %s AND published_at >= %s AND published_at < %s"


def one_in(stride: int, coin: int, start: int, end: int, kinds: int, batch: int, limit: int | None = None) -> NDArray:
    """One in `stride` of a period's mentions or of its first `limit`, oldest first."""
    counts = f"weight > 0 AND {OF_KINDS} AND {mentions.visible(batch)}"
    # The stride is decided in the index, so rows that it skips are not read.
    if limit is None:
        source = f"sentiment_mention m WHERE {_IN_PERIOD} AND document_id %% %s = 0"
    else:
        source = (
            f"(SELECT DISTINCT published_at, document_id FROM sentiment_mention WHERE {_IN_PERIOD}"
            f" ORDER BY 1, 2 LIMIT {limit:d}) early CROSS JOIN sentiment_mention m"
            f" WHERE early.document_id %% %s = 0 AND m.document_id = early.document_id AND m.coin + 0 = {coin:d}"
        )
    query = f"SELECT {_COLUMNS} FROM {source} AND {counts} ORDER BY m.published_at, m.document_id"
    return np.array(sql.rows(query, [coin, start, end, stride, kinds]), SAMPLED)
