"""Accuracy and speed of the scorers: python -m benchmarks.scoring --data DIR

DIR holds the labelled/ and history/ sets named in docs/model-card.md. Accuracy is on their dev rows. Speed is CPU time
on one core, beside stock VADER, on texts that the process has not seen before.
"""

import argparse
import gzip
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import orjson
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from ml.text.coins import default_coins
from ml.text.reader import Reader
from ml.text.scorers import DEFAULT_SCORER, load_scorer
from ml.train.text import measures
from ml.train.text.corpus import Corpus
from tests.support.installation import Installation

BATCH, MOST_TEXTS = 1000, 25_000
BARE_VADER = """
import json, sys
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer
analyzer = SentimentIntensityAnalyzer()
for line in open(sys.argv[1], encoding="utf-8"):
    print(json.dumps(analyzer.polarity_scores(json.loads(line)["text"])))
"""


def accuracy(reader: Reader, corpus: Corpus) -> None:
    foreign, headlines = corpus.dev("crypto-languages"), corpus.dev("headlines-test")
    for line in measures.report(reader, corpus.dev, foreign=foreign, headlines=headlines):
        print(f"  {line}")


def texts_of(path: Path) -> list[str]:
    with gzip.open(path) as lines:
        return ["\n".join(filter(None, (row.get("title"), row.get("text")))) for row in map(orjson.loads, lines)]


def speed(reader: Reader, path: Path) -> None:
    """Reading a batch, with coins, and writing its results as JSON."""
    texts = texts_of(path)
    texts = random.sample(texts, min(len(texts), MOST_TEXTS))
    vader = SentimentIntensityAnalyzer()
    ours = stock = 0.0
    for start in range(0, len(texts), BATCH):
        batch, begun = texts[start : start + BATCH], time.process_time()
        list(map(orjson.dumps, reader.read(batch).results()))
        between = time.process_time()
        for text in batch:
            vader.polarity_scores(text)
        ours, stock = ours + between - begun, stock + time.process_time() - between
    count = len(texts)
    print(f"  {path.name}: {count / ours:,.0f}/s, {stock / ours:.2f} times VADER's {count / stock:,.0f}/s")


def whole_command(path: Path) -> None:
    """`cryptosent score` on a whole file, start-up included, beside a script that prints VADER's scores as JSON."""
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder), hosted=False) as service:
        texts = Path(folder) / "texts.jsonl"
        texts.write_bytes(b"\n".join(orjson.dumps({"text": text}) for text in texts_of(path)[:100_000]))
        service.run("score", "-", input="")
        begun = os.times()
        service.run("score", texts)
        between = os.times()
        subprocess.run([sys.executable, "-c", BARE_VADER, texts], capture_output=True, check=True)
        ours, stock = sum(between[2:4]) - sum(begun[2:4]), sum(os.times()[2:4]) - sum(between[2:4])
    print(f"  {path.name}, the command: {ours:.1f} s, {stock / ours:.2f} times VADER's speed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--scorers", default="neural,lstm,rntn,lexicon,vader")
    parser.add_argument("--model", type=Path, help="a model folder, in place of the shipped one")
    parser.add_argument("--only", choices=("accuracy", "speed"))
    options = parser.parse_args()
    random.seed(0)
    for name in options.scorers.split(","):
        print(name)
        reader = Reader(load_scorer(name, options.model), default_coins())
        if options.only != "accuracy" and name != "vader":
            for pattern in ("news-*", "twitter-*", "reddit-bitcoin-*"):
                speed(reader, path := next((options.data / "history").glob(pattern)))
                if name == DEFAULT_SCORER:
                    whole_command(path)
            if name == DEFAULT_SCORER:
                speed(reader, options.data / "other-languages.jsonl.gz")
        if options.only != "speed":
            accuracy(reader, Corpus(options.data))


if __name__ == "__main__":
    main()
