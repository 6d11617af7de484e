from datetime import timedelta
from importlib import import_module
from itertools import count

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.alerts import checking, same_sources, spikes
from apps.alerts.events import Check
from apps.alerts.models import Delivery, Rule
from apps.concepts import drafts, updating
from apps.concepts.models import Concept
from apps.core import clock
from apps.documents import intake
from apps.documents.models import Source
from apps.documents.records import Span
from apps.markets.coins import coin_ids
from apps.markets.models import Alias, Coin
from apps.sentiment.storage import batches
from apps.sentiment.writing import publishing, rescoring
from tests.support.documents import filler, publish, record

GOOD, BAD, HOUR = "soars to a great record", "crashes in a terrible panic", timedelta(hours=1)
_seeds = count()


def talk(words, number, ago=0, coin="Bitcoin"):
    at = clock.now() - ago * HOUR
    return [record(f"{coin} {words} {filler(next(_seeds))}", at) for _ in range(number)]


def usual(hours=range(1, 27), words=None, number=2):
    """Mostly good news, some hours less so."""
    return [one for ago in hours for one in talk(words or GOOD, number, ago) + talk("is", ago % 2, ago)]


def poll(source, records=(), *, hours=0, covered=True):
    """What a collector stores after a poll that covered the last hours."""
    Source.objects.get_or_create(name=source, defaults={"collector": "feed", "kind": "news"})
    now = clock.now()
    publish(*records, source=source, spans=[Span(now - hours * HOUR - timedelta(minutes=1), now, covered)])


def zscore(api):
    return api.results("sentiment", coins="BTC", interval="1h", from_="-1m")[-1]["zscore"]


@pytest.fixture(autouse=True)
def _same_start(_installed, db, travel, settings):
    """The figures here rest on these very texts, and on how one scorer reads them."""
    global _seeds
    _seeds, settings.SCORER = count(), "lexicon"
    same_sources._earlier.clear()
    travel("2025-03-12T14:20")
    publishing.catch_up()


@pytest.fixture
def feed():
    poll("feed", usual(), hours=26)


def test_sentiment_alerts_once_per_crossing(api, add_rule, fired, feed, travel):
    poll("feed", usual(range(27, 80)), hours=80)
    rule = add_rule("sentiment", name="Mood")
    add_rule("sentiment", direction="above")
    poll("feed", talk(BAD, 4))
    assert fired() == []

    poll("feed", talk(BAD, 1))
    (alert,) = fired()
    row = api.results("sentiment", coins="BTC", interval="1h", from_="-1m")[-1]
    assert (alert["type"], alert["rule"]) == ("sentiment", {"id": rule["id"], "name": "Mood"})
    assert alert["data"] | {"usual": None} == {
        **{"coin": "BTC", "interval": "1h", "start": row["start"], "end": row["end"], "direction": "below"},
        **{"value": row["mean"], "zscore": pytest.approx(row["zscore"], abs=1e-3), "usual": None},
        **{"threshold": 3, "volume": 5},
    }

    for hours, words in ((0, BAD), (1, BAD), (1, GOOD)):
        travel(hours=hours, seconds=1)
        poll("feed", talk(words, 6), hours=1)
        assert [one for one in fired() if one["rule"]["name"]] == []
    travel(hours=1)
    poll("feed", talk(BAD, 6), hours=1)
    assert [one["data"]["start"] for one in fired()] == ["2025-03-12T17:00:00Z"]


def test_the_first_few_documents_of_a_busy_day_prove_nothing(api, add_rule, fired, travel):
    days = [talk(GOOD, 14 + day % 2, 24 * day) + talk(BAD, 10, 24 * day) for day in range(1, 9)]
    poll("feed", [one for day in days for one in day], hours=24 * 9)
    add_rule("sentiment", interval="1d")
    poll("feed", talk(GOOD, 1) + talk(BAD, 4))
    assert api.results("sentiment", coins="BTC", from_="-1m")[-1]["zscore"] > -3
    assert fired() == []

    add_rule("sentiment", interval="1d", name="made meanwhile")
    poll("feed", talk(GOOD, 6))
    assert fired() == []
    poll("feed", talk(BAD, 25))
    assert len(fired()) == 2


