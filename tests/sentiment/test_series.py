"""The rules about data and time, as the API shows them."""

from datetime import timedelta

import pytest

from apps.core import clock
from apps.documents.records import Span
from apps.lexicon.versions import Change, publish_changes
from apps.sentiment.models import Batch, Mention
from apps.sentiment.writing import audit, pruning, publishing
from tests.support.documents import filler, publish, record

pytestmark = pytest.mark.usefixtures("by_lexicon")


def day(api, date="2024-03-05", coins="BTC", **query):
    end = clock.parse_time(date, field="") + timedelta(days=1)
    (row,) = api.results("sentiment", coins=coins, from_=date, to=end.isoformat(), **query)
    return row


def edit(term, valence):
    publish_changes([Change(term, valence)], author="tests")
    publishing.publish()


def span(start, end, covered=True):
    return Span(clock.parse_time(start, field=""), clock.parse_time(end, field=""), covered)


def test_a_day_counts_its_documents_per_coin(api):
    publish(
        record("Bitcoin soars to a record high"), record("Bitcoin crashes after a hack"), record("Ethereum rallies")
    )
    row = day(api)
    assert (row["volume"], row["positive"], row["negative"], row["neutral"], row["status"]) == (2, 1, 1, 0, "closed")
    assert row["dominance"] == pytest.approx(2 / 3)
    scores = api.post("score", {"texts": ["Bitcoin soars to a record high", "Bitcoin crashes after a hack"]})["results"]
    assert row["mean"] == pytest.approx(sum(result["coins"][0]["score"] for result in scores) / 2)
    assert day(api, coins="market")["volume"] == 3


def test_series_use_the_score_toward_each_coin(api):
    publish(record("Solana soars while Bitcoin slumps"))
    assert day(api, coins="SOL")["mean"] > 0 > day(api, coins="BTC")["mean"]


def test_quiet_and_missing_days_differ(api):
    publish(
        record("Bitcoin soars", "2024-03-04"), record("Ethereum soars", "2024-03-05"), record("Bitcoin", "2024-03-07")
    )
    rows = api.results("sentiment", coins="BTC", from_="2024-03-04", to="2024-03-08")
    assert [(row["status"], row["volume"], row["mean"] is None, row["coverage"]) for row in rows] == [
        ("closed", 1, False, 1),
        ("closed", 0, True, 1),
        ("gap", None, True, 0),
        ("closed", 1, False, 1),
    ]


def test_a_dead_collector_lowers_coverage(api, travel):
    travel("2024-03-05T12:05")
    publish(source="alive", spans=[span("2024-03-05T09:00", "2024-03-05T12:00")])
    publish(source="dying", kind="reddit", spans=[span("2024-03-05T09:00", "2024-03-05T10:00")])
    publish(source="dying", spans=[span("2024-03-05T10:00", "2024-03-05T12:00", covered=False)])
    hours = {"coins": "BTC", "interval": "1h", "from_": "2024-03-05T08:00", "to": "2024-03-05T11:00"}
    assert [row["coverage"] for row in api.results("sentiment", **hours)] == [0, 1, 0.5]
    assert [row["status"] for row in api.results("sentiment", kinds="reddit", **hours)] == ["gap", "closed", "gap"]


def test_a_file_that_ended_does_not_lower_later_coverage(api):
    publish(record("Bitcoin soars", "2024-01-01"), source="old")
    publish(record("Bitcoin falls"), source="new")
    assert day(api)["coverage"] == 1


def test_as_of_gives_the_series_as_it_stood(api, travel):
    publish(record("Bitcoin had a zorblat week"))
    before, moment = day(api), clock.now().isoformat()
    edit("zorblat", -4)
    publish(record("Bitcoin soars"), record("Bitcoin soars", "2024-03-06"))
    assert day(api)["volume"] == 2
    assert day(api, as_of=moment) == before
    assert day(api, "2024-03-06", as_of=moment)["status"] == "gap"
    assert day(api, as_of=before["available_at"]) == before
    assert day(api, as_of="2025-01-01")["status"] == "gap"


def test_an_edit_revises_only_what_it_touches(api):
    publish(record("Bitcoin had a zorblat week"), record("Bitcoin had a week", "2024-03-06"))
    touched, untouched = day(api), day(api, "2024-03-06")
    edit("Zorblat Week", -4)
    assert day(api)["mean"] < touched["mean"] - 0.3
    assert day(api)["lexicon_version"] == 2
    assert day(api, "2024-03-06") == untouched
    assert Batch.objects.last().rescored == 1
    edit("zorblat week", None)
    assert day(api)["mean"] == touched["mean"]


