"""A source's request headers, any of which may be a secret."""

import logging

import pytest
from django.contrib.auth.models import Permission, User
from django.test import Client

from apps.documents.models import Source
from tests.collect.test_source_admin import LIST, submit
from tests.mocks.news import Feed
from tests.mocks.server import Mock, Reply

SECRET = "s3cret-t0ken"
HEADERS = {"language": "cn", "Authorization": f"Token {SECRET}"}


@pytest.fixture
def feed(start, make_source):
    mock = start(Feed())
    mock.add()
    source = make_source("feed", url=f"{mock.url}/moved", headers=HEADERS)
    return mock, source, f"{LIST}{source.pk}/change/"


def test_they_follow_a_redirect_within_the_site_only(feed, start, poll):
    mock, source, _ = feed
    poll(source)
    assert [request.headers["language"] for request in mock.requests] == ["cn", "cn"]
    other = start(Mock(mock.answer))
    mock.fail(Reply(status=302, headers={"Location": f"{other.url}/feed"}))
    assert poll(source).failures == 0
    assert [(one.headers["language"], one.headers["Authorization"]) for one in other.requests] == [(None, None)]


def test_no_page_reply_or_log_shows_a_value(feed, poll, api, admin_client, caplog):
    caplog.set_level(logging.DEBUG)
    mock, source, url = feed
    mock.down = Reply({"error": f"{SECRET} has expired"}, 401)
    assert "[hidden] has expired" in poll(source).last_error
    viewer, user = Client(), User.objects.create_user("viewer", is_staff=True)
    user.user_permissions.add(Permission.objects.get(codename="view_source"))
    viewer.force_login(user)
    pages = [
        admin_client.get(url).text,
        viewer.get(url).text,
        submit(admin_client, url, name="", setting_headers=f"Authorization: Token {SECRET}\n{SECRET}").text,
    ]
    assert all("Authorization" in page for page in pages)
    submit(admin_client, url, setting_time_zone="Asia/Seoul", _test="1")
    pages += [admin_client.get(path).text for path in (url, LIST, f"{LIST}{source.pk}/history/")]
    assert "The test failed" in pages[3]
    assert SECRET not in str([*pages, api.get("sources"), caplog.text])


def test_a_hidden_value_is_kept_unless_the_url_changes(feed, admin_client):
    _, source, url = feed

    def stored():
        return Source.objects.get(pk=source.pk).config["headers"]

    submit(admin_client, url, setting_headers="Authorization: (hidden)\r\nX-Key:  a: b ")
    assert stored() == {"Authorization": HEADERS["Authorization"], "X-Key": "a: b"}
    assert "Give the value of Authorization again" in submit(admin_client, url, setting_url="https://b.test/").text
    submit(admin_client, url, setting_url="https://b.test/", setting_headers="")
    assert stored() == {}


@pytest.mark.parametrize(
    ("typed", "message"), [("Host: a.test", "Host cannot be set"), ("a b: c", "header 1"), ("a: b\nc: ü", "header 2")]
)
def test_bad_headers_are_refused(feed, admin_client, typed, message):
    assert message in submit(admin_client, feed[2], setting_headers=typed).text
