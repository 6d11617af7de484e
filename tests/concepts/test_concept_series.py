import math
from datetime import timedelta

import numpy as np
import pytest
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.concepts import building, drafts, highlights, inputs, matching, series, updating, versions
from apps.concepts.models import Concept, Match
from apps.core import clock
from apps.documents import erasure, reading
from apps.documents.models import Document, Source
from apps.markets.coins import coin_ids
from apps.markets.models import Alias
from apps.sentiment.reading.series import sentiment_rows
from apps.sentiment.storage import mentions
from apps.sentiment.writing import publishing
from tests.support.documents import filler, publish, record

ONE_WORD = math.tanh(1)
DAY = clock.epoch(clock.parse_time("2024-03-05", field="day"))


def rows(days=1, step=clock.DAY, coin="BTC", slug="mine", **more):
    return series.series_rows(slug, coins=[coin], starts=range(DAY, DAY + days * clock.DAY, step), **more)


def brief(days=1, **more):
    return [(row["status"], row["volume"], row["matches"], row["mean"]) for row in rows(days, **more)]


def about(word, seed, at="2024-03-05T10:00", **fields):
    return record(f"Bitcoin {word} {filler(seed)}", at, **fields)


def near(mean):
    return pytest.approx(mean, abs=1e-4)


def test_shipped_concepts_give_series_with_no_admin_action(db):
    publish(record("Bitcoin exchange hacked, funds stolen"), record("China bans Bitcoin", "2024-03-06T10:00"))
    updating.build()
    updating.keep_up()
    assert list(versions.served()) == ["regulation", "security", "adoption", "mining", "macro", "spam"]
    assert [row["matches"] for row in rows(2, slug="security")] == [1, 0]
    assert rows(2, slug="adoption")[1]["mean"] < -0.5


def test_missing_is_not_zero(make_concept):
    make_concept("zorble")
    publish(about("zorble", 1), about("calm", 2), about("calm", 3, "2024-03-06"), record("Solana", "2024-03-07"))
    assert brief() == [("pending", None, None, None)]
    updating.keep_up()
    assert brief(4) == [
        ("closed", 2, 1, near(ONE_WORD / 2)),
        ("closed", 1, 0, 0),
        ("closed", 0, 0, None),
        ("gap", None, None, None),
    ]


def test_copies_and_authors_count_as_in_sentiment(make_concept):
    copied = [about("zorble", 1, f"2024-03-05T0{hour}:00") for hour in range(3)]
    one_voice = [about("zorble", seed, f"2024-03-05T1{seed}:00", author="loud") for seed in (2, 3)]
    publish(*copied, *one_voice, about("calm", 4))
    make_concept("zorble")
    assert brief() == [("closed", 4, 3, near(ONE_WORD * 2.25 / 3.25))]


arrivals = st.lists(
    st.lists(
        st.tuples(st.sampled_from(["zorble", "blick", "calm"]), st.integers(0, 5), st.integers(0, 47)), max_size=5
    ),
    min_size=1,
    max_size=3,
)


@settings(max_examples=8)
@given(arrivals)
def test_a_series_kept_up_equals_one_built_at_once_and_a_day_its_hours(make_concept, batches):
    with transaction.atomic():
        make_concept("zorble", negative=["blick"])
        for batch in batches:
            publish(*(about(word, seed, clock.from_epoch(DAY + hour * clock.HOUR)) for word, seed, hour in batch))
            updating.keep_up()
        kept_up, hours = brief(2), rows(2, clock.HOUR)
        make_concept("zorble", "unused", negative=["blick"])
        assert kept_up == brief(2)
        sentiment = sentiment_rows(coins=["BTC"], starts=range(DAY, DAY + 2 * clock.DAY, clock.HOUR))
        assert [(row["status"], row["volume"]) for row in hours] == [(r["status"], r["volume"]) for r in sentiment]
        total = sum((row["mean"] or 0) * (row["volume"] or 0) for row in hours)
        assert total == near(sum((mean or 0) * (volume or 0) for _, volume, _, mean in kept_up))
        transaction.set_rollback(True)


