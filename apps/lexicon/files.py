"""Lexicons as files: CSV, and VADER's own tab-separated format."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from xxhash import xxh32_hexdigest

from apps.core.errors import Invalid, NotFound
from apps.lexicon import versions
from apps.lexicon.changes import Change, Key, clean
from apps.lexicon.terms import LexiconTermRow
from apps.markets.coins import symbols_by_ticker
from apps.tables.columns import Columns
from apps.tables.numbers import Numbers, is_blank, is_number
from apps.tables.rows import BadRow, FileError, RowError, shown
from apps.tables.streams import open_bytes
from apps.tables.table import Table
from apps.tables.writing import write_csv
from ml.text.lexicon import base_lexicon

MAX_FILE_BYTES = 2_000_000
MAX_ROWS = 50_000
REMOVE = "remove"

_HEADER = ("term", "valence", "coin", "kind", "origin", "exported")
_TOTALS = ("total", "totals", "grand total", "sum", "average")
_STAMP = re.compile(r"v([0-9]{1,9})-[0-9a-f]{8}")
_COLUMNS = Columns(
    {
        "term": "term phrase word token keyword terms words key",
        "valence": "valence score mean_sentiment_rating sentiment weight polarity value",
        "coin": "coin symbol ticker",
        "kind": "kind source_kind",
        "origin": "origin",
        "exported": "exported",
    },
    required=("term", "valence"),
    headerless={width: _HEADER[:width] for width in (2, 3, 4, 5)},
)


class Contents(NamedTuple):
    changes: list[Change]
    unchanged: int
    """Rows that repeat what is in force."""
    bad: list[BadRow]


def read_file(path: Path, state: versions.State, *, mapping: dict[str, str] | None = None) -> Contents:
    """What a file would change in `state`. Terms that it leaves out stay as they are."""
    with open_bytes(path) as stream:
        head = stream.read(MAX_FILE_BYTES + 1)
    if len(head) > MAX_FILE_BYTES or head.count(b"\n") > MAX_ROWS + 1:
        raise FileError(f"A lexicon file may have {MAX_FILE_BYTES:,} bytes, unpacked, and {MAX_ROWS:,} rows.")
    coins, bad, exported_from = symbols_by_ticker(), list[BadRow](), cache(_stamped_state)
    found: dict[Key, tuple[int, Change, bool]] = {}
    table = Table(path, _COLUMNS, mapping=mapping, upload=True)
    line, total = 0, None
    for count, item in enumerate(table.rows()):
        if count == MAX_ROWS:
            raise FileError(f"A lexicon file may have {MAX_ROWS:,} rows.")
        if isinstance(item, BadRow):
            bad.append(item)
            continue
        line, row = item
        try:
            change = _change(row, coins, table.separator)
        except (Invalid, RowError) as error:
            bad.append(BadRow(line, str(error)))
            continue
        # VADER's format has the stamp where a CSV has the kind.
        if stamped := _STAMP.search(f"{row.get('exported')} {row.get('kind')}"):
            seen = exported_from(stamped[0], int(stamped[1]))
            if seen is not None and (now := state.get(change.key)) not in (seen.get(change.key), change.valence):
                done = "removed this override" if now is None else f"set this to {now:+g}"
                bad.append(BadRow(line, f"Someone {done} after the file was exported. Export again to change it."))
                continue
        # The last one holds, as in VADER, whose own file repeats some words.
        if (earlier := found.get(change.key)) and earlier[1] != change:
            bad.append(BadRow(earlier[0], f"Line {line} gives {shown(change.key)} another valence, which is used."))
        total = change if found and change.term in _TOTALS and not stamped and not row.get("origin") else None
        found[change.key] = line, change, str(row.get("origin")).strip().lower() == "override"
    if total and found.get(total.key, (0,))[0] == line:
        del found[total.key]
        bad.append(BadRow(line, f"{shown(total.term)} in the last row is a sheet's total. As a term, move it up."))
    changes = [change for _, change, is_override in found.values() if _alters(change, state, is_override)]
    return Contents(changes, len(found) - len(changes), sorted(bad))


def stamp(version: int) -> str:
    """Names a version in exported rows. The hash tells it from another installation's of that number."""
    return f"v{version}-{xxh32_hexdigest(repr(sorted(map(str, versions.state_of(version).items()))).encode())}"


def _stamped_state(stamped: str, version: int) -> versions.State | None:
    try:
        return versions.state_of(version) if stamp(version) == stamped else None
    except NotFound:
        return None


def _change(row: dict[str, Any], coins: Mapping[str, str], separator: str) -> Change:
    term, cell, coin, kind = (row.get(name) for name in _HEADER[:4])
    if is_number(coin) and (str(kind).startswith("[") or (is_blank(kind) and separator == "\t")):
        coin = kind = None  # VADER's third and fourth columns: the raters' spread and their ratings.
    elif is_number(coin) and str(coin) not in coins and separator == ",":
        raise Invalid(f"{shown(coin)} is not a coin. If the valence is {cell},{coin}, write it with a point.")
    valence = None
    if str(cell).strip().lower() != REMOVE:
        # No valence has thousands, so either mark is a decimal one.
        valence = Numbers(decimal="comma" if "," in str(cell) else "point").read(cell, "valence")
        if valence is None:
            raise Invalid(f"{shown(term or '')} has no valence. To remove its override, write {REMOVE}.")
    coin, kind = (None if is_blank(limit) else str(limit) for limit in (coin, kind))
    return clean(Change("" if term is None else str(term), valence, coin, kind), coins)


def _alters(change: Change, state: versions.State, is_override: bool) -> bool:
    """A shipped valence, repeated, makes no override: an override also steers the neural scorers."""
    if change.key in state or change.valence is None:
        return change.valence != state.get(change.key)
    return is_override or bool(change.coin or change.kind) or change.valence != base_lexicon().get(change.term)


def export_csv(file: TextIO, rows: Iterable[LexiconTermRow], stamped: str = "") -> None:
    file.write("\ufeff")  # Without it Excel spoils emoji.
    write_csv(
        file, _HEADER, ((row["term"], row["valence"], row["coin"], row["kind"], row["origin"], stamped) for row in rows)
    )


def export_vader(file: TextIO, rows: Iterable[LexiconTermRow], stamped: str = "") -> None:
    """The format cannot limit a term to a coin or kind, so such overrides are left out. There were no raters."""
    ratings = f"['{stamped}']" if stamped else "[]"
    file.writelines(
        f"{row['term']}\t{row['valence']}\t0.0\t{ratings}\n" for row in rows if not (row["coin"] or row["kind"])
    )
