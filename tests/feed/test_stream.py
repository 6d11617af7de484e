import json

import pytest
from django.core.management import call_command

from apps.stream import events, subscriptions
from tests.feed.test_stories import HACK
from tests.support.documents import filler


def frames(api, after=None, **query):
    response = api.call("GET", "stream", headers={"Last-Event-ID": after} if after else None, **query)
    assert (response.status_code, response["Content-Type"]) == (200, "text/event-stream; charset=utf-8")
    return [dict(line.split(": ", 1) for line in frame.splitlines()) for frame in response.text.split("\n\n")[:-1]]


def since(api, after, **query):
    """The id, type and row of every event."""
    found = []
    while len(page := frames(api, after, **query)) > 1:
        found += [(frame["id"], frame["event"], json.loads(frame["data"])) for frame in page[:-1]]
        after = page[-1]["id"]
    return found


@pytest.fixture
def start(api, news):
    return frames(api)[0]["id"]


def test_events_are_the_rows_of_the_api(api, news, start):
    news(*HACK[:2], f"Bitcoin soars {filler(1)}")
    rows = {}
    for _, kind, row in since(api, start, coins="SOL"):
        rows.setdefault(kind, []).append(row)
    documents = sorted(api.results("documents", coins="SOL"), key=lambda row: row["id"])
    assert rows["document"] == [row | {"story": None} for row in documents]
    assert rows["sentiment"] == api.results("sentiment", coins="SOL", interval="1h")[-1:]
    assert rows["story"] == api.results("stories", coins="SOL")
    daily = [row for *_, row in since(api, start, types="sentiment", interval="1d")]
    assert {(row["coin"], row["start"]) for row in daily} == {
        (coin, "2024-03-05T00:00:00Z") for coin in ("BTC", "SOL", "MARKET")
    }


def test_resuming_from_any_event_gives_exactly_the_rest(api, news, start, monkeypatch):
    for number, title in enumerate(HACK):
        news(title, f"Bitcoin soars {filler(number)}")
    everything = since(api, start)
    assert {kind for _, kind, _ in everything} == {"document", "sentiment", "story"}
    for at, (position, *_) in enumerate(everything):
        assert since(api, position) == everything[at + 1 :]
    monkeypatch.setattr(events, "_STEPS_AT_ONCE", 1)
    assert sorted(str(event[1:]) for event in since(api, start)) == sorted(str(event[1:]) for event in everything)


def test_old_history_does_not_flood_it(api, news, start, tmp_path):
    news(*HACK, at="2023-01-01")
    lines = [f"2024-02-{day}T10:00Z,Bitcoin soars {filler(day)}" for day in range(10, 20)]
    (tmp_path / "news.csv").write_text("\n".join(["published_at,title", *lines, "2024-03-05T12:10Z,Ethereum soars"]))
    call_command("import_documents", tmp_path / "news.csv")
    assert [(kind, row["coin"]) for _, kind, row in since(api, start)] == [
        ("sentiment", "MARKET"),
        ("sentiment", "ETH"),
    ]


def test_an_id_that_cannot_be_resumed_says_so(api, news, start, travel):
    news(HACK[0])
    newest = frames(api)[0]["id"]
    travel(days=2)
    replies = [api.call("GET", "stream", after=after) for after in (newest, start, "999.0.1.1", "nonsense")]
    assert [reply.status_code for reply in replies] == [200, 410, 410, 400]
    assert "too old" in replies[1].json()["detail"]


def test_a_key_has_only_so_many_streams(make_api):
    from apps.accounts import keys

    api = make_api(rate_limit=100)
    query = {"coins": None, "types": None, "interval": "1h", "after": None}
    held = [subscriptions.Subscription(keys.authenticate(api.key), **query) for _ in range(subscriptions.MOST_OF_A_KEY)]
    assert api.call("GET", "stream").status_code == 429
    held.pop()
    assert api.call("GET", "stream").status_code == 200
