"""Rules for types of event and for new stories."""

import orjson
import pytest
from standardwebhooks import Webhook

from apps.alerts.models import Delivery
from apps.core import clock
from apps.documents import erasure
from apps.documents.models import Document
from apps.documents.records import Record
from apps.stories import grouping
from tests.alerts.test_spikes import poll, talk, usual
from tests.feed.test_stories import HACK, OTHER_HACK
from tests.support.documents import publish
from tests.support.events import type_by_words


@pytest.fixture(autouse=True)
def _types(monkeypatch, travel, db, _installed):
    travel("2025-03-12T14:20")
    type_by_words(monkeypatch, exploit="hack", hacked="hack", delist="delisting")


def news(*titles, at=None):
    publish(*(Record(at or clock.now(), title=title) for title in titles))
    grouping.catch_up()


def test_types_of_event_spike_together_by_their_share_of_the_talk(api, add_rule, fired):
    poll("feed", usual(words="is"), hours=26)
    add_rule("event", events=["Hack", "delisting"])
    poll("feed", talk("is", 20) + talk("hacked", 3))
    assert fired() == []
    poll("feed", talk("delisted", 3))
    (alert,) = fired()
    assert [alert["data"][name] for name in ("events", "value", "volume")] == [["hack", "delisting"], 6, 26]
    assert alert["text"].startswith("BTC talk of hack or delisting is")
    for events in (None, ["nothing"]):
        reply = api.call("POST", "alerts", {"kind": "event", "url": "http://127.0.0.1:9/", "events": events})
        assert reply.json()["errors"][0]["field"] == "events"


def test_a_story_is_sent_once_to_the_rules_for_its_coin_and_type(add_rule, fired):
    news(OTHER_HACK[0])
    add_rule("story", name="mine", coins=["SOL", "ETH"], events=["hack", "delisting"])
    add_rule("story", name="any", coins=None)
    add_rule("story", name="other", coins=["SOL"], events=["listing"])
    news(OTHER_HACK[1], HACK[0], "How to store Solana safely", "Kraken will delist Monero")
    news("Binance will delist Solana pairs", at=clock.from_epoch(1_600_000_000))
    assert [(one["rule"]["name"], one["text"]) for one in fired()] == [
        ("mine", f"New hack story about SOL. {HACK[0]}"),
        ("any", f"New hack story about SOL. {HACK[0]}"),
        ("any", "New delisting story about XMR. Kraken will delist Monero"),
    ]
    news(HACK[2])
    assert fired() == []


def test_a_story_is_sent_when_a_later_report_gives_it_the_type(add_rule, fired):
    add_rule("story", coins=["SOL"], events=["hack"])
    news(HACK[1])
    assert fired() == []
    news(HACK[0])
    assert [one["data"]["documents"] for one in fired()] == [2]


def test_a_story_webhook_keeps_no_headline(api, add_rule, fired, send, receiver):
    rule = add_rule("story", coins=["SOL"])
    news(HACK[0])
    (alert,) = fired()
    assert send() == [True]
    (request,) = receiver.requests
    assert Webhook(rule["secret"]).verify(request.body, dict(request.headers)) == alert
    assert alert["data"] == api.get(f"stories/{alert['data']['id']}")
    assert "Zorvex" not in str(Delivery.objects.values().get())
    erasure.erase(Document.objects.all())
    assert b"Zorvex" not in orjson.dumps(api.results(f"alerts/{rule['id']}/deliveries"))
