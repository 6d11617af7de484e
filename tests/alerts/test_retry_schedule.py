"""A webhook's whole life, through the API and the scheduled jobs alone."""

import threading
from datetime import timedelta

import pytest
from standardwebhooks import Webhook

from apps.core import clock, jobs
from cryptosent.schedule import SCHEDULE
from tests.mocks.server import Reply

DOCUMENTED_PAUSES = [
    *(timedelta(seconds=count) for count in (5, 30)),
    *(timedelta(minutes=count) for count in (2, 10, 30)),
    *(timedelta(hours=count) for count in (1, 2, 4, 8, 12)),
]


def tick():
    for name in ("alerts", "webhooks", "dead_keys", "prune_deliveries"):
        jobs.run(SCHEDULE[name])
    for thread in threading.enumerate():
        if thread.name.startswith("webhook"):
            thread.join()


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("ending", ["failed", "delivered"])
def test_a_webhook_is_tried_on_the_documented_schedule(api, add_rule, receiver, travel, ending):
    api.post("documents", {"source": "mine", "documents": [{"published_at": "2024-03-05", "text": "Hi"}]})
    rule = add_rule("source_down", sources=["mine"])
    log = f"alerts/{rule['id']}/deliveries"
    receiver.down = Reply(status=503)
    travel(minutes=16)
    tick()
    for tried, pause in enumerate(DOCUMENTED_PAUSES, 1):
        (entry,) = api.results(log)
        assert (entry["status"], len(entry["attempts"])) == ("pending", tried)
        last = clock.parse_time(entry["attempts"][-1]["at"], field="at")
        due = clock.parse_time(entry["next_attempt_at"], field="at")
        # Times are whole seconds, and an attempt takes a moment.
        assert pause <= due - last <= pause * 1.1 + timedelta(seconds=5)
        travel(due - timedelta(seconds=4))
        tick()
        assert len(receiver.requests) == tried
        if ending == "delivered" and pause == DOCUMENTED_PAUSES[-1]:
            receiver.down = None
        travel(due + timedelta(seconds=1))
        tick()
        request = receiver.requests[tried]
        assert Webhook(rule["secret"]).verify(request.body, dict(request.headers)) == entry["payload"]

    travel(days=2)
    tick()
    (entry,) = api.results(log)
    assert (entry["status"], entry["next_attempt_at"], len(receiver.requests)) == (ending, None, 11)
    assert {request.headers["webhook-id"] for request in receiver.requests} == {entry["id"]}
    travel(days=30)
    tick()
    assert api.results(log) == []
