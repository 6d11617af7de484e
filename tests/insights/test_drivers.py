import random
from math import fsum

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.core.clock import DAY, HOUR, from_epoch
from apps.documents.models import Source
from apps.insights import drivers, key_words, sampling
from apps.insights.periods import Period
from apps.sentiment.storage import batches
from tests.support.documents import filler, publish, record

ONE_DAY = {"from_": "2024-03-05", "to": "2024-03-06"}


@pytest.fixture(autouse=True)
def _plain_scorer(settings):
    settings.SCORER = "lexicon"


def publish_mixed(count, days=1):
    chance = random.Random(0)
    verbs = ["soars"] * 5 + ["crashes"] * 2 + ["was hacked", "trades"]
    publish(
        *(
            record(
                f"Bitcoin {chance.choice(verbs)} {filler(n)}",
                f"2024-03-{5 + n % days:02}T{chance.randrange(24):02}:30",
                author=f"author {chance.randrange(count)}",
                kind=chance.choice(["news", "reddit"]),
            )
            for n in range(count)
        )
    )


def contributions(found, name):
    return fsum(item["contribution"] for item in found[name])


def assert_adds_up(found):
    for name in ("documents", "terms"):
        assert contributions(found, name) + found["remainder"][name] == pytest.approx(found["mean"], abs=1e-9)


@pytest.mark.parametrize("kinds", ["news,reddit", "reddit"])
def test_contributions_add_up_to_the_mean_in_the_series(api, kinds):
    publish_mixed(60)
    (row,) = api.results("sentiment", coins="BTC", kinds=kinds, **ONE_DAY)
    few, every = (api.get("coins/btc/drivers", kinds=kinds, limit=limit, **ONE_DAY) for limit in (2, 100))
    assert (few["mean"], few["volume"]) == (row["mean"], row["volume"])
    assert len(few["documents"]) == 4
    assert few["documents"][0] == every["documents"][0]
    assert_adds_up(few)
    assert_adds_up(every)
    assert every["remainder"] == pytest.approx({"documents": 0, "terms": 0}, abs=1e-6)
    assert not (every["documents_sampled"] or every["terms_sampled"])
    terms = {term["term"]: term["contribution"] for term in every["terms"]}
    assert terms["soars"] > 0 > terms["crashes"]


def test_a_period_of_days_and_ragged_hours_holds_exactly_its_documents(api):
    publish_mixed(60, days=3)
    period = {"from_": "2024-03-05T17:20", "to": "2024-03-07T05:10"}
    found = api.get("coins/BTC/drivers", limit=100, **period)
    hours = api.results("sentiment", coins="BTC", interval="1h", **period)
    assert (found["start"], found["end"]) == (hours[0]["start"], hours[-1]["end"])
    assert found["volume"] == sum(hour["volume"] for hour in hours)
    assert contributions(found, "documents") == pytest.approx(found["mean"], abs=1e-6)


def test_copies_add_nothing_and_an_authors_second_post_adds_a_quarter(api):
    first = f"Bitcoin soars {filler(1)}"
    publish(
        record(first, "2024-03-05T01:00", author="a"),
        record(first, "2024-03-05T02:00", author="b"),
        record(f"Bitcoin soars {filler(2)}", "2024-03-05T03:00", author="a"),
    )
    one, two = api.get("coins/BTC/drivers", **ONE_DAY)["documents"]
    assert one["contribution"] == pytest.approx(4 * two["contribution"])


def test_terms_are_those_about_the_coin_and_keep_their_negation(api):
    publish(record("while Bitcoin crashes", title="Solana soars"), record("Bitcoin is not safe"))
    found = api.get("coins/BTC/drivers", **ONE_DAY)
    assert {term["term"] for term in found["terms"]} == {"crashes", "not safe"}
    for document in found["documents"]:
        whole = "\n".join(filter(None, [document["title"], document["text"]]))
        assert document["terms"]
        assert all(whole[term["start"] : term["end"]] == term["term"] for term in document["terms"])


def test_large_periods_are_sampled_and_still_add_up(api, monkeypatch):
    publish_mixed(900)
    exact = api.get("coins/BTC/drivers", limit=100, **ONE_DAY)
    monkeypatch.setattr(drivers, "MOST_WEIGHED", 500)
    monkeypatch.setattr(drivers, "MOST_EXPLAINED", 100)
    sampled = api.get("coins/BTC/drivers", **ONE_DAY)
    assert sampled["documents_sampled"] and sampled["terms_sampled"]
    assert sampled["mean"] == exact["mean"]
    assert_adds_up(sampled)
    assert sampled["terms"][0]["term"] == exact["terms"][0]["term"] == "soars"
    assert sampled["terms"][0]["contribution"] == pytest.approx(exact["terms"][0]["contribution"], rel=0.15)


