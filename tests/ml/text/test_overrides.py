import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.text.coins import default_coins
from ml.text.lexicon import Override
from ml.text.overrides import steer
from ml.text.reader import Reader
from ml.text.scorers import load_scorer, scores_of


@pytest.fixture(params=["neural", "lstm", "lexicon"])
def read(request):
    def read(texts, *overrides, **options):
        return Reader(load_scorer(request.param), default_coins(), overrides).read(texts, **options)

    return read


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("term", ["Blue Walrus", "🦭", "ZORBLE"])
def test_a_strong_term_decides_a_neutral_text_and_negation_turns_it(read, term, side):
    texts = [f"The meeting on Tuesday is a {term.lower()}", f"The meeting on Tuesday is not a {term.upper()}"]
    before, after = read(texts), read(texts, Override(term, 3 * side))
    assert before.label[0] == 0
    assert after.label[0] == side
    assert np.sign(after.score - before.score).tolist() == [side, -side]


def test_other_texts_stay_exactly_as_they_were(read):
    texts = ["BTC soars while ETH sinks", "a blue sky and a walrus", "so blue. Walrus next", "blue walrus"]
    assert read(texts, Override("blue walrus", -4)).results()[:3] == read(texts).results()[:3]


def test_an_override_overturns_a_known_meaning(read):
    assert read(["Cardano is bullish"], Override("bullish", -3)).label[0] == -1


def test_zero_neutralises(read):
    text = ["The Tuesday call is about the crash"]
    assert read(text).score[0] < -0.2
    assert read(text, Override("crash", 0)).label[0] == 0


def test_an_override_limited_to_a_kind(read):
    text, override = "Agenda: zorble", Override("zorble", 3, kind="reddit")
    scores = read([text] * 2, Override("zorble", -3), override, kinds=["reddit", "news"]).score
    assert scores[0] > 0 > scores[1]
    assert read([text], override).score[0] == read([text]).score[0]


def test_an_override_limited_to_a_coin(read):
    texts, implied = ["BTC and ETH zorble", "ETH zorble", "BTC zorble", "a zorble"], [None, None, None, "ETH"]
    before, after = read(texts, implied=implied), read(texts, Override("zorble", -4, coin="ETH"), implied=implied)
    assert after.mention_symbol == ["BTC", "ETH", "ETH", "BTC", "ETH"]
    assert np.sign(after.mention_score - before.mention_score).tolist() == [0, -1, -1, 0, -1]
    assert np.sign(after.score - before.score).tolist() == [0, -1, 0, -1]


def test_an_override_moves_only_the_coin_whose_clause_holds_it(read):
    text = ["Solana zorbles while Bitcoin waits"]
    change = read(text, Override("zorbles", 3)).mention_score - read(text).mention_score
    assert np.sign(change).tolist() == [1, 0]


def test_an_override_moves_a_long_article(read):
    text = ["Notes\n" + "The group met on Tuesday to read the agenda. " * 30 + "It was a zorble."]
    assert read(text, Override("zorble", -3)).score[0] < read(text).score[0]


def test_an_override_is_explained(read):
    (term, *_) = read(["it is a Blue-Walrus"], Override("blue walrus", -3), explain=True).results()[0]["terms"]
    assert (term["term"], term["start"], term["weight"] < 0) == ("Blue-Walrus", 8, True)


chances = st.lists(st.floats(0.001, 1), min_size=5, max_size=5).map(lambda row: np.array([row]) / sum(row))


@given(chances, chances, st.floats(0.1, 12), st.sampled_from([1, -1]))
@settings(derandomize=True, deadline=None)
def test_steering_always_moves_its_own_way(kept, hidden, size, side):
    moved = steer(kept, hidden, np.array([size * side]))
    assert (scores_of(moved) - scores_of(kept))[0] * side > 0
    assert moved.min() >= 0
    assert moved.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("term", "plain", "negated"),
    [
        ("morsa", "El mercado de hoy es una morsa", "El mercado de hoy no es una morsa"),
        ("morsa", "Hoje a reunião é no morsa", "Hoje a reunião não é morsa"),
        ("морж", "Сегодня рынок морж", "Сегодня рынок не морж"),
        ("mors", "Bugün piyasa çok mors", "Bugün piyasa çok mors değil"),
        ("海象", "未来不断有新的海象", "今天不是海象"),
        ("セイウチ", "今日はセイウチです", "今日はセイウチではない"),
        ("바다코끼리", "오늘은 바다코끼리입니다", "오늘은 바다코끼리가 아니다"),
    ],
)
def test_overrides_and_their_negation_in_other_languages(term, plain, negated):
    def read(*overrides):
        return Reader(load_scorer("neural"), (), overrides).read([plain, negated], explain=True)

    before, after = read(), read(Override(term, 3))
    assert np.sign(after.score - before.score).tolist() == [1, -1]
    assert term in [found["term"] for found in after.results()[0]["terms"]]
