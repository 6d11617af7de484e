"""The four-column file: an undated day a row, with the close, then news, Twitter and Reddit sentiment from 1 to 10."""

import math
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np

from apps.core.errors import Invalid
from apps.forecasts.history import day_of
from apps.markets import candles
from apps.markets.coins import get_coin
from apps.sentiment.reading.series import View
from apps.tables.columns import Columns
from apps.tables.rows import BadRow, FileError, RowError
from apps.tables.table import Table
from ml.forecast.history import PRICE, History

KINDS = ("news", "twitter", "reddit")
FIELDS = ("close", *KINDS)
NEUTRAL, HALF_RANGE = 5.5, 4.5
FIRST_DAY = date(2000, 1, 1)  # models want dates, and any will do
_NAMED = 20
_COLUMNS = Columns(
    {"close": "close price", **{kind: f"{kind} {kind}_sentiment" for kind in KINDS}},
    required=FIELDS,
    headerless={4: FIELDS},
    whole_rows=True,
)


def lines(*, coin: str, starts: range, first: bool = False, fill_quiet: bool = False) -> list[str]:
    """The rows have no dates, so one missing value refuses the whole range."""
    coin_id = get_coin(coin).pk
    closes = candles.closes(coin_id, starts)
    missing, scores = {"no close": np.array([start not in closes for start in starts])}, []
    for kind in KINDS:
        series = View(starts, kinds=[kind], first=first).series(coin_id)
        missing[f"no {kind} source"] = series.gap
        if not fill_quiet:
            missing[f"no {kind} documents (--fill-quiet writes 5.5)"] = np.isnan(series.mean) & ~series.gap
        scores.append(NEUTRAL + HALF_RANGE * np.nan_to_num(series.mean))
    if gaps := [f"{what}: {_name_days(starts, where)}" for what, where in missing.items() if where.any()]:
        raise Invalid("\n  ".join(["The range has gaps, and the file has no dates to show them.", *gaps]))
    return [
        ";  ".join([_price(closes[start]), *(f"{score:.5f}" for score in day)])
        for start, *day in zip(starts, *scores, strict=True)
    ]


def _price(close: float) -> str:
    """Two decimals, or as many as six significant digits need."""
    return f"{close:.{max(2, 5 - math.floor(math.log10(close)))}f}"


def _name_days(starts: range, where: np.ndarray) -> str:
    edges = np.flatnonzero(np.diff(np.r_[0, where, 0])).reshape(-1, 2)
    runs = [(day_of(starts[low]), day_of(starts[high - 1])) for low, high in edges]
    named = ", ".join(str(first) if first == last else f"{first} to {last}" for first, last in runs[:_NAMED])
    return f"{named} and {len(runs) - _NAMED} more" if len(runs) > _NAMED else named


def read(path: Path) -> History:
    """Skipping a bad row would shift every later day, so one refuses the file."""
    rows = []
    try:
        table = Table(path, _COLUMNS)
        numbers = table.numbers(*FIELDS)
        for item in table.rows():
            if isinstance(item, BadRow):
                raise FileError(f"Line {item.line}: {item.message}")
            line, cells = item
            try:
                close, *scores = (numbers.read(cells.get(name), name) for name in FIELDS)
            except RowError as error:
                raise FileError(f"Line {line}: {error}") from None
            if close is None or close <= 0 or not all(score is not None and 1 <= score <= 10 for score in scores):
                raise FileError(f"Line {line}: expected a positive close and three sentiments from 1 to 10.")
            rows.append([close, *scores])
    except (FileError, OSError) as error:
        raise Invalid(f"{path.name}: {error}", field="file") from None
    grid = np.array(rows, dtype=float).reshape(-1, len(FIELDS))
    means = {f"sentiment:{kind}:mean": (grid[:, [n]] - NEUTRAL) / HALF_RANGE for n, kind in enumerate(KINDS, 1)}
    return replace(History.of(PRICE, FIRST_DAY, ("FILE",), grid[:, :1]), inputs=means)