def test_volume_alerts_by_coin_and_copies_do_not_count(add_rule, fired, feed):
    add_rule(coins=None)
    add_rule(coins=["market"], threshold=50)
    (original,) = talk(GOOD, 1)
    poll("feed", [original._replace(id=str(number)) for number in range(20)])
    assert fired() == []
    poll("feed", talk(GOOD, 11) + talk(GOOD, 6, coin="Solana"))
    found = [(one["data"]["coin"], one["data"]["value"], one["data"]["usual"]) for one in fired()]
    assert found == [("BTC", 12, 2.5), ("SOL", 6, 0)]


def test_a_daily_rule_and_documents_under_a_new_source_name(add_rule, fired):
    publish(*usual(range(24, 240, 24)), source="history")
    add_rule(interval="1d")
    publish(*talk(GOOD, 12), source="mine")
    assert [one["data"]["start"] for one in fired()] == ["2025-03-12T00:00:00Z"]


def test_a_bucket_can_cross_just_after_its_end_but_not_long_after(add_rule, fired, feed):
    add_rule()
    poll("feed", talk(GOOD, 30, ago=3))
    assert fired() == []
    poll("feed", talk(GOOD, 30, ago=1))
    assert [one["data"]["start"] for one in fired()] == ["2025-03-12T13:00:00Z"]


def test_a_rule_starts_from_how_things_stand(api, add_rule, fired, feed):
    paused = add_rule(enabled=False)
    poll("feed", talk(GOOD, 12))
    add_rule()
    assert fired() == []
    api.call("PATCH", f"alerts/{paused['id']}", {"enabled": True})
    poll("feed", talk(GOOD, 1))
    assert fired() == []


def test_a_crossing_under_way_stays_unreported_when_the_open_bucket_calms(add_rule, fired, feed):
    poll("feed", talk(BAD, 20, ago=1) + talk(BAD, 5))
    add_rule("sentiment")
    for number in (20, 1):
        poll("feed", talk(GOOD, number))
        assert fired() == []


def test_a_check_that_lost_its_state_or_its_rule_adds_nothing(api, add_rule, fired, feed):
    rule = add_rule()
    stale = Rule.objects.get()
    poll("feed", talk(GOOD, 12))
    spikes.check(late := [Check(stale)], batches.visible_batch())
    assert len(late[0].events) == len(fired()) == 1
    checking._record(late)
    assert len(api.results(f"alerts/{rule['id']}/deliveries")) == 1
    api.call("DELETE", f"alerts/{rule['id']}")
    checking._record(late)
    assert not Delivery.objects.exists()


@pytest.mark.parametrize("kind", ["sentiment", "volume"])
def test_importing_old_history_fires_nothing(api, add_rule, fired, kind):
    """The import brings a spike of its own, and a baseline beside which the present looks like one."""
    poll("feed", talk(BAD, 20))
    add_rule(kind)
    poll("feed", usual(range(25, 90)) + talk(BAD, 12, ago=50), hours=90)
    assert zscore(api) < -3
    assert fired() == []
    poll("feed", talk(BAD, 1))
    assert fired() == []


def test_history_from_another_source_is_no_baseline_for_what_comes_later(api, add_rule, fired):
    poll("feed", usual(words=BAD), hours=26)
    add_rule("sentiment", threshold=1)
    publish(*usual(range(48, 200)), source="archive")
    assert fired() == []
    poll("feed", talk(BAD, 4) + talk("is", 1))
    assert zscore(api) < -1
    assert fired() == []


def test_a_real_crossing_during_an_import_is_reported(add_rule, fired, feed):
    add_rule()
    publish(*usual(range(48, 60)), source="archive")
    poll("feed", talk(GOOD, 15))
    assert len(fired()) == 1


