"""How well a reader does on labelled rows. Each measure is a line of text."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ml.text.evaluation import Evaluation, evaluate, macro_f1
from ml.text.reader import Reader
from ml.text.scorers import EVENTS, LABELS
from ml.train.text.corpus import Row

ENGLISH_SETS = ("crypto-news", "crypto-reddit", "crypto-tweets", "crypto-stocktwits")


def report(
    reader: Reader, rows_of: Callable[[str], list[Row]], *, foreign: Sequence[Row], headlines: Sequence[Row]
) -> Iterator[str]:
    results = {name: _sentiment(reader, rows_of(name)) for name in (*ENGLISH_SETS, "crypto-model-labelled")}
    yield _listing("macro-F1", {name: result.macro_f1 for name, result in results.items()})
    yield f"mean of the first four: {np.mean([results[name].macro_f1 for name in ENGLISH_SETS]):.3f}"
    yield _listing("calibration error", {name: result.calibration_error for name, result in results.items()})
    yield _levels_and_spam(reader, rows_of("crypto-model-labelled"))
    yield "English coins: " + _coins(reader, rows_of("mentions-model-labelled"))
    yield from _languages(reader, foreign)
    yield "foreign coins: " + _coins(reader, foreign)
    yield "headlines' coins: " + _coins(reader, headlines)
    yield from _events(reader, headlines)


def _sentiment(reader: Reader, rows: Sequence[Row]) -> Evaluation:
    return evaluate(reader, [row["text"] for row in rows], [LABELS.index(row["label"]) - 1 for row in rows])


def _levels_and_spam(reader: Reader, rows: Sequence[Row]) -> str:
    readings = reader.read([row["text"] for row in rows])
    right = np.mean(readings.level == [row["level"] for row in rows])
    spam = np.array([row["spam"] for row in rows])
    caught = (spam & readings.spam).sum()
    precision, recall = caught / max(readings.spam.sum(), 1), caught / max(spam.sum(), 1)
    return f"five levels right {right:.3f}; spam precision {precision:.3f}, recall {recall:.3f}"


def _coins(reader: Reader, rows: Sequence[Row]) -> str:
    """A set may label only some coins, so those that it never names are not counted as found wrongly."""
    labelled = {symbol for row in rows for symbol in row["coins"]}
    count = Counter[str]()
    for row, result in zip(rows, reader.read([row["text"] for row in rows]).results(), strict=True):
        said = {coin["symbol"]: coin["label"] for coin in result["coins"] if coin["symbol"] in labelled}
        count.update(real=len(row["coins"]), said=len(said), found=len(said.keys() & row["coins"]))
        count.update(right=len(said.items() & row["coins"].items()))
    f1 = 2 * count["found"] / max(count["real"] + count["said"], 1)
    right, of_found = count["right"] / max(count["real"], 1), count["right"] / max(count["found"], 1)
    return f"mention F1 {f1:.3f}; labels right {right:.3f} of {count['real']}, {of_found:.3f} of those found"


def _languages(reader: Reader, rows: Sequence[Row]) -> Iterator[str]:
    by_language = defaultdict(list)
    for row in sorted(rows, key=lambda row: row["language"]):
        by_language[row["language"]].append(row)
    scores = {language: _sentiment(reader, own).macro_f1 for language, own in by_language.items()}
    yield _listing("macro-F1", scores | {"mean": float(np.mean(list(scores.values())))})
    found = reader.read([row["text"] for row in rows]).language
    right = [language == row["language"] for language, row in zip(found, rows, strict=True)]
    yield f"language right {np.mean(right):.3f} of {len(rows)}"


def _events(reader: Reader, rows: Sequence[Row]) -> Iterator[str]:
    truth = np.array([EVENTS.index(row["event"]) for row in rows])
    said = reader.read([row["text"] for row in rows]).event
    yield f"events: macro-F1 {macro_f1(truth, said):.3f}, right {np.mean(truth == said):.3f} of {len(rows)}"
    by_type = {}
    for event in np.unique(truth):
        real, found = truth == event, said == event
        by_type[f"{EVENTS[event]} ({real.sum()})"] = 2 * (real & found).sum() / (real.sum() + found.sum())
    yield _listing("F1", by_type)


def _listing(title: str, figures: dict[str, float]) -> str:
    return f"{title}: " + ", ".join(f"{name} {figure:.3f}" for name, figure in figures.items())
