import gzip
import json

import numpy as np
import pytest

from ml.text.batches import PassageBatch
from ml.text.neural import STEPS, network_input
from ml.text.reader import Reader
from ml.text.scorers import Passage, load_scorer
from ml.text.tokens import tokens
from ml.train.text.corpus import Corpus


def test_dev_texts_and_their_near_copies_are_kept_out_of_training(tmp_path):
    def write(name, *rows):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))

    write("labelled/a.jsonl.gz", {"text": "BTC hits 60k", "split": "dev"})
    write("labelled/b.jsonl.gz", {"text": "btc hits 70k!", "split": "train"}, {"text": "kept", "split": "train"})
    write(
        "history/h.jsonl.gz",
        {"id": "1", "kind": "news", "title": "BTC hits 60k https://a.example"},
        {"id": "2", "kind": "news", "title": "also", "text": "kept"},
    )
    assert [row["text"] for row in Corpus(tmp_path).train("b")] == ["kept"]
    assert [row["text"] for row in Corpus(tmp_path).unlabelled()] == ["also\nkept"]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "tolerance"), [("neural", 0.05), ("lstm", 1e-4)])
def test_the_shipped_graph_agrees_with_its_keras_weights(name, tolerance):
    from scipy.special import softmax

    from ml.train.text.generated import sentences
    from ml.train.text.saving import load_network

    scorer, (vocabulary, table) = load_scorer(name), (load_scorer(name).vocabulary, load_scorer(name).table)
    network = load_network(scorer.folder, scorer.manifest)
    texts = [tokens(text) for text, _ in sentences(40, seed=9)]
    served = scorer.predict([Passage("", text) for text in texts]).levels
    for members, rows in vocabulary.encode(PassageBatch.of([Passage("", text) for text in texts])):
        logits = network(network_input(vocabulary, table, rows) / np.float32(STEPS)).numpy()
        np.testing.assert_allclose(served[members], softmax(logits[:, :5], axis=1), atol=tolerance)


@pytest.mark.slow
def test_fine_tuning_teaches_new_slang_and_keeps_the_old(tmp_path):
    from ml.train.text.finetune import finetune

    frames = ["{} got {}", "{} is so {} today", "looks like {} will be {}", "{}: {} again"]
    taught = [
        (frame.format(coin, word), level)
        for frame in frames
        for coin in ("BTC", "Solana")
        for word, level in (("zorbled", -2), ("quaxed", 2))
    ]
    finetune("neural", None, *zip(*taught, strict=True), ["Ether rallies to a record"], tmp_path / "new")

    texts = ["Litecoin was zorbled", "Litecoin was quaxed", "Exchange hacked", "XRP surges", "How do fees work?"]
    assert Reader(load_scorer("neural", tmp_path / "new"), ()).read(texts).label.tolist() == [-1, 1, -1, 1, 0]
    assert Reader(load_scorer("neural"), ()).read(texts[:2]).label.tolist() != [-1, 1]
    assert "zorbled" not in load_scorer("neural", tmp_path / "new").vocabulary.words
    with pytest.raises(ValueError, match="not empty"):
        finetune("neural", None, ["a"], [1], [], tmp_path / "new")
