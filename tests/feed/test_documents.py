import csv
import io
import json

import pytest
from django.core.management import CommandError, call_command
from pyarrow import parquet

from apps.api import exporting
from tests.support.documents import filler

MIXED, COPIED = "Solana soars while Bitcoin crashes", f"=Ethereum soars {filler(1)}"


@pytest.fixture
def titles(api, news):
    news(MIXED, COPIED, f"Bitcoin soars {filler(2)}")
    news(COPIED + "!", "El precio de Bitcoin cae con fuerza tras el anuncio de la ley", source="other")
    return lambda **query: [row["title"] for row in api.results("documents", **query)]


def test_filters(api, titles):
    assert MIXED in titles(coins="SOL", label="positive")
    assert MIXED in set(titles(coins="BTC", max_score=-0.1)) - set(titles(coins="BTC", min_score=0))
    assert titles(copy="true") == titles(copy="true", q="ethereum") == [COPIED + "!"]
    assert [title[:9] for title in titles(languages="ES", source="other")] == ["El precio"]
    assert titles(spam="true") == titles(events="insolvency") == []
    for row in api.results("documents"):
        assert row["title"] in titles(min_score=row["score"], max_score=row["score"])


def test_rows_recompute_a_mean(api, titles):
    said = [coin for row in api.results("documents") for coin in row["coins"] if coin["symbol"] == "BTC"]
    mean = sum(coin["score"] * coin["weight"] for coin in said) / sum(coin["weight"] for coin in said)
    assert api.results("sentiment", coins="BTC")[-1]["mean"] == round(mean, 6)


def test_every_format_holds_the_rows_of_the_api(api, titles, tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "_AT_ONCE", 2)
    for name in ("all.parquet", "all.csv", "all.jsonl"):
        call_command("export_documents", tmp_path / name, "--from=2024-03-05")
    rows = api.results("documents")
    assert list(map(json.loads, (tmp_path / "all.jsonl").read_text().splitlines())) == rows
    stored = parquet.read_table(tmp_path / "all.parquet").to_pylist()
    assert [(row["id"], row["coins"]) for row in stored] == [(row["id"], row["coins"]) for row in rows]
    assert "'" + COPIED in [row["title"] for row in csv.DictReader((tmp_path / "all.csv").open())]
    with pytest.raises(CommandError, match="--label: Choose from"):
        call_command("export_documents", tmp_path / "all.csv", "--label=good")


def test_the_pages_of_an_export_are_of_one_moment(api, titles, news):
    expected, first = titles(), api.call("GET", "documents/export", limit=3)
    news("Bitcoin was quiet this morning", at="2024-03-05T08:00")
    second = api.call("GET", first["Link"][1:].partition(">")[0])
    found = [
        title for page in (first, second) for title in parquet.read_table(io.BytesIO(page.content))["title"].to_pylist()
    ]
    assert (found, "Link" in second) == (expected, False)
