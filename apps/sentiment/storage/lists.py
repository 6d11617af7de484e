"""Queries for the list of documents."""

import heapq
from collections.abc import Sequence
from typing import Any, NamedTuple

from apps.core import sql
from apps.documents.reading import DOCUMENTS, SOURCE_NAME
from apps.documents.records import METRICS
from apps.markets.coins import MARKET_ID
from apps.sentiment.storage import mentions
from apps.sentiment.storage.selections import OF_KINDS

DOCUMENT_COLUMNS = (
    *(
        "d.id",
        f"coalesce({SOURCE_NAME.format('m.source')}, source_name)",
        "publisher",
        "external_id",
        "d.kind",
        "d.published_at",
        "ingested_at",
        "title",
        "text",
        "url",
        "shown",
    ),
    *("erased_at", "score", "label", "spam", '"copy"', "weight", "language", "event", *METRICS),
)

# "+ 0" hides a column from the planner, which would otherwise walk its index through all that a coin or a source has,
# instead of looking up the few documents that it was given.


class Filters(NamedTuple):
    """Conditions on a mention, in the table's units. None is no condition."""

    labels: Sequence[int] | None = None
    events: Sequence[int] | None = None
    languages: Sequence[str] | None = None
    lowest: int | None = None
    highest: int | None = None
    spam: bool | None = None
    copy: bool | None = None

    def sql(self) -> tuple[str, list[Any]]:
        condition, parameters = "", list[Any]()
        for column, among in (("label", self.labels), ("event", self.events), ("language", self.languages)):
            if among is not None:
                condition += f" AND m.{column} IN ({', '.join(['%s'] * len(among))})"
                parameters += among
        for test, value in (
            ("score >=", self.lowest),
            ("score <=", self.highest),
            ("spam =", self.spam),
            ('"copy" =', self.copy),
        ):
            if value is not None:
                condition += f" AND m.{test} %s"
                parameters.append(value)
        return condition, parameters


class Where(NamedTuple):
    batch: int
    coins: list[int]
    kinds: int
    source: int | None
    low: int
    before: tuple[int, int]
    filters: Filters = Filters()
    only: frozenset[int] | None = None
    """Ids, out of which alone to choose."""
    is_past: bool = False
    """Whether there are later batches, in which documents may have been withdrawn or passed to other sources."""

    def newest(self, limit: int, ids: Sequence[int] | None = None) -> list[tuple[int, int]]:
        """Times and ids, optionally out of `ids` only."""
        bounds, visible = [self.low, self.before[0], *self.before], mentions.visible(self.batch)
        filtered, values = self.filters.sql()
        if self.only is not None:
            ids = list(self.only if ids is None else self.only.intersection(ids))
        if self.source is not None:
            filtered += f" AND m.source = {self.source:d}"
        if ids is None and (self.source is None or self.is_past):
            # One walk down the index for each coin: asked for together, they would be sorted whole.
            query = f"""SELECT published_at, document_id FROM sentiment_mention m WHERE coin = %s AND {OF_KINDS}
                AND published_at BETWEEN %s AND %s AND (published_at, document_id) < (%s, %s) AND {visible}{filtered}
                ORDER BY published_at DESC, document_id DESC LIMIT %s"""
            found = {row for coin in self.coins for row in sql.rows(query, [coin, self.kinds, *bounds, *values, limit])}
            return heapq.nlargest(limit, found)
        narrow, chosen = ("source_id = %s", self.source) if ids is None else (sql.among("d.id"), sql.integers(ids))
        return sql.rows(
            f"""SELECT published_at, id FROM {DOCUMENTS} d WHERE {narrow}
                AND published_at BETWEEN %s AND %s AND (published_at, id) < (%s, %s) AND EXISTS (
                    SELECT 1 FROM sentiment_mention m WHERE document_id = d.id AND {OF_KINDS}
                    AND {sql.among("coin + 0")} AND {visible}{filtered})
                ORDER BY published_at DESC, id DESC LIMIT %s""",
            [chosen, *bounds, self.kinds, sql.integers(self.coins), *values, limit],
        )


def documents(ids: Sequence[int], batch: int) -> list[tuple[Any, ...]]:
    """DOCUMENT_COLUMNS of those of these that are in the series in a batch, with their overall scores."""
    return sql.rows(
        f"""SELECT {", ".join(DOCUMENT_COLUMNS)} FROM {DOCUMENTS} d
            JOIN sentiment_mention m ON document_id = d.id AND m.coin + 0 = {MARKET_ID}
            WHERE {sql.among("d.id")} AND {mentions.visible(batch)}""",
        [sql.integers(ids)],
    )


def coin_scores(ids: Sequence[int], batch: int) -> list[tuple[Any, ...]]:
    """Document id, coin, score, label, weight and engagement of each mention of a coin."""
    return sql.rows(
        "SELECT document_id, coin, score, label, weight, engagement FROM sentiment_mention m"
        f" WHERE {sql.among('document_id')} AND coin + 0 > {MARKET_ID} AND {mentions.visible(batch)} ORDER BY 1, 2",
        [sql.integers(ids)],
    )
