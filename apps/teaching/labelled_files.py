"""Reading a user's file of texts and their sentiment."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from apps.documents.records import MAX_TEXT_LENGTH, full_text
from apps.tables.columns import Columns, plain
from apps.tables.rows import BadRow, FileError, shown
from apps.tables.table import Table

MOST_ROWS = 200_000
_SIDES = {-1: "negative neg bearish bear", 0: "neutral neu", 1: "positive pos bullish bull"}
_NAMES = {start + name: side for side, names in _SIDES.items() for name in names.split() for start in ("", "very")}
_WHOLE_NUMBER = re.compile(r"([+-]?[0-9]{1,3})(?:[.,]0+)?")


def _holds_labels(name: str, values: Sequence[Any]) -> int:
    labels = [_spelling(str(value)[:100]) for value in values]
    if sum(label in _NAMES for label in labels) * 2 > len(labels):
        return 2
    return int(all(isinstance(label, int) for label in labels) and 1 < len(set(labels)) <= 5)


def _holds_texts(name: str, values: Sequence[Any]) -> int:
    texts = [value for value in values if isinstance(value, str) and any(map(str.isalpha, value[:200]))]
    if len(texts) * 2 <= len(values):
        return 0
    return 2 if sum(len(text.split()) for text in texts) > 3 * len(texts) else 1


COLUMNS = Columns(
    {
        "text": "text sentence tweet body content comment post message phrase news",
        "title": "title headline",
        "label": "label sentiment level class polarity",
    },
    required=("text title", "label"),
    known_by={"label": _holds_labels, "text": _holds_texts},
)


class LabelledFile(NamedTuple):
    texts: list[str]
    labels: list[int]  # -1, 0 or 1
    bad_rows: list[BadRow]


def read_labelled(path: Path, *, mapping: Mapping[str, str], meanings: Mapping[str, str]) -> LabelledFile:
    """`meanings` says what the file's own labels stand for, as in {"0": "negative"}."""
    rows, bad = [], []
    for count, item in enumerate(Table(path, COLUMNS, mapping=mapping).rows()):
        if count == MOST_ROWS:
            raise FileError(f"The file has more than {MOST_ROWS:,} rows. Evaluate a sample of it.")
        if isinstance(item, BadRow):
            bad.append(item)
            continue
        line, row = item
        text = full_text(_cell(row.get("title")), _cell(row.get("text")))
        if 0 < len(text) <= MAX_TEXT_LENGTH:
            rows.append((line, text, _cell(row.get("label"))))
        else:
            bad.append(BadRow(line, f"text: must have from 1 to {MAX_TEXT_LENGTH:,} characters"))

    sides = _sides({_spelling(label) for _, _, label in rows}, meanings)
    found = LabelledFile([], [], bad)
    for line, text, label in rows:
        if (side := sides.get(_spelling(label))) is None:
            bad.append(BadRow(line, f"label: {shown(label)} is not negative, neutral, positive, or -2 to 2"))
        else:
            found.texts.append(text)
            found.labels.append(side)
    bad.sort()
    return found


def _cell(value: Any) -> str:
    return "" if value is None or isinstance(value, list) else str(value).strip()


def _spelling(label: str) -> int | str:
    number = _WHOLE_NUMBER.fullmatch(label.strip().replace("−", "-"))
    return int(number[1]) if number else plain(label) if any(map(str.isalpha, label)) else label


def _sides(used: set[int | str], meanings: Mapping[str, str]) -> dict[int | str, int]:
    sides: dict[int | str, int] = dict(_NAMES.items())
    for label, meaning in meanings.items():
        if plain(meaning) not in _NAMES:
            raise FileError(f"--label {label}={meaning}: a label must stand for negative, neutral or positive.")
        sides[_spelling(label)] = _NAMES[plain(meaning)]
    numbers = {label for label in used if isinstance(label, int)}
    if unexplained := sorted(numbers - sides.keys()):
        # Without a minus sign, 0 may be negative or neutral, and 1 anything.
        if not numbers & {-1, -2} or numbers & sides.keys():
            raise FileError(
                f"The labels {', '.join(map(str, unexplained[:10]))} could mean several things. "
                "Say what each stands for, as in --label 0=negative --label 1=positive."
            )
        return {-2: -1, -1: -1, 0: 0, 1: 1, 2: 1, **sides}
    return sides
