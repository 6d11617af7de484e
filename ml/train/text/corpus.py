"""The labelled and unlabelled text in a data folder, with every dev text kept out of training.

The project's own labels are model-made. Those on other people's texts are kept in `labels/` by id, without the text:

- `extra`, `unsure`: `level` and `spam`. `extra-coins`: `coins`, the label toward each coin.
- `headlines`, `other-languages`: `level`, `spam`, `event`, `coins` (every coin named, by its usual ticker) and `stray`
  (not about crypto, or not in its `language`). `headlines` are English, from before October 2024.
- `headlines-test`: the same for later headlines. They are dev rows.
- `headlines-by-coin`, `posts-by-coin`: `level`, `spam`, a headline's `event`, and `coins`, for those that were found.

`written/` holds texts that a model wrote for the project, with the same labels.
"""

import csv
import gzip
import hashlib
import html
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import orjson

from ml.text.scorers import LABELS

Row = dict[str, Any]

OWN_DATA = Path(__file__).parent

_NOT_WORDING = re.compile(r"https?://\S+|@\w+|[\W\d_]+")


def fingerprint(text: str) -> str:
    """What near-copies share: the letters, without links, handles and numbers."""
    return _NOT_WORDING.sub("", html.unescape(text).lower()) or text


@dataclass
class Corpus:
    folder: Path
    own: Path = OWN_DATA

    def dev(self, name: str) -> list[Row]:
        if name == "headlines-test":
            return self._own_labels(name)
        return [row for row in self._published(name) if row["split"] == "dev"]

    def train(self, name: str) -> list[Row]:
        """`name` is a set in the folder's `labelled/`, one of the project's own, or `written`."""
        if name == "written":
            rows = written_rows(self.own)
        elif name == "extra-coins":
            rows = self._own_coins()
        elif (self.own / "labels" / f"{name}.csv").exists():
            rows = self._own_labels(name)
        else:
            rows = [row for row in self._published(name) if row["split"] == "train"]
        return [row for row in rows if fingerprint(row["text"]) not in self._held_out]

    def unlabelled(self) -> list[Row]:
        """History without near-copies and dev texts."""
        distinct = {fingerprint(row["text"]): row for row in self._history.values()}
        return [row for key, row in distinct.items() if key not in self._held_out]

    def everyday(self) -> list[Row]:
        """Posts on other subjects, in many languages."""
        return [row for row in _json_rows(self.folder / "everyday-posts.jsonl.gz") if row["split"] == "train"]

    def glossary(self) -> list[tuple[str, str, str]]:
        """Model-written translations of the words of headlines: the English term, a language, and a term in it."""
        entries = []
        for line in _csv_rows(self.own / "glossary.csv"):
            english = line.pop("en")
            entries += [(english, language, term) for language in line for term in line[language].split(";") if term]
        return entries

    @cached_property
    def _held_out(self) -> set[str]:
        paths = (self.folder / "labelled").glob("*.jsonl.gz")
        rows = [row for path in paths for row in _json_rows(path) if row["split"] == "dev"]
        rows += self.dev("headlines-test")
        rows += [self._history[row["id"]] for row in rows if row.get("id") in self._history]
        return {fingerprint(row["text"]) for row in rows}

    @cached_property
    def _history(self) -> dict[str, Row]:
        paths = sorted((self.folder / "history").glob("*.jsonl.gz"))
        return {row["id"]: row for path in paths for row in _documents(path)}

    def _published(self, name: str) -> list[Row]:
        return _json_rows(self.folder / "labelled" / f"{name}.jsonl.gz")

    def _own_labels(self, name: str) -> list[Row]:
        """Labels whose text is not in the folder are left out."""
        texts = self._history
        if name == "other-languages":
            rows = _json_rows(self.folder / "other-languages.jsonl.gz")
            texts = {f"ol-{hashlib.sha1(row['text'].encode()).hexdigest()[:16]}": row for row in rows}
        lines = _csv_rows(self.own / "labels" / f"{name}.csv")
        rows = [texts[line["id"]] | _labels(line) for line in lines if line["id"] in texts]
        if name.startswith("headlines"):
            return [row | {"text": row["title"], "language": "en"} for row in rows]
        return rows

    def _own_coins(self) -> list[Row]:
        coins: dict[str, dict[str, str]] = defaultdict(dict)
        for line in _csv_rows(self.own / "labels" / "extra-coins.csv"):
            coins[line["id"]][line["coin"]] = _label(int(line["side"]))
        return [row | {"coins": coins[key]} for key, row in self._history.items() if key in coins]


def written_rows(own: Path = OWN_DATA) -> list[Row]:
    return [
        _labels(line) | {"text": line["text"], "language": path.stem}
        for path in sorted((own / "written").glob("*.csv"))
        for line in _csv_rows(path)
    ]


def _label(level: int) -> str:
    return LABELS[(level > 0) - (level < 0) + 1]


def _labels(line: dict[str, str]) -> Row:
    level = int(line["level"])
    row: Row = {"level": level, "label": _label(level), "spam": line["spam"] == "1"}
    if "coins" in line:
        sides = [coin.split(":") for coin in line["coins"].split()]
        row["coins"] = {symbol: _label(int(side)) for symbol, side in sides}
    if "event" in line:
        row["event"] = line["event"]
        row["stray"] = line.get("stray") == "1"
    return row


def _csv_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))


@cache
def _json_rows(path: Path) -> list[Row]:
    with gzip.open(path) as lines:
        return [orjson.loads(line) for line in lines]


@cache
def _documents(path: Path) -> list[Row]:
    documents = []
    with gzip.open(path) as lines:
        for row in map(orjson.loads, lines):
            text = "\n".join(filter(None, (row.get("title"), row.get("text"))))
            documents.append({"id": row["id"], "kind": row["kind"], "title": row.get("title"), "text": text})
    return documents