def test_rescoring_fires_nothing(api, add_rule, fired, feed):
    poll("feed", talk(f"{GOOD} zorbled", 6) + talk(GOOD, 12, coin="Orangecoin"))
    add_rule("sentiment", direction="below")
    add_rule("volume")
    api.post("lexicon/versions", {"changes": [{"term": f"{GOOD} zorbled", "valence": -4}]})
    publishing.catch_up()
    assert zscore(api) < -3
    assert fired() == []
    Alias.objects.create(coin=Coin.objects.get(symbol="BTC"), text="Orangecoin")
    publishing.catch_up()
    assert api.results("sentiment", coins="BTC", interval="1h", from_="-1m")[-1]["volume"] > 15
    assert fired() == []


@pytest.mark.parametrize("order", [("edit", "crash"), ("crash", "edit"), ("edit", "crash", "edit")])
def test_a_crash_in_the_same_check_as_a_rescoring_is_reported(api, add_rule, fired, feed, order):
    add_rule("sentiment")
    assert fired() == []
    for number, step in enumerate(order):
        if step == "edit":
            api.post("lexicon/versions", {"changes": [{"term": "unheardof", "valence": number + 1}]})
            publishing.catch_up()
        else:
            poll("feed", talk(BAD, 8))
    assert [one["data"]["volume"] for one in fired()] == [8]


def test_a_crash_is_reported_while_a_rescoring_is_being_written(api, add_rule, fired, feed, monkeypatch):
    def crash_meanwhile(*arguments):
        intake.store(Source.objects.get(name="feed"), talk(BAD, 8))
        publishing.score_and_publish()
        batches.wait_until_visible()
        found.extend(fired())
        return plan(*arguments)

    add_rule("sentiment")
    found, plan = [], rescoring.plan
    monkeypatch.setattr(rescoring, "plan", crash_meanwhile)
    api.post("lexicon/versions", {"changes": [{"term": "record", "valence": 1}]})
    publishing.catch_up()
    assert (len(found), fired()) == (1, [])


def test_a_backdated_post_does_not_hide_the_document_that_tips_the_balance(add_rule, fired, feed):
    add_rule()
    poll("feed", talk(GOOD, 7))
    assert fired() == []
    poll("feed", talk(GOOD, 1) + talk(GOOD, 1, ago=26))
    assert len(fired()) == 1


@pytest.mark.parametrize("interval", ["5m", "4h", "1w"])
def test_other_intervals(api, add_rule, fired, interval):
    length = clock.INTERVALS[interval] / clock.HOUR
    earlier = [one for ago in range(1, 13) for one in talk(GOOD, 3, ago * length)]
    poll("feed", earlier, hours=max(13 * length, 30))
    add_rule("sentiment", interval=interval), add_rule("volume", interval=interval)
    poll("feed", talk(BAD, 15))
    row = api.results("sentiment", coins="BTC", interval=interval, from_="-1m")[-1]
    mood, volume = (one["data"] for one in fired())
    assert (mood["start"], mood["zscore"]) == (row["start"], pytest.approx(row["zscore"], abs=1e-3))
    assert (volume["start"], volume["value"]) == (row["start"], 15)


def test_a_check_takes_as_many_queries_for_a_thousand_coins_as_for_one(all_coins, add_rule, fired, feed):
    def queries():
        with CaptureQueriesContext(connection) as asked:
            checking.check_rules()
        return len([one for one in asked if not one["sql"].startswith(("UPDATE", "INSERT"))])

    publishing.catch_up()
    add_rule("volume", coins=None), add_rule("sentiment", coins=None)
    assert fired() == []
    poll("feed", talk(BAD, 12, coin="Solana"))
    for_one = queries()
    for threshold in range(4, 9):
        add_rule("volume", coins=None, threshold=threshold)
    symbols = [symbol for symbol in coin_ids() if len(symbol) > 3][::30]
    poll("feed", [one for symbol in symbols for one in talk(BAD, 9, coin=f"${symbol}")])
    assert queries() == for_one
    assert Delivery.objects.count() > 5 * len(symbols) > 50
    assert queries() == 3


def test_one_broken_rule_stops_no_other(add_rule, feed):
    broken, _ = add_rule(), add_rule()
    checking.check_rules()
    Rule.objects.filter(pk=broken["id"]).update(state={"crossed": {"BTC": {"start": "never"}}})
    poll("feed", talk(GOOD, 12))
    with pytest.raises(TypeError):
        checking.check_rules()
    assert Delivery.objects.count() == 1