def test_first_vintage_of_live_data_ignores_what_came_later(api, travel):
    travel("2024-03-05T11:00")
    publish(record("Bitcoin had a zorblat week"))
    assert day(api)["status"] == "open"
    travel("2024-03-06T03:00")
    first = day(api, vintage="first")
    assert (first["volume"], first["backfilled"], first["usable_at"]) == (1, False, "2024-03-06T00:00:00Z")
    publish(record("Bitcoin crashes", "2024-03-05T23:00"))
    edit("zorblat", 4)
    travel("2024-04-01")
    publish(record("Bitcoin is a fraud", "2024-03-05T22:00"), source="archive")
    assert day(api, vintage="first") == first
    assert (day(api)["volume"], day(api)["backfilled"], day(api)["usable_at"][:10]) == (3, False, "2024-04-01")


def test_a_bucket_filled_soon_after_it_closed_is_usable_only_from_then(api, travel):
    travel("2024-03-06T02:00")
    publish(record("Bitcoin soars", "2024-03-05T23:00"))
    row = day(api, vintage="first")
    assert (row["backfilled"], row["usable_at"][:16]) == (False, "2024-03-06T02:00")


def test_first_vintage_of_backfill_is_all_of_it_as_first_scored(api):
    publish(record("Bitcoin had a zorblat week"))
    original = day(api)
    assert (original["backfilled"], original["usable_at"]) == (True, original["end"])
    edit("zorblat", -4)
    assert day(api, vintage="first") == original
    publish(record("Bitcoin soars to a record"), source="more", kind="reddit")
    added = day(api, kinds="reddit")["mean"]
    first = day(api, vintage="first")
    assert (first["volume"], first["mean"]) == (2, pytest.approx((original["mean"] + added) / 2))
    assert day(api)["mean"] < first["mean"]


def test_an_open_bucket_replays_every_revision(api, travel):
    seen = {}
    for minute in (0, 10, 20, 30, 70):
        travel(clock.parse_time("2024-03-05T10:00", field="") + timedelta(minutes=minute))
        publish(record(f"Bitcoin {filler(minute)}", clock.now()))
        seen[clock.now().isoformat()] = day(api)
    assert [row["volume"] for row in seen.values()] == [1, 2, 3, 4, 5]
    assert {moment: day(api, as_of=moment) for moment in seen} == seen


def test_pruning_keeps_what_first_vintages_need_and_refuses_what_it_dropped(api, travel):
    moments = []
    for moment in ("03-05T20:00", "03-05T21:00", "03-05T22:00", "03-05T23:00", "03-06T01:00", "03-06T02:00"):
        travel(f"2024-{moment}")
        publish(record(f"Bitcoin zorblat {filler(moment)}", "2024-03-05T19:00"))
        moments.append(clock.now().isoformat())
    travel(days=30)
    pruning.prune()
    assert day(api, as_of=moments[1])["volume"] == 2
    for valence in (1, 2, 3):
        travel(days=200)
        edit("zorblat", valence)
        moments.append(clock.now().isoformat())
    travel(days=100)
    first, latest, versions = day(api, vintage="first"), day(api), Mention.objects.count()
    pruning.prune()
    pruning.prune()
    travel(minutes=1)
    assert (day(api, vintage="first"), day(api)) == (first, latest)
    assert [day(api, as_of=moments[at])["volume"] for at in (3, 4, 5, 8)] == [4, 5, 6, 6]
    for moment in (moments[0], moments[1], moments[6], moments[7]):
        refused = api.call("GET", "sentiment", coins="BTC", from_="2024-03-05", to="2024-03-06", as_of=moment)
        assert (refused.status_code, refused.json()["errors"][0]["field"]) == (400, "as_of")
    assert [len(api.results("documents", as_of=moments[at])) for at in (1, 5, 8)] == [2, 6, 6]
    for path in ("documents", "stories"):
        refused = api.call("GET", path, as_of=moments[6])
        assert (refused.status_code, refused.json()["errors"][0]["field"]) == (400, "as_of")
    assert Mention.objects.count() == versions / 2
    assert audit.discrepancies() == []


def test_zscore_compares_with_the_trailing_days_whatever_the_range(api):
    texts = ["Bitcoin soars", "Bitcoin falls", "Bitcoin is fine"]
    publish(*(record(texts[at % 3], f"2024-03-{at:02}") for at in range(1, 13)))
    rows = api.results("sentiment", coins="BTC", from_="2024-03-01", to="2024-03-13")
    assert rows[-1]["mean"] > 0 and rows[-1]["zscore"] > 0 > rows[-3]["zscore"]
    assert day(api, "2024-03-12") == rows[-1]
    assert rows[3]["zscore"] is None


def test_a_cached_reply_ends_with_the_next_revision(api):
    publish(record("Bitcoin soars"))
    assert day(api)["volume"] == day(api)["volume"] == 1
    publish(record("Bitcoin crashes"))
    assert day(api)["volume"] == 2


