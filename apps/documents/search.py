"""The word index: which documents may hold these words.

It stores hashes of the scorers' own tokens, so it finds emoji and slang as they do, works alike on both databases
(FTS5, or an integer array under GIN) and holds no text. Hashes can collide and order is not kept: check the text.
Words are filed without accents, and Chinese, Japanese and Korean by character.
Each document is also filed under its month and day, so a common word can be searched newest first.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any
from zlib import crc32

from apps.core import clock, sql
from apps.documents.records import full_text
from ml.text.tokens import LONGEST_REMEMBERED, chunk_words, fold, is_cjk

TABLE = "documents_words"
_PERIODS = (32 * clock.DAY, clock.DAY)
_FEW = 2000

Entry = tuple[int, int, str]
"""A document's id, epoch time and full text."""
Phrase = Sequence[str]
Alternatives = Sequence[Phrase]


def _filed(tokens: Sequence[str]) -> list[str]:
    """Tokens or whole words, as the index files them."""
    found: list[str] = []
    for token in tokens:
        if token.isascii():
            found.append(token)
        else:
            found += token if is_cjk(token[0]) else [fold(token)]
    return found


def _code(word: str) -> str:
    return str(crc32(word.encode(errors="replace")) >> 1)


class _ChunkCodes(dict[str, str]):
    """The codes of the words in a chunk of text between spaces, each after a comma."""

    def __missing__(self, chunk: str) -> str:
        codes = "".join([f",{_code(word)}" for word in _filed(chunk_words(chunk))])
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


def rebuild() -> None:
    """Empty the index, and file every document again."""
    if sql.is_postgres():
        sql.rows("DELETE FROM documents_words")
    else:
        sql.rows("INSERT INTO documents_words (documents_words) VALUES ('delete-all')")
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


def merge() -> None:
    """Make FTS5's segments one, which drops removed documents' codes. It goes in steps, so that writers get turns."""
    pages = -500  # a negative count takes in every segment, and later steps carry that on
    while True:
        ((before,),) = sql.rows("SELECT total_changes()")
        sql.rows("INSERT INTO documents_words (documents_words, rank) VALUES ('merge', %s)", [pages])
        if sql.rows("SELECT total_changes()")[0][0] - before < 2:
            return
        pages = 500


def _matching(required: Sequence[Alternatives]) -> tuple[str, list[Any]]:
    """Documents that hold, for each of `required`, all the words of one of its phrases."""
    codes = [[list(map(_code, _filed(phrase))) for phrase in alternatives] for alternatives in required]
    if sql.is_postgres():
        conditions = [" OR ".join(["codes @> %s::integer[]"] * len(alternatives)) for alternatives in codes]
        arrays = [f"{{{','.join(phrase)}}}" for alternatives in codes for phrase in alternatives]
        return f"FROM documents_words WHERE ({') AND ('.join(conditions)})", arrays
    # In FTS5 a space means AND, and binds tighter than OR.
    conditions = [" OR ".join(map(" ".join, alternatives)) for alternatives in codes]
    return "FROM documents_words WHERE documents_words MATCH %s", [f"({') AND ('.join(conditions)})"]


def _ids(required: Sequence[Alternatives], limit: int | None) -> list[int]:
    query, parameters = _matching(required)
    return [pk for (pk,) in sql.rows(f"SELECT rowid {query}{'' if limit is None else f' LIMIT {limit:d}'}", parameters)]


def candidates(tokens: Sequence[str], *, limit: int | None = None) -> list[int]:
    """Ids of documents that may hold all these tokens, in no order."""
    return _ids([[tokens]], limit) if tokens else []


def count(tokens: Sequence[str]) -> int:
    """How many documents may hold all these tokens."""
    query, parameters = _matching([[tokens]])
    return sql.rows(f"SELECT count(*) {query}", parameters)[0][0] if tokens else 0


def newest_first(required: Sequence[Alternatives], start: int, end: int) -> Iterator[list[int]]:
    """Candidates in groups, each older than the one before, that together cover at least [start, end)."""
    if required:
        yield from _narrow(required, [], start, end, _PERIODS)


def _narrow(
    required: Sequence[Alternatives], period: list[Alternatives], start: int, end: int, finer: Sequence[int]
) -> Iterator[list[int]]:
    found = _ids([*required, *period], _FEW + 1 if finer else None)
    if len(found) > _FEW and finer:
        width = finer[0]
        for at in range((end - 1) // width * width, start - width, -width):
            yield from _narrow(required, [[[_period(width, at)]]], max(at, start), min(at + width, end), finer[1:])
    elif found:
        yield found


def holds(tokens: Sequence[str], phrase: Sequence[str]) -> bool:
    """Whether `phrase` is a contiguous run of `tokens`."""
    return _spaced(phrase) in _spaced(tokens)


def _spaced(tokens: Sequence[str]) -> str:
    return f" {' '.join(_filed(tokens))} "
