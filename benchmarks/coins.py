"""Accuracy and speed of the coin finder: python -m benchmarks.coins --data DIR

DIR holds the sets named in docs/model-card.md. Accuracy is on rows that were not trained on. Speed is CPU time on one
core, on headlines that the process has not seen before.
"""

import argparse
import time
from pathlib import Path
from statistics import mean

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from ml.text.batches import tokenise
from ml.text.coins import default_coins
from ml.text.mentions import CoinFinder
from ml.train.finder import measures
from ml.train.finder.examples import FIRST_FORTY, everyday_posts, labelled
from ml.train.text.corpus import Corpus

BATCH, BATCHES = 2000, 20


def accuracy(finder: CoinFinder, corpus: Corpus) -> None:
    headlines, listed = labelled(corpus.dev("headlines-test")), set(finder.symbols)
    only_listed = [row._replace(coins=row.coins & listed) for row in headlines]
    with_unlisted = [row.text for row in headlines if row.coins - listed]
    without = [row.text for row in headlines if row.coins <= listed]
    print("Headlines, every coin named:", measures.accuracy(finder, headlines))
    print("  listed coins only:", measures.accuracy(finder, only_listed))
    print("  of those that name an unlisted coin:", measures.with_another_coin(finder, with_unlisted))
    print("  of the others:", measures.with_another_coin(finder, without))
    forty = labelled(corpus.dev("mentions-model-labelled"), "forty", judged=FIRST_FORTY)
    print("mentions-model-labelled, its 40 coins:", measures.accuracy(finder, forty))
    languages = labelled(corpus.dev("crypto-languages"))
    print("crypto-languages:", measures.accuracy(finder, languages))
    for language in sorted({row.group for row in languages}):
        print(f"  {language}:", measures.accuracy(finder, [row for row in languages if row.group == language]))
    print("Everyday posts, as general:", measures.given_a_coin(finder, everyday_posts(corpus.folder, "dev")))
    for name in ("crypto-tweets", "crypto-stocktwits", "crypto-languages"):
        print(f"{name}, as general:", measures.keeping_their_coins(finder, [row["text"] for row in corpus.dev(name)]))
    for kind in ("twitter", "reddit"):
        posts = [row["text"] for row in corpus.dev("crypto-model-labelled") if row["kind"] == kind]
        print(f"crypto-model-labelled's {kind} posts, as general:", measures.keeping_their_coins(finder, posts))


def speed(finder: CoinFinder, corpus: Corpus) -> None:
    headlines = [row["title"] for row in corpus.unlabelled() if row["kind"] == "news" and row["title"]]
    vader, own, vaders = SentimentIntensityAnalyzer(), [], []
    for at in range(0, BATCH * BATCHES, BATCH):
        batch = tokenise(headlines[at : at + BATCH])
        started = time.process_time()
        finder.find_all(batch)
        between = time.process_time()
        for text in batch.texts:
            vader.polarity_scores(text)
        own.append((between - started) / BATCH * 1e6)
        vaders.append((time.process_time() - between) / BATCH * 1e6)
    print(f"{mean(own):.1f} µs a headline after tokenising, {mean(own[-5:]):.1f} at the end; VADER {mean(vaders):.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    corpus = Corpus(parser.parse_args().data)
    started = time.process_time()
    finder = CoinFinder(default_coins())
    print(f"{len(finder.symbols):,} coins, ready in {time.process_time() - started:.2f} s")
    speed(finder, corpus)
    accuracy(finder, corpus)


if __name__ == "__main__":
    main()
