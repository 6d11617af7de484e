from pathlib import Path

import pytest
from django.db import connection

from apps.documents import search
from apps.documents.models import Document
from apps.lexicon.versions import Change, publish_changes
from apps.sentiment.writing import audit, publishing

ROW = {
    "id": "1",
    "published_at": "2024-03-05T09:00:00Z",
    "title": "Bitcoin soars on zorblat",
    "author": "quixotic_writer",
}


def post(api, *documents, source="mine"):
    receipt = api.post("documents", {"source": source, "documents": documents})
    publishing.catch_up()
    return receipt


def day(api):
    return api.results("sentiment", coins="BTC", from_="2024-03-05", to="2024-03-06")[0]


def test_posting_again_changes_nothing(api):
    assert post(api, ROW, ROW) == {"created": 1, "duplicates": 1, "errors": []}
    before = day(api)
    assert post(api, ROW)["created"] == 0
    assert day(api) == before


def test_an_id_counts_only_within_its_source(api):
    post(api, ROW)
    assert post(api, ROW | {"title": "Bitcoin crashes"}, source="other")["created"] == 1


def test_bad_rows_are_reported_and_good_ones_kept(api):
    rows = [
        ROW | {"published_at": "soon"},
        ROW,
        None,
        {"published_at": "2024-01-01"},
        ROW | {"id": "2", "coin": "NOPE"},
    ]
    receipt = post(api, *rows)
    assert receipt["created"] == 1
    assert [(error["index"], error["field"]) for error in receipt["errors"]] == [
        (0, "published_at"),
        (2, "document"),
        (3, "text"),
        (4, "coin"),
    ]


def test_a_coin_is_implied_only_where_none_is_named(api):
    post(
        api,
        ROW | {"title": "We are going to the moon", "coin": "btc"},
        ROW | {"id": "2", "title": "Ethereum soars", "coin": "BTC"},
    )
    assert day(api)["raw_volume"] == 1


def test_a_source_belongs_to_its_key(make_api):
    owner, other, admin = make_api("write"), make_api("write"), make_api("admin")
    post(owner, ROW)
    (document,) = owner.results("documents", source="mine")
    assert other.call("POST", "documents", {"source": "mine", "documents": [ROW]}).status_code == 403
    assert other.call("DELETE", f"documents/{document['id']}").status_code == 403
    assert post(admin, ROW | {"id": "2"})["created"] == 1
    assert owner.call("DELETE", f"documents/{document['id']}").status_code == 204
    assert owner.call("DELETE", f"documents/{10**30}").status_code == 404


def test_erasure_leaves_a_frozen_tombstone(api):
    post(api, ROW)
    before = day(api)
    api.call("DELETE", f"documents/{api.results('documents')[0]['id']}")
    assert post(api, ROW)["created"] == 0
    publish_changes([Change("zorblat", -4), Change("soars", -4)], author="tests")
    publishing.publish()
    assert day(api) == before
    assert [(row["title"], row["erased"]) for row in api.results("documents")] == [(None, True)]
    assert search.candidates(["zorblat"]) == []
    assert audit.discrepancies() == []


@pytest.mark.skipif(connection.vendor != "sqlite", reason="reads the database's files")
def test_erased_text_and_authors_are_in_no_file(transactional_db, api):
    def on_disk(word):
        name = Path(connection.settings_dict["NAME"])
        return any(word in path.read_bytes() for path in name.parent.glob(f"{name.name}*"))

    post(api, ROW | {"title": "Bitcoin soars on plinthwick"})
    assert on_disk(b"plinthwick")
    assert not on_disk(b"quixotic_writer")
    api.call("DELETE", f"documents/{api.results('documents')[0]['id']}")
    assert not on_disk(b"plinthwick")


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"{", 400),
        (b"[" * 5000, 400),
        (b"[]", 400),
        ({"texts": ["a"] * 1001}, 400),
        ({"texts": ["a" * 200_001]}, 400),
        ({"texts": [1]}, 400),
        ({"texts": ["a"], "scorer": "os.system"}, 400),
        (b" " * 10_000_001, 413),
        ({"texts": []}, 200),
        ({"texts": ["", "\0"], "scorer": "vader"}, 200),
    ],
    ids=range(10),
)
def test_score_refuses_bad_bodies(api, body, status):
    assert api.call("POST", "score", body).status_code == status


def test_erasing_in_admin_first_says_how_many(api, admin_client, monkeypatch):
    monkeypatch.setattr("apps.core.admin_kit.MAX_COUNTED", 2)
    rows = [{"published_at": "2024-03-05", "text": f"Bitcoin post {number}"} for number in range(3)]
    api.post("documents", {"source": "mine", "documents": rows})
    chosen = {"action": "erase", "select_across": 1, "index": 0, "_selected_action": Document.objects.first().pk}
    assert "<b>3 documents</b>" in admin_client.post("/admin/documents/document/", chosen).text
    assert not Document.objects.exclude(erased_at=None).exists()
    admin_client.post("/admin/documents/document/", chosen | {"confirmed": "yes"})
    assert not Document.objects.filter(erased_at=None).exists()
