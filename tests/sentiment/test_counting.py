"""Copies, loud authors, other languages and engagement."""

import random
from datetime import timedelta

import numpy as np
import pytest

from apps.core import clock
from apps.documents import intake
from apps.documents.models import Source
from apps.sentiment.models import EngagementWeights
from apps.sentiment.storage import mentions
from apps.sentiment.writing import audit, engagement, publishing
from tests.support.documents import filler, publish, record

STORY = "Bitcoin rises above $70,000 as funds add to their holdings ahead of the halving"
MORNING = clock.parse_time("2024-03-05T06:00", field="")


def day(api, coins="BTC", **query):
    return api.results("sentiment", coins=coins, from_="2024-03-05", to="2024-03-06", **query)[0]


@pytest.mark.parametrize(
    "copy",
    [
        STORY.upper(),
        f"RT @desk: {STORY} https://a.test/1",
        STORY.replace("70,000", "71,250"),
        f"JUST IN: {STORY} 🚀",
        STORY.replace("funds", "institutions").replace("ahead of", "before"),
    ],
)
def test_a_near_copy_counts_once(api, copy):
    publish(record(STORY), record(copy, "2024-03-05T15:00"))
    assert (day(api)["volume"], day(api)["raw_volume"]) == (1, 2)


@pytest.mark.parametrize(
    "other",
    [
        STORY.replace("rises above", "falls below"),
        STORY.replace("rises", "falls"),
        STORY.replace("rises", "does not rise"),
    ],
)
def test_texts_that_differ_in_direction_stay_apart(api, other):
    publish(record(STORY), record(other))
    assert day(api)["volume"] == 2


def test_the_same_words_about_another_coin_are_another_story(api):
    publish(record(STORY), record(STORY.replace("Bitcoin", "Litecoin")))
    assert day(api, "MARKET")["volume"] == 2


def test_the_earliest_copy_is_the_original_whenever_it_arrives(api):
    publish(record(STORY, "2024-03-05T15:00"), record(STORY, "2024-03-06T01:00"))
    publish(record(STORY.lower(), "2024-03-05T09:00"))
    hours = api.results("sentiment", coins="BTC", interval="1h", from_="2024-03-05", to="2024-03-07")
    assert [(row["start"][8:13], row["volume"]) for row in hours if row["raw_volume"]] == [
        ("05T09", 1),
        ("05T15", 0),
        ("06T01", 1),
    ]


def test_five_shills_barely_move_a_busy_day(api):
    moods = ["falls again", "looks weak", "is flat", "edges up", "slumps"]
    crowd = [
        record(f"Bitcoin {moods[n % 5]} {filler(n)}", MORNING + timedelta(minutes=n), author=f"a{n}")
        for n in range(250)
    ]
    publish(*crowd)
    before = day(api)
    shills = [
        record(
            f"Bitcoin is going to the moon, very bullish {filler(-n - 1)} {filler(n + 999)}",
            MORNING,
            author=f"s{n % 5}",
        )
        for n in range(500)
    ]
    publish(*shills)
    assert day(api)["volume"] > before["volume"] + 250, "the author limit, not copy or spam rules, is under test"
    assert 0 < day(api)["mean"] - before["mean"] < 0.05


def test_posts_without_an_author_are_not_one_voice(api):
    texts = [f"Bitcoin soars {filler(n)}" for n in range(3)] + ["Bitcoin crashes"]
    publish(*(record(text, author="[deleted]" * (n % 2)) for n, text in enumerate(texts)))
    scores = [result["coins"][0]["score"] for result in api.post("score", {"texts": texts})["results"]]
    assert day(api)["mean"] == pytest.approx(np.mean(scores))


def test_another_language_counts_but_is_not_in_the_mean(api):
    publish(record("Bitcoin soars"))
    mean = day(api)["mean"]
    publish(record("Der Kurs von Bitcoin bricht heute ein und die Anleger machen sich große Sorgen um den Markt"))
    assert (day(api)["volume"], day(api)["mean"]) == (2, mean)


def multipliers():
    return {"likes": [0.8, 0.9, 1.1, 1.4, 1.8], "upvote_ratio": [0.5, 0.75, 1, 1.25, 1.5]}


@pytest.mark.parametrize(
    ("likes", "expected"),
    [(0, 0.8), (10, 0.8), (11, 0.9), (15, 0.9), (16, 1.1), (20, 1.1), (25, 1.4), (26, 1.8), (np.nan, 1)],
)
def test_count_multipliers_step_by_deviations_above_the_mean(likes, expected):
    values = np.array([0, 20] * 5 + [likes], float)  # mean 10, deviation 10
    assert engagement.products(np.arange(11), {"likes": values}, multipliers())[-1] == expected


@pytest.mark.parametrize(
    ("ratio", "expected"), [(0.1, 0.5), (0.55, 0.5), (0.65, 0.75), (0.75, 1), (0.85, 1.25), (1, 1.5)]
)
def test_ratio_multipliers_step_by_quintile(ratio, expected):
    values = np.r_[np.arange(50, 100) / 100, ratio]
    assert engagement.products(np.arange(51), {"upvote_ratio": values}, multipliers())[-1] == expected


def test_weights_never_depend_on_later_posts():
    rng = np.random.default_rng(0)
    times, likes = np.sort(rng.integers(0, 90 * clock.DAY, 400)), rng.pareto(1, 400).round()
    whole = engagement.normalised(times, engagement.products(times, {"likes": likes}, multipliers()))
    early = engagement.normalised(times[:250], engagement.products(times[:250], {"likes": likes[:250]}, multipliers()))
    assert np.allclose(whole[:250], early)
    assert whole.mean() == pytest.approx(1, abs=0.05)


