import gzip
import json

import numpy as np
import pytest

from ml.text.coins import default_coins
from ml.text.neural import LEVELS, chances, network_input
from ml.text.reader import Reader
from ml.text.scorers import load_scorer
from ml.train.text import generated
from ml.train.text.corpus import Corpus
from ml.train.text.examples import as_passages, shown
from ml.train.text.sharing import translations
from ml.train.text.vocabulary import choose_words


def write(path, rows):
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))


def test_dev_texts_and_their_near_copies_are_kept_out_of_training(tmp_path):
    write(tmp_path / "labelled/a.jsonl.gz", [{"text": "BTC hits 60k", "split": "dev"}])
    write(tmp_path / "labelled/b.jsonl.gz", [{"text": text, "split": "train"} for text in ("btc hits 70k!", "kept")])
    history = [
        {"id": "1", "kind": "news", "title": "BTC hits 60k https://a.example"},
        {"id": "2", "kind": "news", "title": "also", "text": "kept"},
    ]
    write(tmp_path / "history/h.jsonl.gz", history)
    assert [row["text"] for row in Corpus(tmp_path).train("b")] == ["kept"]
    assert [row["text"] for row in Corpus(tmp_path).unlabelled()] == ["also\nkept"]


def test_a_foreign_word_and_its_inflections_share_the_vector_of_its_translation():
    glossary = [("crash", "ru", "обвал"), ("crash", "zh", "暴跌")]
    chosen = choose_words([["crash"]] * 10, [["обвалился", "вчера"]], ["обвал", "暴跌"], ["大暴跌"])
    words, shared = chosen.vocabulary.words, translations(chosen, glossary)
    assert {words[row] for row in shared[:, [words.index("crash")]].nonzero()[0]} == {
        "обвал",
        "обвалился",
        "暴跌",
        "大暴跌",
    }


@pytest.mark.slow
def test_the_command_trains_a_working_model_from_an_empty_folder(tmp_path):
    from ml.train.text.__main__ import main

    labels = {-1: "negative", 0: "neutral", 1: "positive"}
    rows = [
        {"id": str(n), "kind": "news", "text": text, "split": "train", "label": labels[side]}
        | {"level": side, "spam": False, "coins": {"BTC": labels[side]}, "target": "it"}
        for n, (text, side) in enumerate(generated.sentences(2000, seed=5))
    ]
    sided = [row for row in rows[:300] if row["level"]]
    for name in ("news", "tweets", "reddit", "stocktwits"):
        write(tmp_path / f"data/labelled/crypto-{name}.jsonl.gz", sided)
    for name in ("crypto-model-labelled", "mentions-model-labelled", "finance-news", "finance-entities-sentfin"):
        write(tmp_path / f"data/labelled/{name}.jsonl.gz", rows)
    write(tmp_path / "data/labelled/finance-tweets.jsonl.gz", rows)
    write(tmp_path / "data/history/posts.jsonl.gz", rows)
    write(tmp_path / "data/other-languages.jsonl.gz", [])

    options = f"--work {tmp_path}/work --output {tmp_path}/model --no-pretrained --most-rows 500 --epochs 4"
    main([str(tmp_path / "data"), *options.split()])

    reader = Reader(load_scorer("neural", tmp_path / "model"), default_coins())
    texts, sides = zip(*((text, side) for text, side in generated.sentences(400, seed=6) if side), strict=True)
    assert np.mean(np.sign(reader.read(texts).score) == sides) > 0.62  # Chance is 0.5, give or take 0.03.
    assert reader.read(["比特币暴跌"]).known.all()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "tolerance"), [("neural", 0.06), ("lstm", 1e-4)])
def test_the_shipped_graph_agrees_with_its_keras_weights(name, tolerance):
    from ml.train.text.saving import load_network, served_network

    scorer = load_scorer(name)
    network = served_network(load_network(scorer.folder, scorer.manifest), scorer.manifest)
    passages = as_passages([views.whole for views in shown([text for text, _ in generated.sentences(40, seed=9)])])
    served = scorer.predict(passages).levels
    for members, rows in scorer.vocabulary.encode(passages):
        logits = network(network_input(scorer.vocabulary, scorer.table, rows)).numpy()
        np.testing.assert_allclose(served[members], chances(logits[:, LEVELS]), atol=tolerance)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["neural", "lstm"])
def test_fine_tuning_teaches_new_slang_and_keeps_the_old(name, tmp_path):
    from ml.train.text.finetune import finetune

    frames = ["{} got {}", "{} is so {} today", "looks like {} will be {}", "{}: {} again"]
    taught = [
        (frame.format(coin, word), level)
        for frame in frames
        for coin in ("BTC", "Solana")
        for word, level in (("zorbled", -2), ("quaxed", 2))
    ]
    finetune(name, None, *zip(*taught, strict=True), ["Ether rallies to a record"], tmp_path / "new")

    texts = ["Litecoin was zorbled", "Litecoin was quaxed", "Exchange hacked", "XRP surges", "How do fees work?"]
    tuned = load_scorer(name, tmp_path / "new")
    readings = Reader(tuned, default_coins()).read(texts)
    assert readings.label.tolist() == [-1, 1, -1, 1, 0]
    assert readings.mention_label.tolist() == [-1, 1, 1]
    assert Reader(load_scorer(name), ()).read(texts[:2]).label.tolist() != [-1, 1]
    assert "zorbled" not in tuned.vocabulary.words
    with pytest.raises(ValueError, match="not empty"):
        finetune(name, None, ["a"], [1], [], tmp_path / "new")
