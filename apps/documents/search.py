"""The word index: which documents may hold these words.

It stores hashes of the scorers' own tokens, so it finds emoji and slang as they do, works alike on both databases
(FTS5, or an integer array under GIN) and holds no text. Hashes can collide and order is not kept: check the text.
Each document is also filed under its month and day, so a common word can be searched newest first.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any
from zlib import crc32

from apps.core import clock, sql
from apps.documents.records import full_text
from ml.text.tokens import LONGEST_REMEMBERED, chunk_words

_PERIODS = (32 * clock.DAY, clock.DAY)
_FEW = 2000

Entry = tuple[int, int, str]
"""A document's id, epoch time and full text."""


def _code(word: str) -> str:
    return str(crc32(word.encode(errors="replace")) >> 1)


class _ChunkCodes(dict[str, str]):
    """The codes of the words in a chunk of text between spaces, each after a comma."""

    def __missing__(self, chunk: str) -> str:
        codes = "".join([f",{_code(word)}" for word in chunk_words(chunk)])
        if len(chunk) <= LONGEST_REMEMBERED:
            if len(self) >= 100_000:
                self.clear()
            self[chunk] = codes
        return codes


_chunk_codes = _ChunkCodes()


def _period(width: int, time: int) -> str:
    return f" {width} {time // width}"


@lru_cache(maxsize=4096)
def _day_codes(day: int) -> str:
    return ",".join(_code(_period(width, day * clock.DAY)) for width in _PERIODS)


def _rows(entries: Sequence[Entry]) -> list[tuple[int, str]]:
    """Codes as a PostgreSQL array. FTS5 takes the braces and commas for spaces."""
    codes = _chunk_codes.__getitem__
    return [
        (pk, f"{{{_day_codes(time // clock.DAY)}{''.join(map(codes, set(text.split())))}}}")
        for pk, time, text in entries
    ]


def add(entries: Sequence[Entry]) -> None:
    sql.insert("documents_words", ["rowid", "codes"], _rows(entries))


def fill() -> None:
    """Index every document, where the index is empty."""
    query = (
        "SELECT id, published_at, title, text FROM documents_document"
        " WHERE id > %s AND erased_at IS NULL AND unindexed_at IS NULL ORDER BY id LIMIT 2000"
    )
    last = 0
    while page := sql.rows(query, [last]):
        add([(pk, published, full_text(title, text)) for pk, published, title, text in page])
        last = page[-1][0]


def remove(entries: Sequence[Entry]) -> None:
    if sql.is_postgres():
        ids = sql.integers(entry[0] for entry in entries)
        sql.rows(f"DELETE FROM documents_words WHERE {sql.among('rowid')}", [ids])
    else:
        # FTS5 keeps no copy of what it indexed, and has to be told again.
        sql.insert(
            "documents_words", ["documents_words", "rowid", "codes"], [("delete", *row) for row in _rows(entries)]
        )


def _matching(tokens: Sequence[str]) -> tuple[str, list[Any]]:
    codes = list(map(_code, tokens))
    if sql.is_postgres():
        return "FROM documents_words WHERE codes @> %s::integer[]", [f"{{{','.join(codes)}}}"]
    return "FROM documents_words WHERE documents_words MATCH %s", [" ".join(codes)]


def candidates(tokens: Sequence[str], *, limit: int | None = None) -> list[int]:
    """Ids of documents that may hold all these tokens, in no order."""
    if not tokens:
        return []
    query, parameters = _matching(tokens)
    return [pk for (pk,) in sql.rows(f"SELECT rowid {query}{'' if limit is None else f' LIMIT {limit:d}'}", parameters)]


def count(tokens: Sequence[str]) -> int:
    """How many documents may hold all these tokens."""
    query, parameters = _matching(tokens)
    return sql.rows(f"SELECT count(*) {query}", parameters)[0][0] if tokens else 0


def newest_first(tokens: Sequence[str], start: int, end: int) -> Iterator[list[int]]:
    """Candidates in groups, each older than the one before, that together cover at least [start, end)."""
    yield from _narrow(tokens, [], start, end, _PERIODS)


def _narrow(
    tokens: Sequence[str], period: list[str], start: int, end: int, finer: Sequence[int]
) -> Iterator[list[int]]:
    found = candidates([*tokens, *period], limit=_FEW + 1 if finer else None)
    if len(found) > _FEW and finer:
        width = finer[0]
        for at in range((end - 1) // width * width, start - width, -width):
            yield from _narrow(tokens, [_period(width, at)], max(at, start), min(at + width, end), finer[1:])
    elif found:
        yield found


def holds(tokens: Sequence[str], phrase: Sequence[str]) -> bool:
    """Whether `phrase` is a contiguous run of `tokens`."""
    return f"\0{chr(0).join(phrase)}\0" in f"\0{chr(0).join(tokens)}\0"
