"""Trains the coin finder.

python -m ml.train.finder DATA_FOLDER [--output FILE] [--validate]
"""

import argparse
from dataclasses import replace
from pathlib import Path

from ml.text.coins import default_coins
from ml.text.finder.model import SHIPPED, Model
from ml.text.mentions import CoinFinder
from ml.train.finder import measures
from ml.train.finder.context import fit_context
from ml.train.finder.decision import fit_decision
from ml.train.finder.examples import Examples, everyday_posts, is_validation, lookalikes
from ml.train.finder.topic import fit_topic
from ml.train.finder.usage import count_usage
from ml.train.text.corpus import Corpus


def train(examples: Examples) -> Model:
    model = count_usage(examples)
    model = replace(model, context=fit_context(examples, model), topic=fit_topic(examples, model))
    return replace(model, decision=fit_decision(examples, model))


def validate(model: Model, examples: Examples) -> None:
    finder, corpus = CoinFinder(default_coins(), model), examples.corpus
    rows = [row for row in examples.every_labelled if is_validation(row.text)]
    for group in sorted({row.group for row in rows}):
        print(f"{group}:", measures.accuracy(finder, [row for row in rows if row.group == group]))
    for name, posts in (("everyday posts", everyday_posts(corpus.folder, "train")), ("lookalikes", lookalikes())):
        print(f"{name}:", measures.given_a_coin(finder, list(filter(is_validation, posts))))
    for name in ("crypto-tweets", "crypto-stocktwits"):
        print(f"{name}:", measures.keeping_their_coins(finder, [row["text"] for row in corpus.train(name)]))


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains the coin finder.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", type=Path, help="by default, the shipped model; with --validate, nowhere")
    parser.add_argument("--validate", action="store_true", help="hold back a sixth of the rows and measure on them")
    options = parser.parse_args()
    examples = Examples(Corpus(options.data), options.validate)
    model = train(examples)
    if options.validate:
        validate(model, examples)
    if options.output or not options.validate:
        model.save(options.output or SHIPPED)


if __name__ == "__main__":
    main()
