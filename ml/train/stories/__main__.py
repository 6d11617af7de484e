"""Fits how headlines are grouped into stories, and measures it: python -m ml.train.stories DATA_FOLDER"""

import csv
import gzip
import json
import sys
from collections import Counter, defaultdict
from datetime import datetime
from importlib.resources import files
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from ml.stories import grouping, terms
from ml.stories.grouping import Report, Stories, Weights
from ml.text.coins import default_coins
from ml.text.reader import Reader
from ml.text.scorers import DEFAULT_SCORER, EVENTS, load_scorer
from ml.train.text.corpus import Corpus

SHIPPED = Path(str(files("ml.stories")))
FEWEST = 8
Day = list[tuple[Report, int]]
"""Reports in time order, each with its labelled story."""


def main(folder: Path) -> None:
    with gzip.open(folder / "history/news-2017-2024.jsonl.gz") as lines:
        news = {row["id"]: row for row in map(json.loads, lines) if row.get("title")}
    with Path(__file__).with_name("labels.csv").open() as lines:
        labels = list(csv.DictReader(lines))
    reader = Reader(load_scorer(DEFAULT_SCORER), default_coins(), ())
    unlabelled = [row["text"] for row in Corpus(folder).unlabelled() if row["id"] in news]
    labelled = {news[label["id"]]["title"] for label in labels}
    count_terms([title for text in unlabelled if (title := text.partition("\n")[0]) not in labelled], reader)
    train, test = (days([one for one in labels if one["split"] == split], news, reader) for split in ("train", "test"))
    weights = fit(train)
    (SHIPPED / "weights.json").write_text(json.dumps(weights._asdict()) + "\n")
    for name, some in (("train", train), ("test", test)):
        print(
            f"{name}: {sum(map(len, some))} headlines; "
            + "precision {:.3f}, recall {:.3f}, F1 {:.3f}".format(*measure(some, weights))
        )
    apart = [[(report._replace(language=str(at)), story) for at, (report, story) in enumerate(day)] for day in test]
    print(
        "test, as if no two shared a language: precision {:.3f}, recall {:.3f}, F1 {:.3f}".format(
            *measure(apart, weights)
        )
    )


def count_terms(headlines: list[str], reader: Reader) -> None:
    counts = Counter(term for headline in headlines for term in terms.split(headline)[0])
    counts.update(f"${symbol}" for symbol in reader.read(headlines).mention_symbol)
    common = {term: count for term, count in sorted(counts.items()) if count >= FEWEST}
    table = {"headlines": len(headlines), "fewest": FEWEST, "terms": common}
    (SHIPPED / "frequencies.json").write_text(json.dumps(table, ensure_ascii=False, separators=(",", ":")), "utf-8")


def days(labels: list[dict[str, str]], news: dict[str, dict], reader: Reader) -> list[Day]:
    rows = [news[label["id"]] for label in labels]
    found: defaultdict[str, Day] = defaultdict(list)
    for label, row, said in zip(labels, rows, reader.read([row["title"] for row in rows]).results(), strict=True):
        time = int(datetime.fromisoformat(row["published_at"]).timestamp())
        own = terms.terms_of(row["title"], [coin["symbol"] for coin in said["coins"]])
        found[label["day"]].append((Report(time, own, EVENTS.index(said["event"]), "en"), int(label["story"])))
    return list(found.values())


def fit(labelled: list[Day]) -> Weights:
    """Each report is set against the labelled stories as they stood when it came."""
    same_language, any_language, belongs = [], [], []
    for day in labelled:
        stories = Stories(Weights([], [], 0))
        for report, own in day:
            for story in stories.candidates(report):
                same_language.append(grouping.features(report, story))
                any_language.append(grouping.features_in_any_language(report, story))
                belongs.append(story.id == own)
            stories.add(report, own)
    fitted = [
        LogisticRegression(C=10, fit_intercept=False, max_iter=1000).fit(table, belongs).coef_[0].round(3).tolist()
        for table in (same_language, any_language)
    ]
    choices = [Weights(fitted[0], fitted[1], threshold) for threshold in np.arange(-1, 0.6, 0.25).tolist()]
    return max(choices, key=lambda weights: measure(labelled, weights)[2])


def measure(labelled: list[Day], weights: Weights) -> tuple[float, float, float]:
    """Precision, recall and F1 over all pairs of headlines on one day."""
    both = grouped = wanted = 0
    for day in labelled:
        stories, pairs = Stories(weights), []
        for number, (report, own) in enumerate(day, 1):
            stories.add(report, given := stories.match(report) or number)
            pairs.append((given, own))
        both += _pairs(Counter(pairs))
        grouped += _pairs(Counter(given for given, _ in pairs))
        wanted += _pairs(Counter(own for _, own in pairs))
    return both / max(grouped, 1), both / wanted, 2 * both / (grouped + wanted)


def _pairs(sizes: Counter) -> int:
    return sum(size * (size - 1) // 2 for size in sizes.values())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
