"""Every request that the dashboard and admin can make: with markup in the data, odd values, and too few rights."""

import re
from http.cookies import SimpleCookie
from urllib.parse import quote

import pytest
from django.contrib.auth.models import Permission
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from apps.core.request_checks import MAX_FORM
from apps.markets.coins import get_coin
from apps.operations.web import application
from tests.guards import odd
from tests.guards.surface import address, routes
from tests.support.crawler import Request, crawl

_WRITE = re.compile(r'(INSERT INTO|UPDATE|DELETE FROM) (?!"django_session")')


def sender(user):
    client = Client(raise_request_exception=False)
    client.force_login(user)
    session = client.cookies["sessionid"].value

    def send(request):
        # A request that ends the session is rolled back, but its cookie would be gone.
        client.cookies = SimpleCookie({"sessionid": session})
        return getattr(client, request.method.lower())(request.address, request.fields, follow=request.changes)

    return send


def fault(reply):
    if reply.status_code >= 500:
        return repr(reply.exc_info and reply.exc_info[1])[:200]
    is_page = reply.get("Content-Type", "").startswith("text/html") or b'{"parts":' in reply.content
    if is_page and (odd.TAG.encode() in reply.content or b'href="javascript:' in reply.content):
        return "markup came through"
    return None


def test_every_page_keeps_text_as_text_survives_odd_values_and_lets_no_viewer_write(furnished, admin_user, subtests):
    send = sender(admin_user)
    found = list(crawl(send))
    requests, forms = [request for request, _ in found], [request for request, _ in found if request.changes]

    with subtests.test("as they are"):
        replies = {str(request): reply for request, reply in found if reply is not None}
        assert {name: reply.status_code for name, reply in replies.items() if reply.status_code >= 400} == {}
        assert [name for name, reply in replies.items() if fault(reply)] == []
        marked = " ".join(name for name, reply in replies.items() if b"&lt;x-evil" in reply.content)
        for part in "/search/ /drivers/ /sources/ /document/ /lexiconversion/ /effect/ /workbench/ /upload/".split():  # noqa: SIM905
            assert part in marked

    with subtests.test("odd values"):
        # A field that several requests to one address share is tried in the one that has most fields.
        fields = {
            (request.page(), request.fields.get("action"), name): (request, name)
            for request in sorted(requests, key=lambda request: len(request.fields))
            for name in request.fields
        }
        trials = [
            request._replace(fields=request.fields | {name: value})
            for request, name in fields.values()
            for value in odd.STRINGS
        ]
        trials += [
            Request("GET", address(route, **{name: quote(value, safe="")}), {})
            for route in routes()
            for name in re.findall(r"(\w+)>", route)
            for value in ("a\0b", odd.MARKUP, "0", str(2**63), "²")
        ]
        faults = {}
        for trial in odd.some(trials, 100):
            with odd.undone():
                faults[str(trial)] = fault(send(trial))
        assert "\n".join(f"{name}: {what}" for name, what in faults.items() if what) == ""

    with subtests.test("a viewer"):
        admin_user.is_superuser = False
        admin_user.save()
        admin_user.user_permissions.set(Permission.objects.filter(codename__startswith="view_"))
        assert len(forms) > 30
        for request in forms:
            with odd.undone(), CaptureQueriesContext(connection) as queries:
                assert fault(send(request)) is None, request
            assert not [query["sql"] for query in queries if _WRITE.match(query["sql"])], request


@pytest.mark.parametrize(
    "sent",
    [
        {"path": "/coins/a%00b/"},
        {"path": "/admin/auth/user/?q=a%00b"},
        {"path": "/", "HTTP_COOKIE": r'sessionid="\000aaaaaaaaaaaa"'},
        {"path": "/login/", "data": "username=a%00b", "content_type": "application/x-www-form-urlencoded"},
    ],
)
def test_nul_is_refused_wherever_it_is_sent(db, client, sent):
    reply = client.generic("POST" if "data" in sent else "GET", **sent)
    assert (reply.status_code, "NUL" in reply.text) == (400, True)


@pytest.mark.parametrize("charset", ["hex", "utf-7", "unicode_escape"])
def test_a_query_is_utf8_whatever_the_request_says(rf, charset):
    request = rf.get("/", {"q": r"+2AA-\ud800"})
    headers = [(b"content-type", f"text/plain; charset={charset}".encode())]
    scope = {"method": "GET", "path": "/", "query_string": request.META["QUERY_STRING"].encode(), "headers": headers}
    assert application.Request(scope, None).GET == request.GET


@pytest.mark.parametrize("form", ["text=" + "x" * MAX_FORM, "a=1&" * 1001], ids=["size", "fields"])
def test_a_form_past_a_limit_says_so(client, form):
    reply = client.post("/login/", form, "application/x-www-form-urlencoded")
    assert (reply.status_code, "too large" in reply.text) == (413, True)


def test_a_new_alias_sent_twice_is_refused_the_second_time(admin_client):
    form = {"name": "Solana", "aliases-TOTAL_FORMS": 1, "aliases-INITIAL_FORMS": 0, "aliases-0-text": "Soly"}
    form["aliases-0-kind"] = "name"
    page = f"/admin/markets/coin/{get_coin('SOL').pk}/change/"
    assert admin_client.post(page, form).status_code == 302
    assert "already has this alias" in admin_client.post(page, form).text
