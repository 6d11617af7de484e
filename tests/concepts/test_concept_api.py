import numpy as np
import pytest

from apps.concepts import updating
from apps.core import clock
from apps.documents.models import Source
from apps.markets import candles, indicators
from apps.markets.coins import coin_ids
from tests.support.documents import filler, publish, record
from tests.support.events import type_by_words

MARCH = {"from_": "2024-03-05", "to": "2024-03-07"}
START = clock.epoch(clock.parse_time("2023-01-01", field="start"))


@pytest.fixture
def hacks(db):
    publish(record("Bitcoin exchange hacked"), record(f"Solana {filler(1)}"))
    updating.catch_up()


def test_rest_and_graphql_agree(api, hacks):
    rows = api.results("concepts/security/series", coins="btc,SOL", **MARCH)
    assert [(row["coin"], row["matches"]) for row in rows] == [("BTC", 1), ("BTC", None), ("SOL", 0), ("SOL", None)]
    data = api.graphql("""{
        concepts { slug positive version }
        coins(symbols: ["BTC", "SOL"]) {
            concept(slug: "security", from: "2024-03-05", to: "2024-03-07") {
                coin start end volume mean matches status version } }
        conceptDocuments(slug: "security", from: "2024-03-05") { id score text }
        wordClusters { rank keywords } }""")
    assert [row for coin in data["coins"] for row in coin["concept"]] == [
        {name: row[name] for name in ("coin", "start", "end", "volume", "mean", "matches", "status", "version")}
        for row in rows
    ]
    listed = api.results("concepts")
    assert data["concepts"] == [{name: row[name] for name in ("slug", "positive", "version")} for row in listed]
    assert api.get("concepts/security") == listed[1]
    (top,) = api.results("concepts/security/documents", from_="2024-03-05")
    assert data["conceptDocuments"] == [{"id": top["id"], "score": top["score"], "text": "Bitcoin exchange hacked"}]
    assert data["wordClusters"] == api.results("topics/clusters")
    assert len(data["wordClusters"]) == 50


def test_a_series_comes_as_csv_and_reads_no_documents(api, hacks, django_assert_max_num_queries):
    with django_assert_max_num_queries(21) as queries:
        text = api.call("GET", "concepts/security/series", format="csv", **MARCH).content.decode()
    assert text.startswith("coin,start,end,volume,mean,")
    assert not any(table in str(queries.captured_queries) for table in ("documents_document", "sentiment_mention"))


@pytest.mark.parametrize(
    ("path", "query", "status", "field"),
    [
        ("concepts/nothing/series", {}, 404, "slug"),
        ("concepts/security/series", {"coins": "NOPE"}, 400, "coins"),
        ("concepts/security/series", {"interval": "2h"}, 400, "interval"),
        ("concepts/security/documents", {"limit": 101}, 400, "limit"),
        ("topics", {"count": 101}, 400, "count"),
        ("topics", {"from_": "2024-02-01", "to": "2024-01-01"}, 400, "from"),
        ("causality", {"signals": "nothing"}, 400, "signals"),
        ("causality", {"coin": "MARKET"}, 400, "coin"),
    ],
)
def test_bad_input_names_its_field(api, path, query, status, field):
    reply = api.call("GET", path, **query)
    assert (reply.status_code, reply.json()["errors"][0]["field"]) == (status, field)


@pytest.mark.slow
def test_everything_answers_with_no_documents(api):
    assert api.results("topics") == api.results("concepts/macro/documents") == []
    assert {row["mean"] for row in api.results("concepts/macro/series")} == {None}
    assert all("cannot be tested" in finding["sentence"] for finding in api.get("causality")["findings"])


@pytest.mark.slow
def test_topics_leave_out_other_days_and_text_that_may_not_be_shown(api):
    publish(*(record(f"zorble {filler(seed)}") for seed in range(30)))
    publish(*(record(f"elsewhen {filler(seed)}", "2024-04-01") for seed in range(30, 60)))
    publish(*(record(f"privateword {filler(seed)}") for seed in range(60, 90)), source="private")
    Source.objects.filter(name="private").update(share_text=False)
    rows = api.results("topics", **MARCH)
    assert (len(rows), sum(row["documents"] for row in rows)) == (3, 30)
    assert {"zorble", "elsewhen", "privateword"} & {word for row in rows for word in row["keywords"]} == {"zorble"}
    query = '{ topics(from: "2024-03-05", to: "2024-03-07") { rank keywords documents share } }'
    assert api.graphql(query)["topics"] == rows


@pytest.fixture
def planted(make_concept, monkeypatch):
    """The price falls two days after a day of the concept, and the transaction count rises after three."""
    type_by_words(monkeypatch, zorble="hack")
    random = np.random.default_rng(0)
    days, on = range(START, START + 200 * clock.DAY, clock.DAY), random.random(200) < 0.4
    publish(
        *(record(f"Bitcoin {'zorble' * int(hit)}", clock.from_epoch(day)) for day, hit in zip(days, on, strict=True))
    )
    closes, counts = (
        np.exp(10 + np.cumsum(random.normal(size=200) + effect * np.roll(on, lag)) / 100)
        for effect, lag in ((-2, 2), (2, 3))
    )
    bars = [candles.Bar(day, close, close, close, close, 1) for day, close in zip(days, closes.tolist(), strict=True)]
    btc = coin_ids()["BTC"]
    candles.store(btc, bars, interval=clock.DAY, venue="tests", quote="USD", volume_unit="USD")
    dates = [clock.from_epoch(day).date() for day in days]
    indicators.store("tx_count", btc, list(zip(dates, counts.tolist(), strict=True)), provider="tests")
    indicators.store("fear", None, list(zip(dates, (on * 1.0).tolist(), strict=True)), provider="tests")
    return make_concept("zorble")


@pytest.mark.slow
def test_a_planted_lag_comes_through_rest_graphql_and_the_admin(api, planted, admin_client):
    reply = api.get("causality", signals="mine")
    (finding,) = reply["findings"]
    assert (finding["leads_at"], finding["follows_at"], len(reply["results"])) == (2, None, 24)
    assert finding["sentence"].startswith("Mine leads BTC's daily change in price by up to 2 days")
    assert finding["embeddings_saw_later_text"]
    query = '{ causality(signals: ["mine"], target: %s) { findings { leadsAt } results { adjustedPValue } } }'
    results = api.graphql(query % "PRICE")["causality"]["results"]
    assert [row["adjustedPValue"] for row in results] == [row["adjusted_p_value"] for row in reply["results"]]
    assert api.graphql(query % "TX_COUNT")["causality"]["findings"] == [{"leadsAt": 3}]
    assert "ETH has no daily price" in api.get("causality", coin="eth")["findings"][0]["sentence"]
    others = api.get("causality", signals="event:hack,fear")["findings"]
    assert [one["sentence"].partition(" leads BTC")[0] for one in others] == [
        "The share of hack news",
        "The indicator fear",
    ]
    assert [one["leads_at"] for one in others] == [2, 2]
    page = admin_client.get("/admin/concepts/causality/?signal=mine").content.decode()
    assert page.count('<td class="found"') == 11
