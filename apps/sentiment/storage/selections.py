"""Choosing published documents by what their mentions say, for the apps that analyse them."""

from datetime import datetime
from typing import Any, NamedTuple

from numpy.typing import NDArray

from apps.core import clock, sql
from apps.documents.reading import DOCUMENTS
from apps.documents.records import KINDS
from apps.markets.coins import MARKET_ID
from apps.sentiment.storage.mentions import visible

OF_KINDS = "(%s >> m.kind) & 1 = 1"
"""That mention `m` is of a kind whose bit is set in the mask passed."""
_SHUFFLE = "(m.document_id %% 2147483648 * 2654435761) %% 4294967296"
"""Knuth's multiplicative hash of the id, which stays within 64 bits."""


class Pool(NamedTuple):
    """Published documents whose words may be shown, less copies and other languages."""

    coin: int = MARKET_ID
    start: datetime | None = None
    end: datetime | None = None
    kinds: int = -1
    spam: bool = True

    def _select(self, columns: str, tail: str = "") -> list[tuple[Any, ...]]:
        bounds = [clock.epoch(self.start) if self.start else 0, clock.epoch(self.end) if self.end else 2**40]
        return sql.rows(
            f"""SELECT {columns} FROM sentiment_mention m CROSS JOIN {DOCUMENTS} d
                WHERE d.id = m.document_id AND m.coin = %s AND m.published_at >= %s AND m.published_at < %s
                AND {OF_KINDS} AND m.known AND NOT m."copy"{" AND NOT m.spam" * (not self.spam)}
                AND {visible()} AND shown {tail}""",
            [self.coin, *bounds, self.kinds],
        )

    def summary(self) -> tuple[int, str, int]:
        """How many there are, a string that changes when they do, and the newest's epoch time."""
        ((count, total, newest),) = self._select("count(*), sum(m.document_id), max(m.published_at)")
        return count, f"{count} {total}", newest or 0

    def sample(self, size: int) -> list[int]:
        """Ids in a fixed random order."""
        return [pk for (pk,) in self._select("m.document_id", f"ORDER BY {_SHUFFLE} LIMIT {size:d}")]

    def newest(self, size: int) -> list[int]:
        order = "ORDER BY m.published_at DESC, m.document_id DESC"
        return [pk for (pk,) in self._select("m.document_id", f"{order} LIMIT {size:d}")]


def first_time(coin: int) -> int | None:
    return _time_at_edge(coin, 2**40, "ASC")


def last_time(coin: int, until: int = 2**40) -> int | None:
    return _time_at_edge(coin, until, "DESC")


def _time_at_edge(coin: int, until: int, order: str) -> int | None:
    query = f"SELECT published_at FROM sentiment_mention m WHERE coin = %s AND published_at <= %s AND {visible()}"
    found = sql.rows(f"{query} ORDER BY published_at {order} LIMIT 1", [coin, until])
    return found[0][0] if found else None


def days_published() -> range:
    """Epoch starts of the days from the oldest published document's to the newest's."""
    first, last = first_time(MARKET_ID), last_time(MARKET_ID)
    return range(first // clock.DAY * clock.DAY, last + 1, clock.DAY) if first and last else range(0, 0, clock.DAY)


def newest_counted(kind: str | None, limit: int) -> list[int]:
    """Ids of the newest documents that have weight in the market's mean."""
    found = sql.rows(
        f"SELECT document_id FROM sentiment_mention m WHERE coin = %s AND weight > 0 AND {OF_KINDS} AND {visible()}"
        " ORDER BY published_at DESC, document_id DESC LIMIT %s",
        [MARKET_ID, 1 << KINDS.index(kind) if kind else -1, limit],
    )
    return [pk for (pk,) in found]


def scores(ids: list[int] | NDArray, batch: int | None = None) -> list[tuple[Any, ...]]:
    """Document id, coin, score and weight of each mention in these documents."""
    query = f"SELECT document_id, coin, score, weight FROM sentiment_mention m WHERE {sql.among('document_id')}"
    return sql.rows(f"{query} AND coin + 0 >= 0 AND {visible(batch)}", [sql.integers(ids)])
