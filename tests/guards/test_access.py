"""Every route and GraphQL field, found by introspection, lets in only those whom it should."""

import re

import pytest
from django.contrib.auth.models import Permission
from django.test import Client

from apps.accounts.models import Scope
from tests.guards.surface import address, graphql_calls, rest_methods, routes

PUBLIC = {"/healthz", "/api/schema", "/api/docs", "/login/", "/logout/", "/admin/login/", "/admin/logout/"}
FOR_ANY_STAFF = {"/admin/", "/admin/password_change/", "/admin/password_change/done/", "/admin/jsi18n/"}
NEEDS_ADMIN = re.compile(
    r"\w+ /api/v1/keys|Query\.keys|Mutation\..*Key$|"
    r"\w+ /api/v1/imports|Query\.imports|Mutation\.undoImport|"
    r"(POST|PATCH) /api/v1/coins|Mutation\..*Coin$|"
    r"POST /api/v1/lexicon|Mutation\..*Lexicon|Query\.previewLexicon"
)
STORES_NOTHING = {"POST /api/v1/score"}
THE_KEY_S_OWN = re.compile(r"\w+ /api/v1/alerts|Mutation\..*Alert")


def needed_scope(name):
    """Stated here apart from the code, so that an operation which forgets its scope fails."""
    if NEEDS_ADMIN.match(name):
        return Scope.ADMIN
    if THE_KEY_S_OWN.match(name):
        return Scope.READ
    return Scope.READ if name.startswith(("GET ", "Query.", "Coin.")) or name in STORES_NOTHING else Scope.WRITE


def pages():
    return [
        route for route in routes() if route not in PUBLIC and not route.startswith(("/api/v1/", "/graphql", "/mcp"))
    ]


def is_turned_away(reply):
    return reply.status_code in (401, 403) or (reply.status_code == 302 and "/login/" in reply["Location"])


@pytest.fixture
def apis(make_api):
    return {scope: make_api(scope) for scope in Scope.values}


def test_the_api_needs_a_key_and_takes_no_session(admin_client):
    calls = [(method, address(route)) for route, method, _ in rest_methods()] + [
        ("POST", "/graphql"),
        ("GET", "/graphql"),
        ("POST", "/mcp"),
    ]
    assert len(calls) > 30
    for method, path in calls:
        for headers in ({}, {"Authorization": f"Bearer cs_{'0' * 12}_{'0' * 40}"}):
            assert admin_client.generic(method, path, headers=headers).status_code == 401, (method, path)


def test_each_rest_operation_needs_its_scope(apis):
    for route, method, declared in rest_methods():
        needed = needed_scope(f"{method} {route}")
        assert declared == needed, (method, route)
        # The unknown parameter stops a request that was let in.
        statuses = [api.call(method, address(route), unknown=1).status_code for api in apis.values()]
        refused = Scope.values.index(needed)
        assert statuses == [403] * refused + [400] * (len(apis) - refused), (method, route)


def test_each_graphql_field_needs_its_scope(apis):
    calls = list(graphql_calls())
    assert len(calls) > 30
    for call in calls:
        needed = needed_scope(call.name)
        assert call.field.extensions["strawberry-definition"].metadata["scope"] == needed, call.name
        operation, _, rest = call.query.partition("{")
        in_fragment = f"{operation} {{ ...f }} fragment f on {operation.partition('(')[0].strip().title()} {{ {rest}"
        for scope in Scope.values[: Scope.values.index(needed)]:
            for query in (call.query, in_fragment):
                reply = apis[scope].post("/graphql", {"query": query, "variables": call.variables})
                assert (reply["data"], reply["errors"][0]["extensions"]["status"]) == (None, 403), call.name


def test_pages_need_a_login_for_which_no_key_stands_in(apis):
    assert len(pages()) > 100
    for route in pages():
        for client in (Client(), apis[Scope.WRITE].client):
            posted = client.post(address(route))
            assert is_turned_away(client.get(address(route))), route
            assert is_turned_away(posted) or posted.status_code == 405, route


def test_admin_needs_staff_and_then_a_permission(client, django_user_model):
    user = django_user_model.objects.create_user("someone")
    user.user_permissions.set(Permission.objects.all())
    client.force_login(user)
    admin = [route for route in pages() if route.startswith("/admin/")]
    assert [route for route in admin if not is_turned_away(client.get(address(route)))] == []

    user.user_permissions.clear()
    user.is_staff = True
    user.save()
    for route in set(admin) - FOR_ANY_STAFF:
        for send in (client.get, client.post):
            reply = send(address(route), follow=True)
            # A row that is not there leads to the index.
            assert reply.status_code in (403, 404, 405) or reply.request["PATH_INFO"] == "/admin/", route


def test_no_page_takes_a_post_from_another_site(admin_user):
    client = Client(enforce_csrf_checks=True)
    client.force_login(admin_user)
    assert [route for route in pages() if client.post(address(route)).status_code not in (403, 405)] == []
