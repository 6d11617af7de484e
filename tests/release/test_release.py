"""An installation that release 0.1.0 made opens whole, from its folder and from its backup.

It is driven only through commands and HTTP. If this fails, fix the code or add a migration: the recording stays.
"""

import json
from datetime import UTC, datetime
from pathlib import Path

import httpx
import pytest
from standardwebhooks import Webhook

from tests.mocks.server import Mock
from tests.release.replay import ask, differences, set_clock, unpack_folder
from tests.support.installation import Installation

RELEASE = Path(__file__).with_name("0.1.0")
FACTS = json.loads((RELEASE / "facts.json").read_text())
RECORDED = [json.loads(line) for line in (RELEASE / "replies.jsonl").read_text().splitlines()]
# Networks compute in 32 bits, and round differently on other processors.
STORED, FROM_A_NETWORK = 1e-9, 2e-4


def still_promised(one):
    """A recorded reply, less the fields whose meaning has changed, as the changelog says."""
    is_first_vintage = "first" in str(one["request"]).lower()

    def kept(value):
        if isinstance(value, list):
            return list(map(kept, value))
        if not isinstance(value, dict):
            return value
        changed = {"zscore"}
        if is_first_vintage and value.get("backfilled") is False:
            # The release took the close, and a quiet bucket's time and edition, from later on.
            changed |= {"close"} | ({"available_at", "usable_at", "lexicon_version"} if value["volume"] == 0 else set())
        return {name: kept(inner) for name, inner in value.items() if name not in changed}

    return kept(one["reply"])


def assert_old_buckets_follow_the_new_rules(client):
    def rows(query):
        return ask(client, {"path": f"sentiment?coins=BTC&from=2025-03-10T07:00&to=2025-03-10T12:00&{query}"})[
            "results"
        ]

    for at, row in enumerate(rows("interval=1h&vintage=first")):
        assert row == rows(f"interval=1h&as_of={row['available_at']}")[at]
    hours, minutes = rows("interval=1h"), rows("interval=5m")
    for name in ("raw_volume", "volume", "positive", "negative"):
        assert [row[name] for row in hours] == [
            sum(row[name] for row in minutes[at : at + 12]) for at in range(0, 60, 12)
        ]
    assert client.get("sentiment?coins=BTC&interval=5m&as_of=2025-03-11").status_code == 400


def replay(client, group, tolerance=STORED, only=""):
    recorded = [one for one in RECORDED if one["group"] == group and only in one["request"]["path"]]
    assert recorded
    report = []
    for one in recorded:
        if found := list(differences(still_promised(one), ask(client, one["request"]), tolerance)):
            report += [f"{one['request']} differs in {len(found)}:", *(f"    {line}" for line in found[:8])]
    if report:
        pytest.fail("\n".join(report), pytrace=False)


def pending_is_published(client):
    found = client.get("documents?q=overnight&coins=BTC&from=2025-03-13&to=2025-03-14").json()["results"]
    bucket = client.get("sentiment?coins=BTC&from=2025-03-13&to=2025-03-14").json()["results"][0]
    assert len(found) == (bucket["raw_volume"] or 0)
    return [document["title"] for document in found] == [FACTS["pending"]["title"]]


def assert_webhooks_are_signed_with_the_old_secret(installation, client):
    with Mock(lambda _: "") as receiver:
        client.patch("alerts/1", json={"url": receiver.url}).raise_for_status()
        client.post("alerts/1/test").raise_for_status()
        installation.run("run_job", "webhooks")
    request = receiver.requests[-1]
    sent_at = datetime.fromtimestamp(int(request.headers["webhook-timestamp"]), UTC)
    signature = Webhook(FACTS["alert_secret"]).sign(request.headers["webhook-id"], sent_at, request.body.decode())
    assert request.headers["webhook-signature"] == signature


def assert_old_imports_can_be_taken_back(installation, client):
    def count(path):
        return len(client.get(f"{path}from=2025-03-08&to=2025-03-09").json()["results"])

    rows = len((RELEASE / "headlines.csv").read_text().splitlines()) - 1
    assert count("documents?") and count("prices?coins=BTC&")
    assert f"{rows} removed" in installation.run("undo_import", "1").stdout
    installation.run("delete_candles", "--coin", "BTC", "--from", "2025-03-08", "--to", "2025-03-09")
    assert (count("documents?"), count("prices?coins=BTC&")) == (0, 0)
    replay(client, "history", only="as_of=")


@pytest.mark.slow
@pytest.mark.parametrize("form", ["folder", "backup"])
def test_it_gives_the_recorded_replies_and_carries_on(form, tmp_path):
    """The folder holds SQLite. The backup goes into the database that the tests run on."""
    with Installation(tmp_path / "home", hosted=form == "backup") as installation:
        set_clock(installation, FACTS["now"])
        if form == "folder":
            unpack_folder(RELEASE, installation.home)
        else:
            installation.run("restore", RELEASE / "backup.zip")
        installation.serve(command="web")
        client = installation.client(FACTS["key"])
        assert httpx.get(client.base_url.join("alerts"), trust_env=False).status_code == 401

        replay(client, "history")
        replay(client, "latest")
        assert_old_buckets_follow_the_new_rules(client)
        replay(client, "scores", FROM_A_NETWORK)
        installation.run("forecast")
        replay(client, "next_forecasts", FROM_A_NETWORK)

        # This finishes pending work first. A later release may rescore everything here, but not change the past.
        assert not pending_is_published(client)
        installation.run("check_series")
        assert pending_is_published(client)
        replay(client, "history")

        # Stored documents are still recognised, the erased one among them.
        receipt = ask(client, {"path": "documents", "body": {"source": "posts", "documents": FACTS["posts"]}})
        assert (receipt["created"], receipt["duplicates"]) == (0, len(FACTS["posts"]))
        if form == "backup":  # Once is enough for these, which take a process each.
            installation.run("import_documents", RELEASE / "headlines.csv", "--kind", "news")
            day = client.get("documents?from=2025-03-08&to=2025-03-09").json()["results"]
            assert len(day) == (RELEASE / "headlines.csv").read_text().count("2025-03-08T")
            assert_webhooks_are_signed_with_the_old_secret(installation, client)
        else:
            assert_old_imports_can_be_taken_back(installation, client)


def test_a_reply_may_gain_fields_but_not_lose_or_change_any():
    recorded = {"results": [{"mean": 0.5, "volume": 1, "close": None}]}

    def found(*rows):
        return list(differences(recorded, {"results": list(rows), "more": 1}, STORED))

    same = recorded["results"][0]
    assert found(same | {"new": 2}) == []
    assert found(same, same) == ["reply.results: had 1 items, has 2"]
    assert found({"mean": 0.500001, "volume": True}) == [
        "reply.results[0].mean: was 0.5, is 0.500001",
        "reply.results[0].volume: was 1, is True",
        "reply.results[0].close: was None, is missing",
    ]
