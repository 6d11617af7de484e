import logging
import threading

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from apps.accounts.models import ApiKey
from apps.alerts import deliveries, sending
from apps.alerts.models import Delivery, Rule
from apps.core import clock, outbound
from tests.mocks.server import Mock, Reply
from tests.support.installation import eventually


@pytest.fixture
def rule(api, add_rule):
    """A rule with a test call waiting."""
    rule = add_rule("forecast", name="Zoë’s")
    rule["sent"] = api.post(f"alerts/{rule['id']}/test", None)
    rule["log"] = lambda **query: api.results(f"alerts/{rule['id']}/deliveries", **query)
    return rule


def verify(secret, request):
    return Webhook(secret).verify(request.body, dict(request.headers))


def test_a_test_call_is_signed_and_logged(rule, receiver, send, add_rule):
    assert (rule["sent"]["status"], rule["sent"]["attempts"]) == ("pending", [])
    assert (send(), send()) == ([True], [])
    (request,) = receiver.requests
    (entry,) = rule["log"]()
    assert verify(rule["secret"], request) == entry["payload"]
    assert (request.path, request.headers["Content-Type"]) == ("/hook/t0ken", "application/json")
    assert (entry["id"], entry["type"], entry["status"]) == (request.headers["webhook-id"], "test", "delivered")
    assert [attempt["status_code"] for attempt in entry["attempts"]] == [200]
    with pytest.raises(WebhookVerificationError):
        verify(add_rule("forecast")["secret"], request)


def test_retries_back_off_under_one_id_then_stop_and_can_be_asked_for_again(api, rule, receiver, send, travel, caplog):
    receiver.down = Reply("the receiver's secrets", 500)
    again = f"alerts/{rule['id']}/deliveries/{rule['sent']['id']}/resend"
    for pause in sending.PAUSES_S:
        assert send() == [False]
        verify(rule["secret"], receiver.requests[-1])
        assert api.call("POST", again).status_code == 409
        due = Delivery.objects.get().next_attempt_at
        assert pause - 4 < (due - clock.now()).total_seconds() <= pause * 1.1
        assert send() == []
        travel(due)
    assert send() == [False]
    travel(days=2)
    assert send() == []
    (entry,) = rule["log"](status="failed")
    assert [attempt["error"] for attempt in entry["attempts"]] == ["The receiver answered 500."] * 11

    receiver.down = None
    assert api.post(again, None)["status"] == "pending"
    assert send() == [True]
    assert len({(request.headers["webhook-id"], request.body) for request in receiver.requests}) == 1
    assert [record.levelno for record in caplog.records if record.name.startswith("apps")] == [logging.WARNING]
    assert not any(secret in caplog.text + str(rule["log"]()) for secret in ("t0ken", rule["secret"], "secrets"))


def test_a_sender_that_dies_loses_nothing_and_two_do_not_both_send(rule, receiver, send, travel, monkeypatch):
    def send_and_die(*arguments, **options):
        post(*arguments, **options)
        raise SystemExit

    post, rival = outbound.post, Delivery.objects.get()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(outbound, "post", send_and_die)
        send()
    assert (sending.attempt(rival), send(), len(receiver.requests)) == (False, [], 1)
    travel(minutes=1)
    assert send() == [True]
    assert [request.headers["webhook-id"] for request in receiver.requests] == [rule["sent"]["id"]] * 2


def test_redirects_are_not_followed_retry_after_is_heeded_and_gone_pauses(api, rule, receiver, send, travel):
    receiver.fail(
        Reply(status=307, headers={"Location": f"{receiver.url}/elsewhere"}),
        Reply(status=429, headers={"Retry-After": "900"}),
        Reply(status=410),
    )
    for minutes, tried in ((0, [False]), (1, [False]), (14, []), (2, [False]), (600, [])):
        travel(minutes=minutes, seconds=1)
        assert send() == tried
    assert {request.path for request in receiver.requests} == {"/hook/t0ken"}
    shown = api.get(f"alerts/{rule['id']}")
    assert (shown["enabled"], shown["last_delivery_status"]) == (False, "failed")


def test_a_replaced_secret_signs_for_another_day(api, rule, receiver, send, travel):
    new = api.post(f"alerts/{rule['id']}/secret", None)["secret"]
    send()
    assert new != rule["secret"]
    assert verify(new, receiver.requests[0]) == verify(rule["secret"], receiver.requests[0])
    travel(hours=25)
    api.post(f"alerts/{rule['id']}/test", None)
    send()
    verify(new, receiver.requests[1])
    with pytest.raises(WebhookVerificationError):
        verify(rule["secret"], receiver.requests[1])


def test_a_revoked_key_s_rules_stop(make_api, add_rule, fired, send, receiver, travel):
    other = make_api("write")
    other.post("documents", {"source": "mine", "documents": [{"published_at": "2024-03-05", "text": "Hi"}]})
    rule = add_rule("source_down", by=other, sources=["mine"])
    other.post(f"alerts/{rule['id']}/test", None)
    ApiKey.objects.filter(scope="write").update(revoked_at=clock.now())
    travel(hours=1)
    fired()
    assert (Delivery.objects.count(), send(), receiver.requests) == (1, [], [])
    ApiKey.objects.update(revoked_at=None)
    fired()
    assert send() == [True, True]


def test_the_log_is_paged_and_kept_thirty_days(api, rule, send, travel):
    send()
    travel(days=2)
    newer = [api.post(f"alerts/{rule['id']}/test", None)["id"] for _ in range(2)]
    page = api.get(f"alerts/{rule['id']}/deliveries", limit=2)
    last = api.get(page["next"])
    assert [row["id"] for row in page["results"] + last["results"]] == [*newer[::-1], rule["sent"]["id"]]
    assert last["next"] is None
    travel(days=29)
    deliveries.prune()
    assert len(rule["log"]()) == 2
    travel(days=2)
    deliveries.prune()
    assert len(rule["log"](status="pending")) == 2


def test_a_demo_marks_its_webhooks(api, rule, settings):
    settings.DEMO = True
    assert "simulated" not in rule["sent"]["payload"]
    assert api.post(f"alerts/{rule['id']}/test", None)["payload"]["simulated"] is True


def test_a_receiver_that_never_answers_times_out(rule, receiver, send, monkeypatch):
    monkeypatch.setattr(sending, "TIMEOUT_S", 0.1)
    receiver.down = Reply(drip_s=0.05)
    assert send() == [False]
    assert rule["log"]()[0]["attempts"][0]["error"] == "127.0.0.1 did not answer in time."


@pytest.mark.django_db(transaction=True)
def test_slow_receivers_hold_up_no_other(api, make_api, add_rule, receiver, settings):
    settings.THREADS = 4
    release, greedy = threading.Event(), make_api()
    with Mock(lambda request: release.wait(60) and "at last") as slow:
        slow_rules = [(greedy, number) for number in range(4)] + [(api, 9)] * 3
        for owner, number in slow_rules:
            made = add_rule("forecast", by=owner, url=f"{slow.url}/{number}")
            owner.post(f"alerts/{made['id']}/test", None)
        quick = add_rule("forecast")
        api.post(f"alerts/{quick['id']}/test", None)
        threads = sending.send_due()
        try:
            eventually(lambda: Delivery.objects.filter(status="delivered").exists() and len(slow.requests) == 3)
            assert Rule.objects.get(deliveries__status="delivered").pk == quick["id"]
        finally:
            release.set()
            for thread in threads:
                thread.join()
        for thread in sending.send_due():
            thread.join()
    assert [len(slow.requests), len(receiver.requests)] == [7, 1]
    assert not sending.due().exists()