def test_a_dead_source_fires_nothing_and_hides_no_real_crossing(api, add_rule, fired, travel):
    poll("cheerful", usual(number=4), hours=26)
    poll("sober", usual(words="is", number=1) + talk(GOOD, 1, ago=5) + talk(BAD, 1, ago=6), hours=26)
    add_rule("sentiment", direction="below")
    travel(hours=1)
    poll("cheerful", covered=False)
    poll("sober", talk("is", 12))
    assert api.results("sentiment", coins="BTC", interval="1h", from_="-1m")[-1]["coverage"] == 0.5
    assert zscore(api) < -3
    assert fired() == []
    poll("sober", talk(BAD, 25))
    assert len(fired()) == 1


@pytest.mark.parametrize("was_down", [True, False])
def test_a_source_that_returns_or_starts_is_no_volume_spike(add_rule, fired, feed, was_down):
    add_rule()
    if was_down:
        poll("loud", hours=26, covered=False)
    poll("loud", talk(GOOD, 20))
    assert fired() == []
    poll("feed", talk(GOOD, 12))
    assert len(fired()) == 1


def test_an_outage_does_not_split_one_crossing_in_two(add_rule, fired, feed, travel):
    poll("quiet", hours=26)
    add_rule()
    poll("feed", talk(GOOD, 12))
    assert len(fired()) == 1
    travel(hours=1)
    poll("feed", covered=False)
    poll("quiet")
    travel(hours=1)
    poll("quiet")
    poll("feed", talk(GOOD, 25))
    assert fired() == []


def test_a_concept_spikes_by_its_share_of_the_talk(api, add_rule, fired, travel):
    Concept.objects.all().delete()
    concept = Concept.objects.create(slug="hacks", name="Hacks")
    drafts.file(concept, {"hack": "positive"})
    drafts.publish(concept, author="tests")
    poll("feed", usual(words="is") + [one for ago in range(1, 27, 2) for one in talk("hack", 1, ago)], hours=26)
    updating.catch_up()
    add_rule("concept", concept="Hacks")
    poll("feed", talk("is", 30) + talk("hack", 6))
    updating.catch_up()
    assert fired() == []
    poll("feed", talk("hack", 20))
    updating.catch_up()
    (alert,) = fired()
    assert [alert["data"][name] for name in ("concept", "value", "volume")] == ["hacks", 26, 56]

    # A new version that counts other words is no news, and hides none.
    drafts.file(concept, {"hack": "", "exploit": "positive"})
    drafts.publish(concept, author="tests")
    updating.catch_up()
    assert fired() == []
    travel(hours=2)
    poll("feed", talk("is", 5, ago=1), hours=2)
    drafts.file(concept, {"heist": "positive"})
    drafts.publish(concept, author="tests")
    poll("feed", talk("heist", 8))
    updating.catch_up()
    assert [one["data"]["value"] for one in fired()] == [8]

    concept.delete()
    poll("feed", talk("hack", 1))
    assert fired() == []


def test_a_crossing_that_the_release_had_reported_is_not_sent_again(add_rule, fired, feed):
    add_rule(coins=["BTC", "SOL"]), add_rule("forecast")
    start = clock.epoch(clock.now()) // clock.HOUR * clock.HOUR
    crossed = {"start": start, "side": "above", "coverage": 1.0, "firm": True}
    seen = {"method": "edition 1", "seen": {str(start): [12.0, 12.0, 3]}}
    Rule.objects.filter(kind="volume").update(
        state={"BTC": seen | {"crossed": crossed}, "SOL": seen | {"crossed": None}}
    )
    Rule.objects.filter(kind="forecast").update(state={"BTC": "2025-03-12"}, options={"coins": None, "target": "price"})
    import_module("apps.alerts.migrations.0002_cursors").convert_rules(apps, None)
    assert fired() == []
    poll("feed", talk(GOOD, 12) + talk(GOOD, 12, coin="Solana"))
    assert [one["data"]["coin"] for one in fired()] == ["SOL"]
    assert Rule.objects.get(kind="forecast").options["horizon"] == "1d"
