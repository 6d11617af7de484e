import json
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.text.coins import default_coins
from ml.text.evaluation import evaluate
from ml.text.lexicon import Override
from ml.text.neural import SHIPPED
from ml.text.reader import Reader
from ml.text.scorers import Passage, Prediction, Scorer, levels_from_scores, load_scorer

NAMES = ["neural", "lstm", "lexicon", "vader"]
PARTS = [
    "BTC",
    "$ONE",
    "Solana",
    "Optimism",
    "soars",
    "crashes",
    "not",
    "but",
    "while",
    ",",
    ".",
    "\n",
    "-",
    "%",
    "5",
    "🚀",
    "&#39;s",
    "scam",
    "good",
    "the",
    "zorble",
    "…",
    "’",
    "$",
    "#",
]


class Shouting(Scorer):
    """A third party's scorer."""

    def predict(self, passages):
        return Prediction(levels_from_scores([0.9 * ("!" in passage.text) for passage in passages]))


def reader(name="neural"):
    return Reader(load_scorer(name), default_coins(), [Override("zorble", 2), Override("the scam", 0, "BTC")])


@pytest.mark.parametrize("name", NAMES)
def test_a_result_never_depends_on_its_batch(name):
    rng = random.Random(0)
    texts = [" ".join(rng.choices(PARTS, k=rng.choice([0, 1, 3, 9, 10, 11, 30, 120]))) for _ in range(150)]
    together, read = reader(name).read(texts).results(), reader(name).read
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda text: read([text]).results()[0], texts)) == together


@pytest.mark.parametrize("name", ["neural", "lstm"])
def test_the_network_gives_the_same_bits_alone_and_in_a_batch(name):
    passages = [Passage("", random.Random(seed).choices(PARTS, k=7)) for seed in range(300)]
    predict = load_scorer(name).predict
    assert np.array_equal(predict(passages).levels, np.concatenate([predict([one]).levels for one in passages]))


@pytest.mark.parametrize("name", NAMES)
@given(parts=st.lists(st.sampled_from(PARTS) | st.text(max_size=3), max_size=100), gap=st.sampled_from(["", " "]))
@settings(derandomize=True, max_examples=40, deadline=None)
def test_any_text_gets_a_coherent_result(name, parts, gap):
    text = gap.join(parts)
    (result,) = json.loads(json.dumps(reader(name).read([text], explain=True).results(), allow_nan=False))
    chances = result["probabilities"]
    assert sum(chances.values()) == pytest.approx(1, abs=1e-3)
    assert result["score"] == pytest.approx(chances["positive"] - chances["negative"], abs=1e-3)
    if result["language"] in (None, *load_scorer(name).languages):
        assert chances[result["label"]] == max(chances.values())
        assert np.sign(result["level"]) == list(chances).index(result["label"]) - 1
    else:
        assert result["label"] is result["level"] is None
    assert all(text[term["start"] : term["end"]] == term["term"] for term in result["terms"])


def test_no_texts():
    assert reader().read([], explain=True).results() == []


def test_the_implied_coin_is_only_for_texts_that_name_none():
    readings = reader().read(["up we go", "ETH up", "hello"], implied=["BTC", "BTC", None])
    assert (readings.mention_text.tolist(), readings.mention_symbol) == ([0, 1], ["BTC", "ETH"])


@pytest.mark.parametrize("name", ["neural", "lexicon"])
def test_a_long_article_does_not_saturate_and_its_headline_counts_most(name):
    body = "The price rose a little. The group meets on Tuesday at noon. "
    short, long, bad = (
        reader(name)
        .read(
            [
                f"Weekly notes\n{body * 10}",
                f"Weekly notes\n{body * 1000}",
                f"Exchange hacked, market crashes\n{body * 10}",
            ]
        )
        .score
    )
    assert 0 < long < 0.8
    assert long == pytest.approx(short, abs=0.1)
    assert bad < 0


def test_neutral_sentences_do_not_drown_a_long_posts_opinion():
    chatter = "I read the thread on my phone. The meeting is on Tuesday at noon. " * 4
    assert reader("neural").read([f"{chatter}This coin is a worthless scam. {chatter}"]).label[0] == -1


@pytest.mark.parametrize("name", ["neural", "lexicon"])
def test_explanations_name_the_driving_words(name):
    text = "On Tuesday &amp; Friday the token 🙂 PLUNGED"
    top = min(reader(name).read([text], explain=True).results()[0]["terms"], key=lambda term: term["weight"])
    assert (top["term"], top["start"], top["weight"] < 0) == ("PLUNGED", text.index("PLUNGED"), True)


def test_explanations_leave_out_coins_and_function_words():
    terms = reader("neural").read(["The price of Bitcoin Cash is in the gutter"], explain=True).results()[0]["terms"]
    assert terms
    assert {term["term"] for term in terms} <= {"price", "gutter"}


def test_a_scorer_is_added_by_dotted_path(monkeypatch):
    monkeypatch.setattr("ml.text.rules.Shouting", Shouting, raising=False)
    readings = reader("ml.text.rules.Shouting").read(["BTC hello! ETH hello."])
    assert readings.mention_label.tolist() == [1, 0]


@pytest.mark.parametrize("name", ["nerual", "no.such.Scorer", "pathlib.Path", ""])
def test_an_unknown_scorer_is_refused(name):
    with pytest.raises(ValueError, match=r"[Ss]corer"):
        load_scorer(name)


def test_a_model_of_another_format_is_refused(tmp_path):
    folder = shutil.copytree(SHIPPED / "neural", tmp_path / "model")
    (folder / "manifest.json").write_text('{"format": 99, "architecture": "cnn"}')
    with pytest.raises(ValueError, match="format"):
        load_scorer("neural", folder)


def test_the_default_model_is_small():
    assert sum(path.stat().st_size for path in (SHIPPED / "neural").iterdir()) < 20e6


def test_evaluation():
    result = evaluate(Shouting(), ["a!", "b!", "c", "d"], [2, 0, 0, -1])
    assert result.confusion == [[0, 1, 0], [0, 1, 1], [0, 0, 1]]
    assert (result.accuracy, result.macro_f1) == (0.5, pytest.approx((0 + 1 / 2 + 2 / 3) / 3))


def test_labels_without_a_neutral_class_are_judged_by_sign():
    assert evaluate(load_scorer("lexicon"), ["good", "bad", "table"], [1, -1, 1]).accuracy == 1