def test_kinds_filter(make_concept):
    publish(about("zorble", 1, kind="reddit"), about("calm", 2))
    make_concept("zorble")
    assert brief(kinds=["reddit"]) == [("closed", 1, 1, near(ONE_WORD))]


def test_a_new_document_costs_the_same_on_a_busy_day(make_concept, monkeypatch):
    publish(*(about("zorble", seed) for seed in range(50)))
    make_concept("zorble")
    publish(about("zorble", 99))
    touched = []
    for module, name in ((reading, "fields"), (mentions, "versions")):
        original = getattr(module, name)
        monkeypatch.setattr(module, name, lambda ids, *rest, call=original: touched.extend(ids) or call(ids, *rest))
    updating.keep_up()
    assert touched == [Document.objects.latest("pk").pk] * 2
    assert rows()[0]["matches"] == 51


def test_with_nothing_new_the_jobs_take_three_queries(make_concept, django_assert_num_queries):
    publish(about("zorble", 1))
    make_concept("zorble")
    with django_assert_num_queries(3):
        updating.keep_up()
        updating.build()


def kill_after_one_step(monkeypatch, job):
    """The second step writes its buckets, and dies before it can say so."""
    steps, write = iter([None]), building._write
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(building, "DOCUMENTS_AT_ONCE", 1)
        patch.setattr(building, "_write", lambda *arguments: write(*arguments) or next(steps))
        job()


def test_a_killed_build_leaves_the_old_version_served_and_is_finished_later(make_concept, monkeypatch):
    publish(*(about(word, day, f"2024-03-0{day}") for day, word in ((5, "blick"), (6, "blick"), (7, "zorble"))))
    concept = make_concept("zorble")
    drafts.file(concept, {"zorble": "", "blick": "positive"})
    drafts.publish(concept, author="tests")
    kill_after_one_step(monkeypatch, updating.build)
    assert updating.progress(versions.newest(concept)) == pytest.approx(1 / 3)
    publish(about("zorble blick", 4))
    updating.keep_up()
    assert [(row["version"], row["matches"]) for row in rows(3)] == [(1, 1), (1, 0), (1, 1)]
    updating.build()
    updating.keep_up()
    assert [(row["version"], row["matches"]) for row in rows(3)] == [(2, 2), (2, 1), (2, 0)]


def test_a_batch_appears_whole_or_not_at_all(make_concept, monkeypatch):
    publish(about("zorble", 1))
    make_concept("zorble")
    publish(*(about("zorble", day, f"2024-03-0{day}") for day in (5, 6, 7)))
    kill_after_one_step(monkeypatch, updating.keep_up)
    assert [(row["status"], row["matches"]) for row in rows(3)] == [("pending", 1), *[("pending", None)] * 2]
    publish(about("zorble", 8))
    updating.keep_up()
    assert [(row["status"], row["matches"]) for row in rows(3)] == [("closed", 3), ("closed", 1), ("closed", 1)]


def test_faint_likenesses_add_up_to_nothing(make_concept, monkeypatch):
    monkeypatch.setattr(matching, "term_scores", lambda *_: {"zorble": 1.0, "faint": 0.3})
    publish(*(about("faint", seed) for seed in range(9)), about("zorble", 1, "2024-03-12"))
    publish(*(about("calm", seed, "2024-03-12") for seed in range(2, 9)))
    make_concept("zorble")
    assert brief() == [("closed", 9, 0, 0)]
    tallest = max(highlights.weeks(versions.get_served("mine"), 0), key=lambda week: week.height)
    assert (tallest.matches, Match.objects.count()) == (1, 1)


def test_an_alias_that_moves_between_coins_moves_the_series(make_concept):
    ids = coin_ids()
    alias = Alias.objects.create(coin_id=ids["BTC"], text="orangecoin")
    publish(record("Orangecoin zorble"))
    make_concept("zorble")
    alias.coin_id = ids["ETH"]
    alias.save()
    publishing.catch_up()
    updating.keep_up()
    assert (brief(), brief(coin="ETH")) == ([("closed", 0, 0, None)], [("closed", 1, 1, near(ONE_WORD))])