def liked_history():
    return [record(f"Ethereum {filler(n)}", MORNING - timedelta(hours=n + 9), likes=n % 7) for n in range(30)]


def test_weighted_leans_toward_liked_posts_and_admins_can_undo_that(api):
    publish(*liked_history(), record("Bitcoin soars", likes=900), record("Bitcoin crashes", likes=0))
    assert day(api)["weighted"] > day(api)["mean"] + 0.1
    EngagementWeights.objects.update(likes=[1] * 5)
    publishing.publish()
    assert day(api)["weighted"] == day(api)["mean"]


def test_young_counts_are_missing_until_they_are_refreshed(api, travel):
    travel("2024-03-05T10:30")
    posts = [record("Bitcoin soars", likes=900, id="a"), record("Bitcoin crashes", likes=0, id="b")]
    publish(*liked_history(), *posts)
    assert day(api)["weighted"] == day(api)["mean"]
    travel(days=2)
    assert intake.update_engagement(Source.objects.get(name="tests"), posts) == 2
    publishing.catch_up()
    assert day(api)["weighted"] > day(api)["mean"] + 0.1
    assert day(api, vintage="first")["weighted"] == day(api)["mean"]


@pytest.mark.parametrize("seed", range(4))
def test_any_order_of_arrival_gives_days_equal_to_their_hours_and_to_a_recomputation(api, seed):
    rng = random.Random(seed)
    openings = ["Bitcoin soars", "Bitcoin and Ethereum crash", "Solana soars while Bitcoin slumps", "Nothing new"]
    records = [
        record(
            f"{rng.choice(openings)} {filler(rng.randrange(6))}",
            MORNING + timedelta(minutes=rng.randrange(2500)),
            author=rng.choice(["", "a", "b"]),
            kind=rng.choice(["news", "reddit"]),
        )
        for _ in range(80)
    ]
    for at in range(0, 80, 20):
        publish(*records[at : at + 25])
    assert audit.discrepancies() == []
    for coin in ("BTC", "MARKET"):
        hours = api.results("sentiment", coins=coin, interval="1h", from_="2024-03-05", to="2024-03-06")
        for name in ("volume", "raw_volume", "positive", "neutral", "negative"):
            assert sum(row[name] for row in hours) == day(api, coin)[name]


def test_a_post_reads_no_more_of_a_busy_day_than_its_neighbours(api, monkeypatch):
    publish(*(record(f"Bitcoin {filler(n)}", MORNING + timedelta(seconds=n), author=f"a{n}") for n in range(600)))
    real, loaded = mentions._load, []
    monkeypatch.setattr(mentions, "_load", lambda *query: loaded.append(real(*query)) or loaded[-1])
    before = day(api)["volume"]
    publish(
        record(f"RT: Bitcoin {filler(7)}", MORNING + timedelta(hours=9)), record("Bitcoin soars", MORNING, author="a5")
    )
    assert (day(api)["volume"], day(api)["raw_volume"]) == (before + 1, 602)
    assert sum(len(found) for found, _ in loaded) < 150
    assert audit.discrepancies() == []


@pytest.mark.parametrize("others", [0, 20], ids=["quiet", "busy"])
@pytest.mark.parametrize("key_is_first", [True, False])
def test_a_write_key_makes_no_document_of_the_operator_s_a_copy_or_lighter(
    api, make_api, small_steps, others, key_is_first
):
    def by_key():
        rows = [{"text": text, "author": "ann", "published_at": "2024-03-05T01:00Z"} for text in texts]
        key.post("documents", {"source": "bot", "documents": rows})
        publishing.catch_up()

    key, texts = make_api("write"), [f"Bitcoin {filler('same')}", f"Bitcoin {filler('other')}"]
    publish(*(record(f"Ethereum {filler(n)}") for n in range(others)))
    if key_is_first:
        by_key()
    publish(record(texts[0], author="ann"))
    if not key_is_first:
        by_key()
    counted = sorted((row["source"], row["copy"], row["weight"]) for row in api.results("documents", coins="BTC"))
    assert counted == [("bot", False, 0.25), ("bot", True, 0), ("tests", False, 1)]
    assert audit.discrepancies() == []


@pytest.mark.parametrize("others", [0, 20], ids=["quiet", "busy"])
def test_a_post_that_a_collector_takes_over_from_a_key_is_no_copy_of_the_key_s(api, make_api, small_steps, others):
    text = f"Bitcoin {filler('same')}"
    publish(*(record(f"Ethereum {filler(n)}") for n in range(others)))
    rows = [{"id": "t3_abc123", "published_at": "2024-03-05T10:00Z"}, {"published_at": "2024-03-05T01:00Z"}]
    make_api("write").post("documents", {"source": "bot", "documents": [row | {"text": text} for row in rows]})
    publishing.catch_up()
    publish(record(text, kind="reddit", global_id="reddit:t3_abc123"))
    counted = sorted((row["source"], row["copy"]) for row in api.results("documents", coins="BTC"))
    assert (counted, audit.discrepancies()) == ([("bot", True), ("tests", False)], [])


def test_a_key_cannot_put_the_operator_s_post_under_another_author(api, make_api):
    text = f"Bitcoin {filler('same')}"
    row = {"id": "t3_abc123", "published_at": "2024-03-05T10:00Z", "text": text, "author": "ann"}
    make_api("write").post("documents", {"source": "bot", "documents": [row]})
    publishing.catch_up()
    publish(
        record(text, kind="reddit", global_id="reddit:t3_abc123", author="bob"),
        record(f"Bitcoin {filler('other')}", "2024-03-05T11:00", author="ann"),
    )
    assert [row["weight"] for row in api.results("documents", source="tests")] == [1, 1]
