import numpy as np
import pytest

from apps.documents.models import Source
from apps.insights import posts, trending
from apps.insights.significance import Baseline
from ml.text.whole_words import whole_words
from tests.support.documents import filler, publish, record


@pytest.fixture(autouse=True)
def _plain_scorer(settings):
    settings.SCORER = "lexicon"
    trending._baselines.cache_clear()


def usual(hours_ago, times=1):
    return [
        record(f"{coin} {filler(f'{hours_ago} {n}')}", f"-{hours_ago}h", author=f"regular {n}")
        for n, coin in enumerate((["Bitcoin"] * 8 + ["Ethereum"] * 3 + ["Solana"]) * times)
    ]


@pytest.fixture
def _weeks(db):
    publish(*(one for day in range(15) for one in usual(24 * day + 5)))


def burst(text="Solana zorvane hacked", count=12, author=None):
    return [record(f"{text} {filler(text + str(n))}", "-2h", author=author or f"newcomer {n}") for n in range(count)]


def names(found):
    return [row["coin"] for row in found["coins"]], {row["word"] for row in found["words"]}


@pytest.mark.usefixtures("_weeks")
class TestAgainstTrailingWeeks:
    def test_a_burst_outranks_the_coin_that_is_always_busy(self, api):
        assert names(api.get("trending")) == ([], set())
        publish(*burst())
        found = api.get("trending")
        assert names(found) == (["SOL"], {"zorvane", "hacked"})
        assert found["coins"][0]["authors"] == 13
        assert found["coins"][0]["expected"] == pytest.approx(1, abs=0.1)
        assert (found["words"][0]["coins"], found["baseline_periods"], found["sampled"]) == (["SOL"], 14, 1)
        assert found["words"][0]["mean"] < 0
        assert names(api.get("trending", to="-1d")) == ([], set())
        assert names(api.get("trending", kinds="reddit")) == ([], set())

        fields = "{ authors expected ratio score mean %s }"
        both = api.graphql(f"{{ trending {{ coins {fields % 'coin'} words {fields % 'word coins'} }} }}")["trending"]
        assert both == {"coins": found["coins"], "words": found["words"]}

    def test_a_coins_name_is_not_listed_again_as_words(self, api):
        publish(*burst("Shiba Inu zorvane"))
        assert names(api.get("trending")) == (["SHIB"], {"zorvane"})

    def test_chinese_words_trend_whole(self, api):
        publish(*burst("比特币 交易所"))
        assert set(whole_words("交易所")) <= names(api.get("trending"))[1]

    def test_one_author_or_one_copied_text_makes_no_trend(self, api):
        copies = [record("Cardano quillet is here at last", "-3h", author=f"bot {n}") for n in range(40)]
        publish(*burst(count=40, author="loud"), *copies)
        assert names(api.get("trending")) == ([], set())

    def test_a_new_source_that_says_the_usual_makes_no_trend(self, api):
        publish(*usual(3, times=8), source="firehose")
        assert names(api.get("trending"))[0] == []

    def test_erased_words_leave_at_once(self, api):
        publish(*burst())
        assert "zorvane" in names(api.get("trending"))[1]
        for row in api.results("documents", q="zorvane"):
            api.call("DELETE", f"documents/{row['id']}")
        assert names(api.get("trending"))[1] == set()

    def test_unshared_text_counts_for_coins_alone(self, api):
        publish(*burst(), source="private")
        Source.objects.filter(name="private").update(share_text=False)
        assert names(api.get("trending")) == (["SOL"], set())

    def test_only_the_hours_that_changed_are_read_again(self, api, monkeypatch):
        publish(*burst())
        api.get("trending")
        publish(record(f"Solana zorvane {filler(0)}", "-9h"))
        read, original = [], posts.read
        monkeypatch.setattr(posts, "read", lambda *asked: read.append(original(*asked)) or read[-1])
        assert api.get("trending")["coins"][0]["authors"] == 14
        assert [len(one.ids) for one in read] == [1]

    def test_a_word_that_is_also_a_coins_name_trends_where_it_means_no_coin(self, api):
        publish(*burst("Bitcoin is near zorvane"), *burst("Bitcoin sees an avalanche of zorvane"))
        assert "avalanche" in names(api.get("trending"))[1]

    def test_a_sample_finds_the_same_burst(self, api, monkeypatch):
        publish(*burst(count=60))
        monkeypatch.setattr(trending, "MOST_RECENT", 40)
        monkeypatch.setattr(trending, "MOST_TRAILING", 40)
        found = api.get("trending")
        assert found["sampled"] == 0.5
        assert names(found) == (["SOL"], {"zorvane", "hacked"})


def test_nothing_trends_without_a_past(api):
    publish(*burst())
    found = api.get("trending")
    assert (names(found), found["baseline_periods"]) == (([], set()), 0)


def outliers(days, today):
    """The places of the items that stand out, given counts by day and item."""
    window, item = np.indices(np.shape(days)).reshape(2, -1).repeat(np.ravel(days), axis=1)
    return [one.item for one in Baseline(item, window).outliers(np.arange(len(today)), np.array(today), density=1)]


def test_chance_alone_rarely_trends():
    days = np.random.default_rng(0).poisson(300 / np.arange(1, 2001), (29, 2000))
    assert len(outliers(days[:28], days[28])) <= 4


def test_a_word_that_comes_every_week_is_not_an_outlier():
    assert outliers([[500, 60 if day % 7 == 0 else 2, 10] for day in range(28)], [500, 60, 60]) == [2]


def test_a_storys_lead_up_does_not_hide_it():
    assert outliers([[200, count] for count in [1] * 26 + [14, 32]], [200, 30]) == [1]
