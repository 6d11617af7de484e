"""The client against the real API."""

from datetime import date, datetime, timedelta

import pandas as pd
import pytest
from cryptosent_client import ApiError, Client, NotAllowed, NotFound, frames, join_candles

from apps.concepts import updating
from apps.forecasts import issuing, versions
from apps.markets import indicators
from apps.markets.coins import get_coin
from apps.sentiment.writing import publishing
from apps.stories import grouping
from tests.guards.surface import openapi
from tests.support.documents import filler, publish, record
from tests.support.forecasts import market, store


@pytest.fixture
def client(live_server, api):
    with Client(live_server.url, api.key) as client:
        yield client


def test_series_come_whole_typed_and_in_utc(client, api, monkeypatch, travel):
    travel("2024-03-10T12:00")
    publish(record("Bitcoin soars"), record("Ethereum crashes", "2024-03-07T10:00"))
    rows = api.results("sentiment", coins="BTC,ETH", from_="-9d")
    monkeypatch.setattr("apps.api.paging.MAX_ROWS", 6)
    table = client.sentiment(["BTC", "ETH"], start="-9d")
    assert (len(table), str(table.index.tz), table.index.is_monotonic_increasing) == (20, "UTC", True)
    assert table.loc["2024-03-05"]["mean"].tolist() == pytest.approx([rows[4]["mean"], float("nan")], nan_ok=True)
    assert table.loc["2024-03-06"]["volume"].isna().all()
    assert table.attrs == {"simulated": False}
    tokyo = pd.Timestamp("2024-03-02T08:00", tz="Asia/Tokyo")
    for start in (timedelta(days=9), date(2024, 3, 1), datetime.fromisoformat("2024-03-01"), tokyo):
        assert client.sentiment(table["coin"].unique(), start).equals(table)


def test_every_method_answers_and_an_empty_table_keeps_its_columns(client, travel):
    travel("2023-04-12T00:10")
    publish(*(record(f"Bitcoin hack is terrible {filler(n)}", "2023-04-11T10:00") for n in range(3)))
    store(market(101))
    indicators.store("views", get_coin("BTC").pk, [(pd.Timestamp("2023-04-11", tz="UTC"), 5)], provider="file")
    versions.train(target="price", kind="regression")
    issuing.issue_due()
    updating.catch_up()
    for read, types in [
        (client.sentiment, frames.SENTIMENT),
        (client.event_series, frames.EVENTS),
        (client.prices, frames.PRICES),
        (client.forecasts, frames.FORECASTS),
        (lambda *arguments: client.indicator("views", *arguments), frames.INDICATOR),
        (client.documents, frames.DOCUMENTS),
        (lambda *arguments: client.concept_series("security", *arguments), frames.CONCEPT),
        (lambda *arguments: client.concept_documents("security", *arguments), frames.CONCEPT_DOCUMENTS),
    ]:
        full, empty = read("BTC", "-2d"), read("BTC", "2020-01-01", "2020-01-01")
        assert len(full) and not len(empty)
        assert set(full) == set(empty) == set(types) - {full.index.name}
        assert all(full[name].dtype == empty[name].dtype for name in full if types[name] != "object")

    candles = pd.DataFrame(index=pd.date_range("2023-04-11T23:00", periods=2, freq="h"))
    joined = join_candles(candles, client.forecasts("BTC"), "1h", columns=["p_up"], prefix="")
    assert joined["p_up"].isna().tolist() == [True, False]
    drivers = client.drivers("BTC", "2023-04-11", "2023-04-12")
    assert drivers["documents"]["contribution"].sum() == pytest.approx(drivers["mean"], abs=1e-4)
    assert isinstance(client.trending()["words"], pd.DataFrame)
    assert all(len(read()) for read in (client.coins, client.sources, client.concepts, client.scorecard, client.usage))
    assert client.spreads().empty


def test_the_screener_has_the_same_columns_with_and_without_stories_and_forecasts(client, travel):
    travel("2023-04-12T00:10")
    bare = client.screener(limit=3)
    document = {"published_at": "2023-04-12T00:00Z", "title": "Bitcoin exchange hacked for $3 million"}
    client.post_documents("mine", [document], kind="news")
    publishing.catch_up()
    grouping.catch_up()
    store(market(101))
    versions.train(target="price", kind="regression")
    issuing.issue_due()
    full = client.screener(limit=3)
    assert full.loc["BTC", "story_title"] == document["title"]
    assert full.loc["BTC"][["q05", "forecast_start"]].notna().all()
    assert set(bare) == set(full) == set(client.screener(min_volume=99)) == set(frames.SCREENER) - {"coin"}


def test_an_export_does_not_put_parquet_in_a_csv_file(client, tmp_path):
    with pytest.raises(ValueError, match="Parquet"):
        client.export_documents(tmp_path / "documents.csv")


def test_the_columns_taken_for_times_are_those_that_the_server_calls_times():
    def resolved(schema):
        return openapi()["components"]["schemas"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema

    columns = [
        (path, name, column)
        for path, methods in openapi()["paths"].items()
        if "get" in methods and not path.startswith("/api/v1/lexicon")
        if (reply := methods["get"]["responses"]["200"]["content"].get("application/json"))
        for member in resolved(reply["schema"])["properties"].values()
        for name, column in resolved(member.get("items", {})).get("properties", {}).items()
    ]
    assert len(columns) > 100
    wrong = [one for one in columns if frames.is_time(one[1]) != (one[2].get("format") in ("date", "date-time"))]
    assert wrong == []


def test_texts_go_in_batches_and_come_back_in_place(client, monkeypatch):
    monkeypatch.setattr("cryptosent_client.client._BATCH_ROWS", 2)
    monkeypatch.setattr("cryptosent_client.client._DOCUMENTS_A_PAGE", 2)
    texts = pd.Series(["Bitcoin soars, great news", "", "Bitcoin crashes, terrible news"], list("abc"))
    scores = client.score(texts)
    assert scores["label"][["a", "c"]].tolist() == ["positive", "negative"]
    assert set(scores) == set(client.score([])) == set(frames.SCORES)

    times = pd.date_range("2024-03-05", periods=5, freq="h", name="published_at")
    table = pd.DataFrame({"id": range(5), "text": ["a", "b", "c", None, "e"], "likes": [1, None, 3, 4, 5]}, times)
    receipt = client.post_documents("mine", table)
    assert (receipt["created"], [error["index"] for error in receipt["errors"]]) == (4, [3])
    publishing.catch_up()
    assert client.documents(limit=None)["text"].tolist() == list("abce")
    assert client.documents(limit=3)["likes"].fillna(0).tolist() == [0, 3, 5]


def test_alerts_and_refusals(client, live_server, make_api):
    rule = client.create_alert("volume", "https://bot.example/", coins="btc")
    id = client.alerts()["id"].iloc[0]
    assert client.change_alert(id, threshold=4)["coins"] == rule["coins"] == ["BTC"]
    assert [client.test_alert(id)["id"]] == client.alert_deliveries(id)["id"].tolist()
    client.delete_alert(id)
    with pytest.raises(NotFound):
        client.delete_alert(id)
    with pytest.raises(ApiError, match="Unknown coin 'NOPE'") as refusal:
        client.prices("nope")
    assert (refusal.value.status, list(refusal.value.fields)) == (400, ["coins"])
    with pytest.raises(ApiError, match="coins"):
        client.prices([])
    for key, message in (("wrong", "unknown, expired or revoked"), (make_api("read").key, "write scope")):
        with pytest.raises(NotAllowed, match=message):
            Client(live_server.url, key).post_documents("mine", [{}])