def test_a_new_coin_gets_its_history(api):
    from apps.markets.models import Coin

    publish(record("Zorbcoin soars to a record"), record("Bitcoin falls"))
    Coin.objects.create(symbol="ZORB", name="Zorbcoin")
    publishing.publish()
    assert (day(api, coins="ZORB")["positive"], day(api)["dominance"]) == (1, 0.5)
    assert day(api, coins="ZORB", vintage="first")["volume"] == 1
    assert audit.discrepancies() == []


def test_a_first_vintage_keeps_its_zscore_and_dominance(api, travel):
    travel("2024-03-05T12:30")
    moods = ["soars", "is fine", "gains", "edges up"]
    publish(*(record(f"Bitcoin {moods[hour % 4]} {filler(hour)}", f"2024-03-05T{hour:02}:10") for hour in range(10)))
    publish(record("Bitcoin crashes", "2024-03-05T11:10"))
    hour = {"coins": "BTC,ETH", "interval": "1h", "from_": "2024-03-05T11:00", "to": "2024-03-05T12:00"}
    first = api.results("sentiment", **hour, vintage="first")[0]
    publish(*(record(f"Bitcoin collapses {filler(-hour)}", f"2024-03-05T0{hour}:20") for hour in (1, 2, 3)))
    publish(record("Ethereum soars", "2024-03-05T11:20"))
    again, other = api.results("sentiment", **hour, vintage="first")
    assert again == first and first["zscore"] < api.results("sentiment", **hour)[0]["zscore"]
    assert (first["dominance"], other["dominance"]) == (1, 0.5)


def test_one_backdated_post_lowers_no_coverage(api):
    publish(record("Bitcoin soars"), source="archive")
    publish(
        record("Bitcoin", "2006-01-01"), record("Bitcoin", "2024-03-01"), record("Bitcoin", "2024-03-09"), source="key"
    )
    assert day(api)["coverage"] == day(api, vintage="first")["coverage"] == 1


def test_a_source_that_posts_daily_lowers_coverage_where_it_missed_a_day(api, travel):
    for date, sources in (("04", "ab"), ("05", "a"), ("06", "ab")):
        travel(f"2024-03-{date}T12:00")
        for source in sources:
            publish(record(f"Bitcoin {source}", clock.now()), source=source)
    assert (day(api)["coverage"], day(api, vintage="first")["coverage"]) == (0.5, 1)


def test_every_interval_adds_up_and_a_week_starts_on_monday(api):
    publish(
        *(record(f"Bitcoin {filler(at)}", f"2024-03-{at}") for at in ("03T23:58", "04T00:01", "04T00:07", "04T05:00"))
    )
    filled = {
        interval: [
            (row["start"][5:16], row["volume"])
            for row in api.results("sentiment", coins="BTC", interval=interval, from_="2024-03-03", to="2024-03-05")
            if row["volume"]
        ]
        for interval in ("5m", "4h", "1w")
    }
    assert filled == {
        "5m": [("03-03T23:55", 1), ("03-04T00:00", 1), ("03-04T00:05", 1), ("03-04T05:00", 1)],
        "4h": [("03-03T20:00", 1), ("03-04T00:00", 2), ("03-04T04:00", 1)],
        "1w": [("02-26T00:00", 1), ("03-04T00:00", 3)],
    }


@pytest.mark.parametrize("vintage", ["latest", "first"])
def test_all_coins_take_a_few_queries(api, vintage, django_assert_max_num_queries):
    publish(record("Bitcoin and Ethereum soar"), record("Solana crashes"))
    query = {"from_": "2024-03-05", "to": "2024-03-06", "vintage": vintage}
    with django_assert_max_num_queries(17):
        assert len(api.results("sentiment", **query)) >= 40


@pytest.mark.parametrize("interval", clock.INTERVALS)
@pytest.mark.parametrize("vintage", ["latest", "first"])
def test_an_empty_range_has_no_rows(api, interval, vintage):
    publish(record("Bitcoin soars"))
    assert api.results("sentiment", from_="2024-03-04", to="2024-03-04", interval=interval, vintage=vintage) == []


def test_listed_weights_give_the_means(api):
    publish(*(record(f"Bitcoin {mood} {filler(mood)}", author="one") for mood in ("soars", "crashes", "gains")))
    listed = api.results("documents")
    coins = [row["coins"][0] for row in listed]
    assert sorted(coin["weight"] for coin in coins) == [0.111111, 0.25, 1]
    mean = sum(coin["score"] * coin["weight"] for coin in coins) / sum(coin["weight"] for coin in coins)
    assert day(api)["mean"] == pytest.approx(mean, abs=1e-6)
    assert {row["language"] for row in listed} == {"en"} and all(row["event"] for row in listed)