@pytest.mark.parametrize("spread", [1, 0], ids=["over the day", "all at midnight"])
def test_a_sample_of_stretches_is_even_and_of_the_size_asked(db, monkeypatch, spread):
    monkeypatch.setattr(sampling, "LONGEST_STRIDE", 2)
    monkeypatch.setattr(sampling, "STRETCHES", 8)
    day = Period(20_000 * DAY, 20_001 * DAY)
    seconds = [*range(0, DAY // 2, 144), *range(DAY // 2, DAY, 432)]
    publish(*(record(f"Bitcoin {filler(at)}", from_epoch(day.start + at * spread)) for at in seconds))
    batch = batches.visible_batch()
    sample = sampling.Sample.of(0, day, batch, -1, most=90)
    found = sample.mentions(batch)
    assert sample.edges
    assert len(set(found["document_id"])) == len(found) == pytest.approx(80, abs=6)
    assert (found["published_at"] >= day.start + DAY // 2).mean() == pytest.approx(spread / 4, abs=0.04)


def test_erased_and_unshared_texts_count_but_give_no_words(api):
    publish(record("Bitcoin soars"), record("Bitcoin was hacked"))
    publish(record("Bitcoin crashes"), source="private")
    before = api.get("coins/BTC/drivers", **ONE_DAY)
    assert {term["term"] for term in before["terms"]} == {"soars", "hacked", "crashes"}
    Source.objects.filter(name="private").update(share_text=False)
    api.call("DELETE", f"documents/{api.results('documents', q='hacked')[0]['id']}")

    reply = api.call("GET", "coins/BTC/drivers", **ONE_DAY)
    assert b"hacked" not in reply.content and b"crashes" not in reply.content
    after = reply.json()
    assert [row["contribution"] for row in after["documents"]] == [row["contribution"] for row in before["documents"]]
    assert_adds_up(after)


def test_the_default_period_is_the_last_day_and_may_be_empty(api):
    assert api.get("coins/BTC/drivers")["mean"] is None
    publish(record("Bitcoin soars", "-2h"), record("Bitcoin crashes", "-26h"))
    assert [row["text"] for row in api.get("coins/MARKET/drivers")["documents"]] == ["Bitcoin soars"]
    assert api.get("coins/BTC/drivers", from_="2024-03-05", to="2024-03-05")["documents"] == []


@pytest.mark.parametrize(
    ("path", "query", "field"),
    [
        ("coins/NOPE/drivers", {}, "symbol"),
        ("coins/BTC/drivers", {"from_": "2024-03-06", "to": "2024-03-05"}, "from"),
        ("coins/BTC/drivers", {"kinds": "radio"}, "kinds"),
        ("coins/BTC/drivers", {"limit": 101}, "limit"),
        ("trending", {"from_": "-8d"}, "from"),
    ],
)
def test_bad_input_is_named(api, path, query, field):
    reply = api.call("GET", path, **query)
    assert reply.status_code in (400, 404)
    assert f'"{field}"' in reply.text


def test_graphql_agrees_with_rest(api):
    publish_mixed(20)
    rest = api.get("coins/BTC/drivers", **ONE_DAY)
    found = api.graphql(
        """{ coin(symbol: "BTC") { drivers(from: "2024-03-05", to: "2024-03-06") { mean remainder { documents terms }
            terms { term contribution documents } documents { id contribution } } } }"""
    )["coin"]["drivers"]
    assert found.pop("documents") == [{name: row[name] for name in ("id", "contribution")} for row in rest["documents"]]
    assert found == {name: rest[name] for name in found}


@given(st.integers(0, 200), st.integers(0, 200))
def test_a_periods_buckets_cover_each_of_its_hours_once(first, length):
    period = Period(100 * DAY + first * HOUR, 100 * DAY + (first + length) * HOUR)
    hours = [hour for part in period.buckets() for start in part for hour in range(start, start + part.step, HOUR)]
    assert hours == list(range(*period, HOUR))


@given(st.integers(0, 2**32 - 1), st.integers(0, 2000), st.floats(-3, 3))
def test_stand_ins_keep_each_sides_total(seed, count, lean):
    parts = np.random.default_rng(seed).normal(lean, 1, count)
    gathered = drivers._stand_ins(np.arange(count), parts)
    assert np.count_nonzero(gathered) <= drivers.MOST_EXPLAINED * 1.2
    for side in (parts > 0, parts < 0):
        assert gathered[side].sum() == pytest.approx(parts[side].sum())


def test_an_opening_ends_on_a_whole_word():
    assert key_words.opening("", "word " * 79 + "crashes").endswith("word")
    assert key_words.opening("", "x" * 1000) == "x" * key_words.OPENING


def test_coins_names_and_function_words_drive_nothing(api, settings):
    settings.SCORER = "neural"
    texts = ["The Bitcoin halving is next week", "Breaking: Bitcoin surges to a new high", "Tesla buys Bitcoin"]
    publish(*map(record, texts))
    found = api.get("coins/BTC/drivers", **ONE_DAY)
    terms = {term["term"].lower() for row in [found, *found["documents"]] for term in row["terms"]}
    assert "surges" in terms
    assert not terms & {"bitcoin", "the", "is", "to", "a"}
    assert_adds_up(found)