def test_an_erased_document_keeps_its_score_but_leaves_the_top_documents(make_concept):
    publish(about("zorble", 1), about("calm", 2), about("early", 3))
    erasure.erase(Document.objects.filter(text__contains="early"))
    make_concept("zorble")
    before = brief()
    assert before == [("closed", 3, 1, near(ONE_WORD / 2))]
    erasure.erase(Document.objects.filter(text__contains="zorble"))
    for extra in ("one", "two"):
        make_concept(f"unused {extra}")
        assert brief() == before
    assert not highlights.top_documents("mine", coins=None, start=clock.from_epoch(DAY), end=None)


def test_top_documents_are_the_strongest_and_hide_text_that_may_not_be_shown(make_concept):
    publish(about("zorble", 1), about("calm", 2))
    publish(about("zorble blick", 3), source="private")
    Source.objects.filter(name="private").update(share_text=False)
    make_concept("zorble", "blick")
    top = highlights.top_documents("mine", coins=["BTC", "MARKET"], start=clock.from_epoch(DAY), end=None)
    assert [(row["score"], row["text"]) for row in top] == [
        (near(math.tanh(2)), None),
        (near(ONE_WORD), about("zorble", 1).text),
    ]


def test_a_thin_week_is_not_the_highest(make_concept):
    busy = [about("zorble" if seed < 12 else "calm", seed) for seed in range(20)]
    publish(*busy, about("zorble", 99, "2024-03-20"))
    make_concept("zorble")
    weeks = highlights.highest(highlights.weeks(versions.get_served("mine"), 0), 5)
    assert [f"{week.start:%a %F}" for week in weeks] == ["Mon 2024-03-04", "Mon 2024-03-18"]


def first_vintage():
    updating.keep_up()
    (mean,), (usable_at,) = inputs.daily_inputs([coin_ids()["BTC"]], range(DAY, DAY + 2 * clock.DAY, clock.DAY))["mine"]
    assert np.isnan(mean[1]) and usable_at[1] == 0
    return mean[0], timedelta(seconds=int(usable_at[0]) - DAY)


def test_forecasts_see_only_what_had_come_by_the_days_end(make_concept, travel):
    travel("2024-03-05T12:00")
    make_concept("zorble")
    publish(about("zorble", 1), about("calm", 2))
    assert first_vintage() == (near(ONE_WORD / 2), timedelta(days=1))
    # These come after the cutoff, and one of them turns a document that had counted into a copy.
    travel("2024-03-06T03:00")
    publish(about("zorble", 1, "2024-03-05T09:00"), about("zorble", 3))
    travel("2024-04-01")
    publish(about("zorble", 4))
    assert first_vintage() == (near(ONE_WORD / 2), timedelta(days=1))
    assert rows()[0]["mean"] == near(ONE_WORD * 3 / 4)


def test_a_day_that_comes_after_its_end_is_usable_only_then_and_backfill_at_its_end(make_concept, travel):
    travel("2024-04-01")
    concept = make_concept("zorble")
    publish(about("zorble", 1))
    assert first_vintage() == (near(ONE_WORD), timedelta(days=1))
    travel("2024-04-02T03:30")
    publish(about("zorble", 2, "2024-04-01T20:00"))
    updating.keep_up()
    day = clock.epoch(clock.parse_time("2024-04-01", field="day"))
    usable_at = inputs.daily_inputs([0], range(day, day + 1, clock.DAY))["mine"].usable_at
    assert usable_at[0, 0] == pytest.approx(day + 27.5 * clock.HOUR, abs=30)
    Concept.objects.filter(pk=concept.pk).update(feeds_forecasts=False)
    assert inputs.daily_inputs([0], range(day, day + 1, clock.DAY)) == {}
