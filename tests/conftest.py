import os
import shutil
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.conf import settings as django_settings
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from apps.core import clock, counters
from tests.support.api import Api
from tests.support.coins import FIRST_FORTY, seeding_only
from tests.support.installation import Installation

hypothesis_settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    for item in items:
        if "hosted" in item.keywords and not django_settings.REDIS_URL:
            item.add_marker(pytest.mark.skip(reason="needs DATABASE_URL and REDIS_URL"))
        if "browser" in item.keywords and not shutil.which("chromium"):
            item.add_marker(pytest.mark.skip(reason="needs chromium on PATH"))


@pytest.fixture(autouse=True)
def _installed(request):
    """A test that uses the database finds it as a first start leaves it, but with 40 coins unless it asks for all."""
    names, marker = set(request.fixturenames), request.node.get_closest_marker("django_db")
    flushed = names & {"transactional_db", "live_server"} or (marker and marker.kwargs.get("transaction"))
    if not (flushed or marker or "db" in names):
        yield
        return
    request.getfixturevalue("transactional_db" if flushed else "db")
    request.getfixturevalue("travel")
    from apps.accounts import usage
    from apps.api import replies
    from apps.core import setup, sql
    from apps.screener import selectors as screener

    # Django knows nothing of the word index, so its flush leaves it.
    postgres = sql.is_postgres()
    sql.rows(
        "DELETE FROM documents_words"
        if postgres
        else "INSERT INTO documents_words(documents_words) VALUES ('delete-all')"
    )
    with seeding_only(FIRST_FORTY):
        setup.seed()
    replies.forget()
    screener.forget()
    counters.forget()
    usage._unsaved.clear()
    yield


@pytest.fixture
def all_coins(db, _installed):
    """The whole shipped list."""
    from apps.markets import seed

    seed.seed()


@pytest.fixture
def travel(monkeypatch):
    """`travel(time)` or `travel(hours=2)` moves the clock, which keeps ticking. A batch's stamp takes no real time."""
    with time_machine.travel(datetime.now(UTC)) as traveller:

        def move(moment=None, **distance):
            moment = clock.parse_time(moment, field="test") if isinstance(moment, str) else moment
            traveller.move_to(moment or clock.now() + timedelta(**distance))

        monkeypatch.setattr(
            clock, "wait_until", lambda moment: move(max(moment + timedelta(milliseconds=1), clock.now()))
        )
        yield move


@pytest.fixture
def make_api(db):
    """`make_api("write")` is a client with a new key of that scope."""
    return Api.with_new_key


@pytest.fixture
def api(make_api):
    return make_api("admin")


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    # Playwright runs an event loop in this thread, which Django would take for an async context.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, live_server, admin_client):
    """A page on the live server, logged in as a superuser. A script error or an outside request fails the test."""
    context = browser.new_context(base_url=live_server.url)
    context.add_cookies(
        [{"name": "sessionid", "value": admin_client.cookies["sessionid"].value, "url": live_server.url}]
    )
    problems = []
    context.route(
        lambda url: not url.startswith(live_server.url),
        lambda route: (problems.append(route.request.url), route.abort()),
    )
    page = context.new_page()
    page.on("pageerror", lambda error: problems.append(str(error)))
    yield page
    context.close()
    assert problems == []


@pytest.fixture
def installation(tmp_path):
    """A new installation, driven through real processes. It is hosted if the tests run on PostgreSQL and Redis."""
    with Installation(tmp_path / "home") as made:
        yield made
