import random
import tomllib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.concepts import corpus, training
from ml.concepts.clusters import cluster, keywords
from ml.concepts.embeddings import STARTER, Embeddings, starter, unit
from ml.concepts.relevance import WordSets, recommend, relevance, term_scores
from ml.concepts.scoring import Scorer
from ml.concepts.topics import find_topics
from ml.text.tokens import words

THEMES = {theme: [f"{theme}{letter}" for letter in "abcdefghijkl"] for theme in ("cat", "ship", "tree", "coin")}
STARTING = starter()


def themed(count, seed=0):
    pick = random.Random(seed)
    return [" ".join(pick.sample(pick.choice(list(THEMES.values())), 5)) for _ in range(count)]


def offered(embeddings, sets):
    return [offer.term for group in recommend(embeddings, sets) for offer in group]


def test_words_that_keep_the_same_company_get_near_vectors():
    embeddings = training.from_scratch(corpus.read(themed(600)), 7, width=6)
    assert all(term.startswith("ship") for term in offered(embeddings, WordSets(("shipa",)))[:5])
    assert {len({term[:3] for term in group}) for group in keywords(embeddings, count=12, each=3)} == {1}


def test_phrases_are_found_but_not_across_punctuation():
    frames = ["{} rug pull {}", "{} proof of work {}", "{} alpha. beta {}"]
    read = corpus.read(frames[at % 3].format(*text.split(" ", 1)) for at, text in enumerate(themed(300)))
    assert {term for term in read.terms if " " in term} == {"rug pull", "proof of work"}


def test_a_term_needs_five_different_texts():
    repeated = [f"secretname sent {amount} coins" for amount in range(50)]
    few = [f"rarename {text}" for text in themed(4, seed=1)]
    assert not {"secretname", "rarename"} & set(corpus.read(themed(100) + repeated + few).terms)


@pytest.mark.parametrize("texts", [[], [""], ["the of and"], ["hack"] * 9, ["日本語 🚀"] * 9])
def test_almost_no_text_gives_the_starter_and_no_topics(texts):
    embeddings, own = training.train(texts, trained_until=0)
    assert (embeddings.terms, own, find_topics(texts, 50)) == (STARTING.terms, False, [])


def test_a_small_corpus_places_its_new_words_among_the_starters():
    theft = ["hacker", "stolen", "drained", "exploit", "breach", "attacker", "phishing"]
    pick = random.Random(0)
    texts = [". ".join(["zorbled", *pick.sample(theft, 3)]) for _ in range(30)] + themed(200)
    embeddings = training.train(texts, trained_until=0)[0]
    assert term_scores(embeddings, WordSets(("hack", "exploit")))["zorbled"] > 0.2
    assert embeddings.trained_until == STARTING.trained_until


def test_embeddings_survive_storage_and_refuse_another_format(monkeypatch):
    small = Embeddings(["a b", "", "🚀"], np.array([9, 8, 7]), STARTING.vectors[:3], 5)
    back = Embeddings.from_bytes(stored := small.to_bytes())
    assert (back.terms, back.positions, back.trained_until) == (small.terms, {"a b": 0, "🚀": 2}, 5)
    np.testing.assert_allclose(back.vectors, small.vectors, atol=0.01)
    monkeypatch.setattr("ml.concepts.embeddings.FORMAT", 2)
    with pytest.raises(ValueError, match="format 1"):
        Embeddings.from_bytes(stored)


def test_fifty_words_are_recommended_in_five_clusters():
    groups = recommend(STARTING, WordSets(("hack", "exploit")))
    terms = [offer.term for group in groups for offer in group]
    assert (len(groups), len(set(terms))) == (5, 50)
    assert {"drained", "attacker"} <= set(terms)
    assert not {"hack", "exploit"} & set(terms)


def test_a_bipolar_concept_is_offered_words_for_both_poles():
    signs = [offer.score > 0 for group in recommend(STARTING, WordSets(("adoption",), ("ban",))) for offer in group]
    assert sum(signs) == 25


def test_relevance_is_a_gaussian_density_of_distance():
    angles = np.array([0, 0.3, 0.6, *[np.pi] * 5])
    circle = Embeddings(list("abcdefgh"), np.ones(8), np.c_[np.cos(angles), np.sin(angles)], 0)
    distance = np.linalg.norm(circle.vectors - circle.vectors[0], axis=1)
    np.testing.assert_allclose(relevance(circle, ["a"]), np.exp(-(distance**2) / (2 * 0.5**2)), atol=1e-3)


def test_irrelevant_words_damp_their_neighbours():
    plain = term_scores(STARTING, WordSets(("hack", "exploit")))
    damped = term_scores(STARTING, WordSets(("hack", "exploit"), (), ("attacker",)))
    assert damped["attacker"] == 0
    assert damped.get("drained", 0) < plain["drained"]


some_terms = st.lists(st.sampled_from([*STARTING.terms[:400], "unheard of"]), max_size=9, unique=True)


@given(some_terms, some_terms)
def test_scores_are_bounded_and_swapping_the_poles_negates_them(filed, text):
    positive, negative, irrelevant = (tuple(filed[at::3]) for at in range(3))
    scores = term_scores(STARTING, WordSets(positive, negative, irrelevant))
    swapped = term_scores(STARTING, WordSets(negative, positive, irrelevant))
    assert all(-1 <= score <= 1 for score in scores.values())
    assert swapped == {term: -score for term, score in scores.items()}
    assert -1 <= Scorer(scores).score(words(" ".join(text + filed))) <= 1


def test_a_phrase_hides_its_words_only_if_it_was_filed():
    scorer = Scorer(term_scores(STARTING, WordSets(("breach", "hack"), (), ("life hack",))))
    assert scorer.score(words("A life hack")) == 0
    assert scorer.terms(words("A security breach"))["breach"] == 1


def test_repeating_a_word_adds_nothing_and_length_dilutes():
    scorer = Scorer({"hack": 1, "rug pull": 1})
    assert scorer.score(["hack"] * 20) == scorer.score(["hack"]) > scorer.score(["hack", *["word"] * 100]) > 0
    assert scorer.score(["hack", *["word"] * 400]) == 0
    assert scorer.score(["pull", "rug"]) == 0


def test_shipped_words_are_spelt_as_documents_words_are():
    for concept in tomllib.loads(STARTER.with_name("shipped.toml").read_text()).values():
        filed = [term for side in WordSets._fields for term in concept.get(side, [])]
        assert [" ".join(words(term)) for term in filed] == list(dict.fromkeys(filed))


def test_every_cluster_gets_members_even_among_equal_vectors():
    groups = cluster(unit(np.ones((12, 3))), 5)
    assert (len(groups), sorted(np.concatenate(groups))) == (5, list(range(12)))


def test_topics_are_the_planted_themes_and_fewer_for_little_text():
    found = find_topics(themed(400), 4)
    assert sorted({term[:-1] for term in topic["keywords"]}.pop() for topic in found) == sorted(THEMES)
    assert sum(topic["share"] for topic in found) == pytest.approx(1)
    assert len(find_topics(themed(30), 50)) <= 3
