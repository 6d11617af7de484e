import pytest
from django.core.management import call_command

from apps.accounts import usage
from apps.accounts.models import ApiKey
from apps.accounts.welcome import first_credentials
from apps.alerts.models import Rule
from tests.support.api import Api


def test_a_key_is_printed_once_and_stored_hashed(db, capsys):
    call_command("create_key", "bot", "--scope", "write")
    key = capsys.readouterr().out.splitlines()[-1]
    assert key.rpartition("_")[2] not in str(ApiKey.objects.values().get())
    assert Api(key).call("GET", "coins").status_code == 200
    assert Api(key[:-1] + ("0" if key[-1] != "0" else "1")).call("GET", "coins").status_code == 401


def test_revoking_in_admin_ends_even_cached_replies(api, admin_client):
    api.get("coins")
    admin_client.post("/admin/accounts/apikey/", {"action": "revoke", "_selected_action": ApiKey.objects.get().pk})
    assert api.call("GET", "coins").status_code == 401


def test_admin_shows_a_new_key(admin_client):
    page = admin_client.post("/admin/accounts/apikey/add/", {"name": "bot", "scope": "read"})
    assert Api(page.context["key"]).call("GET", "coins").status_code == 200


def test_rest_and_graphql_share_one_rate_limit(make_api):
    api = make_api(rate_limit=2)
    replies = [
        api.call("GET", "coins"),
        api.call("POST", "/graphql", {"query": "{ __typename }"}),
        api.call("GET", "coins"),
    ]
    assert [(reply.status_code, reply["RateLimit-Remaining"]) for reply in replies] == [
        (200, "1"),
        (200, "0"),
        (429, "0"),
    ]
    assert 0 < int(replies[2]["Retry-After"]) <= 60
    assert make_api(rate_limit=2).call("GET", "coins").status_code == 200
    usage.save()
    assert ApiKey.objects.first().usage.values_list("requests", "refused").get() == (3, 1)


def test_the_limit_holds_and_resets_while_redis_is_down(make_api, settings, travel):
    from apps.core import counters
    from tests.support.installation import free_port

    settings.REDIS_URL = f"redis://127.0.0.1:{free_port()}"
    counters.redis_client.cache_clear()
    api = make_api(rate_limit=1)
    assert [api.call("GET", "coins").status_code for _ in range(2)] == [200, 429]
    travel(seconds=61)
    assert api.call("GET", "coins").status_code == 200
    counters.redis_client.cache_clear()


def test_first_credentials_are_made_once(db, client):
    made = first_credentials()
    assert client.login(username=made.user, password=made.password)
    assert first_credentials() is None


def test_keys_are_made_listed_and_revoked_through_the_api(api, make_api):
    made = api.post("keys", {"name": "my app", "scope": "write", "rate_limit": 50})
    assert Api(made["key"]).call("GET", "usage")["RateLimit-Limit"] == "50"
    assert "key" not in api.results("keys")[0]
    assert Api(made["key"]).call("POST", "keys", {"name": "mine", "scope": "admin"}).status_code == 403
    assert api.graphql("mutation ($id: Int!) { revokeKey(id: $id) }", id=made["id"]) == {"revokeKey": True}
    assert Api(made["key"]).call("GET", "usage").status_code == 401
    assert api.graphql("{ keys(limit: 1) { active revokedBy } }")["keys"] == [
        {"active": False, "revokedBy": "key a admin key"}
    ]
    assert api.call("DELETE", "keys/999").status_code == 404


def test_a_key_expires_and_cannot_make_one_that_outlives_it(api, travel):
    travel("2030-01-01")
    brief = Api(api.post("keys", {"name": "brief", "scope": "admin", "expires_at": "2030-01-02"})["key"])
    assert brief.call("POST", "keys", {"name": "later", "expires_at": "2030-01-03"}).status_code == 400
    assert brief.post("keys", {"name": "child"})["expires_at"] == "2030-01-02T00:00:00Z"
    assert api.call("POST", "keys", {"name": "past", "expires_at": "2029-12-31"}).status_code == 400
    travel("2030-01-02")
    assert brief.call("GET", "usage").status_code == 401


def test_sending_the_new_key_form_twice_makes_one_key(admin_client):
    prefix = admin_client.get("/admin/accounts/apikey/add/").context["adminform"].form["new_prefix"].value()
    form = {"name": "bot", "scope": "read", "new_prefix": prefix}
    pages = [admin_client.post("/admin/accounts/apikey/add/", form) for _ in range(2)]
    assert pages[0].context["key"].startswith(prefix)
    assert "already made the key" in pages[1].text
    assert ApiKey.objects.count() == 1


@pytest.mark.browser
def test_a_double_click_on_save_shows_the_one_key_and_a_reload_makes_no_other(page):
    page.goto("/admin/accounts/apikey/add/")
    page.get_by_label("Name").fill("bot")
    page.get_by_role("button", name="Save", exact=True).dblclick()
    shown = page.locator("#new-key").inner_text()
    page.reload()
    assert "already made the key" in page.content()
    assert shown.startswith(ApiKey.objects.get().prefix)


def test_revoking_is_in_the_history_and_ends_the_keys_webhooks(api, admin_client):
    key = ApiKey.objects.get()
    rule = Rule.objects.create(key=key, kind="forecast", url="https://bot.example/hook", options={})
    api.post(f"alerts/{rule.pk}/test", None)
    admin_client.post("/admin/accounts/apikey/", {"action": "revoke", "_selected_action": key.pk})
    assert "Revoked." in admin_client.get(f"/admin/accounts/apikey/{key.pk}/history/").text
    call_command("run_job", "dead_keys")
    assert rule.deliveries.get().status == "failed"
    page = admin_client.post("/admin/alerts/rule/", {"action": "resume", "_selected_action": rule.pk}, follow=True)
    assert "cannot resume" in page.text
    assert "Resumed" not in page.text
