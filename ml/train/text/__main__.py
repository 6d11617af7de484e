"""Trains the `neural` scorer from nothing: python -m ml.train.text DATA_FOLDER

Needs the `teacher` extra, unless --no-pretrained is given. The pretrained encoder's vectors are kept in --work.
"""

import argparse
import logging
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from scipy import sparse

from ml.text.batches import tokenise
from ml.text.coins import default_coins
from ml.text.neural import SHIPPED, NeuralScorer
from ml.text.reader import Reader
from ml.train.text import measures, priors, sharing
from ml.train.text.corpus import Corpus
from ml.train.text.lessons import Lessons
from ml.train.text.vocabulary import Words, choose_words

log = logging.getLogger("ml.train.text")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds labelled/, history/ and other-languages.jsonl.gz")
    parser.add_argument("--work", type=Path, default=Path("build/training"))
    parser.add_argument("--output", type=Path, default=SHIPPED / "neural")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--validate", action="store_true", help="keep a tenth of each set aside, and measure on it")
    parser.add_argument("--no-pretrained", action="store_true", help="download no encoder; the model is weaker")
    parser.add_argument("--most-rows", type=int, help="of each source, for a quick trial")
    options = parser.parse_args(arguments)
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("ml").setLevel(logging.INFO)
    options.work.mkdir(parents=True, exist_ok=True)

    corpus = Corpus(options.data)
    lessons = Lessons(corpus, validate=options.validate, most_rows=options.most_rows)
    chosen, weights, known = word_inputs(corpus, lessons, None if options.no_pretrained else options.work)
    examples = lessons.examples()
    log.info("%d words, %d examples", len(chosen.spellings), len(examples))

    from ml.train.text import student

    trained = student.train(chosen.vocabulary, weights, known, examples, options.epochs)
    student.publish(trained, lessons.calibration, options.output)
    if options.validate:
        print_validation(lessons, options.output)


def word_inputs(corpus: Corpus, lessons: Lessons, work: Path | None) -> tuple[Words, sparse.csr_array, np.ndarray]:
    """The words, the weights of their parts, and their priors. Without `work`, no pretrained encoder is used."""
    rows = corpus.unlabelled() + lessons.rows("other-languages", "written")
    english = tokenise([row["text"] for row in rows if row.get("language", "en") == "en"]).token_lists()
    foreign = tokenise([row["text"] for row in rows if row.get("language", "en") != "en"]).token_lists()
    glossary = lessons.glossary()
    # PyTorch stays in a child process, since it does not always live in peace with TensorFlow.
    with ProcessPoolExecutor(1, get_context("spawn")) as child:
        pieces = child.submit(priors.pretrained_pieces).result() if work else []
        chosen = choose_words(english, foreign, [term for _, _, term in glossary], pieces)
        known = np.column_stack([priors.corpus_priors(chosen, english), priors.teachers_priors(chosen)])
        if work:
            english_words = chosen.spellings[: chosen.english]
            vectors = child.submit(priors.pretrained_vectors, english_words, chosen.spellings, work).result()
            known = np.column_stack([known, priors.pretrained_priors(chosen, *vectors)])
    translated = sparse.eye_array(len(known), dtype=np.float32) + sharing.translations(chosen, glossary)
    weights = translated @ sharing.spelling_parts(chosen.vocabulary.words)
    return chosen, weights.tocsr(), (translated @ known).astype(np.float32)


def print_validation(lessons: Lessons, folder: Path) -> None:
    reader = Reader(NeuralScorer(folder), default_coins())
    foreign = lessons.kept_aside("other-languages") + lessons.kept_aside("written")
    foreign = [row for row in foreign if row["language"] != "en" and not row["stray"]]
    for line in measures.report(reader, lessons.kept_aside, foreign=foreign, headlines=lessons.kept_aside("headlines")):
        print(line)


if __name__ == "__main__":
    main()
