"""Importing a list of coins."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from apps.core.errors import Refusal
from apps.markets.editing import MAX_COINS, CoinList, Entry, clean_name, clean_ticker, editing
from apps.markets.ranks import is_named
from apps.tables.columns import Columns
from apps.tables.numbers import is_blank
from apps.tables.rows import BadRow, FileError, RowError, shown
from apps.tables.table import Table

MAX_ROWS = 2 * MAX_COINS

_COLUMNS = Columns(
    {
        "symbol": "symbol ticker code",
        "name": "name coin_name coin",
        "aliases": "aliases alias other_names",
        "rank": "rank market_cap_rank cmc_rank",
        "tickers": "tickers former_tickers",
        "not_phrases": "not_phrases",
    },
    required=("symbol", "name"),
)
_LISTS = ("aliases", "tickers", "not_phrases")
_SEPARATOR = re.compile(r"[;|,\n]")
_THOUSANDS = re.compile(r"(?<=\d)[,.'\s](?=\d{3}(?!\d|[eE]))")


class Outcome(NamedTuple):
    counts: Counter[str]  # added, changed and unchanged
    bad: list[BadRow]


def import_coins(path: Path, mapping: Mapping[str, str] | None = None) -> Outcome:
    """New symbols are added. A known coin gains the file's aliases and rank, and loses nothing."""
    rows = list(islice(Table(path, _COLUMNS, mapping=mapping).rows(), MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise FileError(f"A list of coins may have {MAX_ROWS:,} rows.")
    outcome = Outcome(Counter(), [])
    with editing() as coins:
        for item in rows:
            if isinstance(item, BadRow):
                outcome.bad.append(item)
                continue
            try:
                outcome.counts[_merge(coins, _entry(item[1]))] += 1
            except Refusal as error:
                outcome.bad.append(BadRow(item[0], f"{error.field}: {error}"))
            except RowError as error:
                outcome.bad.append(BadRow(item[0], str(error)))
    return outcome


def _merge(coins: CoinList, given: Entry) -> str:
    known = coins.find(given.symbol)
    if known is None:
        coins.add(given)
        return "added"
    # Many coins share a ticker, and another's aliases would put its texts into this one's series.
    if not is_named(given.name, known.symbol, known.name, *known.aliases, *known.tickers):
        raise RowError("name", f"{given.symbol} is {known.name} here, not {shown(given.name)}. Admin can rename it.")
    lists = {name: getattr(known, name) + getattr(given, name) for name in _LISTS}
    merged = coins.change(replace(known, rank=known.rank if given.rank is None else given.rank, **lists))
    return "unchanged" if merged == known else "changed"


def _entry(row: dict[str, Any]) -> Entry:
    rank = None if is_blank(row.get("rank")) else _rank(row["rank"])
    lists: dict[str, Any] = {name: _listed(name, row.get(name)) for name in _LISTS}
    return Entry(
        clean_ticker(_text("symbol", row.get("symbol"))), clean_name(_text("name", row.get("name"))), rank, **lists
    )


def _rank(cell: Any) -> int | None:
    """A rank is whole, so a mark before three digits divides thousands. Some lists write 0 for none."""
    with suppress(ValueError):
        rank = float(_THOUSANDS.sub("", str(cell)).strip("# ").replace(",", "."))
        if rank.is_integer():
            return int(rank) or None
    raise RowError("rank", f"{shown(cell)} is not a whole number.")


def _text(field: str, cell: Any) -> str:
    if cell is None or cell == "" or isinstance(cell, list | dict | bool):
        raise RowError(field, "is empty." if cell in (None, "") else f"{shown(cell)} is not text.")
    return str(cell)


def _listed(field: str, cell: Any) -> list[str]:
    """A list, or names with `;`, `|` or `,` between them. pandas saves a list as `['a', 'b']`."""
    parts = cell if isinstance(cell, list) else [] if is_blank(cell) else _SEPARATOR.split(_text(field, cell))
    return [name for part in parts if part and (name := _text(field, part).strip(" []'\""))]
