"""Names and addresses here meet only a fake resolver and dialler, which lead to the test's own server."""

import socket
from ipaddress import ip_network
from types import SimpleNamespace

import pytest

from apps.alerts import deliveries, rules
from apps.alerts.models import Delivery, Rule
from apps.core.outbound import guard

PUBLIC = "93.184.216.34"


@pytest.fixture
def net(receiver, monkeypatch, settings):
    net, dial = SimpleNamespace(names={"bot.test": [PUBLIC], "inner.test": ["10.0.5.7"]}, dialled=[]), guard.dial

    def fake_resolve(host):
        if host not in net.names:
            raise socket.gaierror
        return net.names[host]

    def fake_dial(address, port, timeout):
        net.dialled.append(address)
        return dial("127.0.0.1", receiver.port, timeout)

    monkeypatch.setattr(guard, "resolve", fake_resolve)
    monkeypatch.setattr(guard, "dial", fake_dial)
    settings.OFFLINE = False
    return net


def refused(response):
    assert response.status_code == 400, response.content
    return response.json()["errors"][0]["field"]


def test_private_targets_are_refused_unless_allowed(api, add_rule, net, send, settings, receiver):
    rule = add_rule("forecast", url="http://bot.test/hook")
    for url in ("http://10.0.5.7/", "http://inner.test/", "http://[::ffff:10.0.5.7]/", receiver.url):
        assert refused(api.call("POST", "alerts", {"kind": "forecast", "url": url})) == "url"
        assert refused(api.call("PATCH", f"alerts/{rule['id']}", {"url": url})) == "url"
    settings.ALLOW_PRIVATE = [ip_network("10.0.5.0/24")]
    api.post(f"alerts/{add_rule('forecast', url='http://inner.test/')['id']}/test", None)
    assert (send(), net.dialled) == ([True], ["10.0.5.7"])


def test_a_name_that_turns_private_is_not_contacted(api, add_rule, net, send):
    rule = add_rule("forecast", url="http://later.test/hook")
    net.names["later.test"] = ["10.0.5.7"]
    api.post(f"alerts/{rule['id']}/test", None)
    assert (send(), net.dialled) == ([False], [])
    assert "not a public address" in api.results(f"alerts/{rule['id']}/deliveries")[0]["attempts"][0]["error"]


def test_bad_rules_are_refused_by_field(api, net):
    cases = [
        *({"url": url} for url in ("ftp://bot.test", "http://me:pw@bot.test", "bot.test", "http://a.test/\n/")),
        *({"coins": coins} for coins in ([], ["NOPE"], ["BTC"] * 201, "BTC")),
        *({"threshold": threshold} for threshold in (0, "nan", 101, "high")),
        *({"kind": "rain"}, {"minutes": 5}, {"direction": "above"}, {"interval": "2h"}, {"colour": "red"}),
        *({"concept": concept, "kind": "concept"} for concept in (None, "nope")),
        *({"sources": ["nope"], "kind": "source_down"}, {"coins": ["MARKET"], "kind": "forecast"}),
    ]
    for case in cases:
        body = {"kind": "volume", "url": "https://bot.test/"} | case
        assert refused(api.call("POST", "alerts", body)) == next(iter(case))
    assert not Rule.objects.exists()


def test_a_rule_is_changed_in_part_and_deleted_with_its_log(api, add_rule):
    rule = add_rule("sentiment", threshold=2, coins=["eth"])
    path = f"alerts/{rule['id']}"
    changed = api.call("PATCH", path, {"threshold": None, "name": "Mine"}).json()
    assert changed | {"secret": rule["secret"]} == rule | {"threshold": 3, "name": "Mine"}
    assert changed["coins"] == ["ETH"]
    api.post(f"{path}/test", None)
    assert [api.call("DELETE", path).status_code for _ in range(2)] == [204, 404]
    assert not Delivery.objects.exists()


def test_no_key_sees_or_touches_another_s_rules(api, make_api, add_rule):
    owner = make_api("read")
    rule, own = add_rule("forecast", by=owner), add_rule("forecast")
    path = f"alerts/{rule['id']}"
    sent = owner.post(f"{path}/test", None)["id"]
    assert [row["id"] for row in api.results("alerts")] == [own["id"]]
    assert api.graphql("{ alerts { id } }") == {"alerts": [{"id": own["id"]}]}
    for method, where in [
        *((method, path) for method in ("GET", "PATCH", "DELETE")),
        *(("POST", f"{path}/{action}") for action in ("test", "secret", f"deliveries/{sent}/resend")),
        *(("GET", f"{path}/deliveries"), ("POST", f"alerts/{own['id']}/deliveries/{sent}/resend")),
    ]:
        assert api.call(method, where, {}).status_code == 404, where
    for query in (
        "{ alert(id: ID) { id } }",
        "{ alertDeliveries(id: ID) { cursor } }",
        "mutation { deleteAlert(id: ID) }",
        *(f"mutation {{ {name}(id: ID) {{ id }} }}" for name in ("changeAlert", "testAlert", "rotateAlertSecret")),
        f'mutation {{ resendAlert(id: ID, delivery: "{sent}") {{ id }} }}',
    ):
        reply = api.post("/graphql", {"query": query.replace("ID", str(rule["id"]))})
        assert reply["errors"][0]["extensions"]["status"] == 404, query
    assert Rule.objects.filter(pk=rule["id"], rotated_at=None, revision=0).exists()


def test_secrets_stay_out_of_lists_admin_and_the_database(api, add_rule, admin_client, send):
    rule = add_rule("forecast", name="<b>mine</b>")
    api.post(f"alerts/{rule['id']}/test", None)
    send()
    pages = ["rule/", f"rule/{rule['id']}/change/", f"rule/{rule['id']}/delete/"]
    pages += [f"delivery/?rule__id__exact={rule['id']}", f"delivery/{Delivery.objects.get().pk}/change/"]
    shown = [admin_client.get(f"/admin/alerts/{page}").text for page in pages]
    assert all("&lt;b&gt;mine" in page and "<b>mine" not in page for page in shown)
    shown += [str(api.get("alerts")), str(api.graphql("{ alerts { url secret receiver } }"))]
    assert not any("t0ken" in text or rule["secret"][6:] in text for text in shown)
    assert api.get(f"alerts/{rule['id']}")["url"].endswith("/hook/t0ken")
    assert rule["secret"][6:] not in str([api.get(f"alerts/{rule['id']}"), *Rule.objects.values()])


def test_an_operator_can_pause_and_delete_any_rule(api, add_rule, admin_client):
    rule = add_rule("forecast")
    api.post(f"alerts/{rule['id']}/test", None)
    for action, enabled in (("pause", [False]), ("resume", [True]), ("delete_selected", [])):
        admin_client.post("/admin/alerts/rule/", {"action": action, "_selected_action": rule["id"], "post": "yes"})
        assert [row["enabled"] for row in api.results("alerts")] == enabled


def test_rules_and_test_calls_are_limited_for_each_key(api, make_api, add_rule, receiver, monkeypatch):
    monkeypatch.setattr(rules, "MAX_RULES_PER_KEY", 2)
    monkeypatch.setattr(deliveries, "MAX_REQUESTED_A_MINUTE", 2)
    made = [add_rule("forecast") for _ in range(2)]
    assert "2 rules" in api.call("POST", "alerts", {"kind": "forecast", "url": receiver.url}).json()["detail"]
    add_rule("forecast", by=make_api())
    calls = [api.call("POST", f"alerts/{rule['id']}/test") for rule in [*made, made[0]]]
    assert [call.status_code for call in calls] == [202, 202, 429]
    assert 0 < int(calls[-1]["Retry-After"]) <= 60


def test_graphql_makes_the_same_rules(api, receiver, send):
    create = """mutation ($url: String!, $threshold: Float) {
        createAlert(kind: "volume", url: $url, options: {coins: ["btc"], interval: DAY, threshold: $threshold})
        { id secret } }"""
    made = api.graphql(create, url=receiver.url, threshold=4)["createAlert"]
    assert made["secret"].startswith("whsec_")
    api.graphql(f"mutation {{ changeAlert(id: {made['id']}, options: {{minVolume: 9}}) {{ id }} }}")
    (row,) = api.results("alerts")
    assert [row[name] for name in ("coins", "interval", "threshold", "min_volume")] == [["BTC"], "1d", 4, 9]
    bad = api.post("/graphql", {"query": create, "variables": {"url": receiver.url, "threshold": 0}})
    assert bad["errors"][0]["extensions"] == {"status": 400, "field": "threshold"}

    api.graphql(f"mutation {{ testAlert(id: {made['id']}) {{ id }} }}")
    send()
    log = api.graphql(f"{{ alertDeliveries(id: {made['id']}) {{ results {{ id payload attempts {{ at }} }} }} }}")
    (entry,) = api.results(f"alerts/{made['id']}/deliveries")
    assert log["alertDeliveries"]["results"] == [
        {"id": entry["id"], "payload": entry["payload"], "attempts": [{"at": entry["attempts"][0]["at"]}]}
    ]
