import pytest

from apps.collectors.registry import COLLECTORS
from apps.documents.models import Document, Source
from tests.mocks.news import Feed, WordPress
from tests.mocks.server import BLOCK_PAGE, Reply
from tests.support.documents import publish, record

LIST = "/admin/documents/source/"


def submit(client, url, **changes):
    """Send a form back as it came, but for `changes`."""
    form = client.get(url).context["adminform"].form
    data = {field.name: field.value() for field in form if field.value() not in (None, False)}
    return client.post(url, {name: value for name, value in (data | changes).items() if value is not None})


def test_default_sources_are_valid_and_only_keyless_ones_free_for_any_use_are_on(db):
    for source in Source.objects.all():
        COLLECTORS[source.collector].settings.load(source.config)
    assert {source.collector for source in Source.objects.all()} == set(COLLECTORS)
    assert {source.collector for source in Source.objects.filter(enabled=False)} == {
        *("feed", "reddit", "x", "bitcointalk", "discourse", "coin_metrics", "telegram")
    }
    assert not Source.objects.filter(enabled=True, name__contains="non-commercial")


@pytest.mark.parametrize("collector", ["x", "quotes", "arctic_shift", "wikipedia", "feed", "announcements", "candles"])
def test_saving_a_form_unchanged_keeps_settings_and_cursor(admin_client, collector):
    Source.objects.update(cursor={"collect": {"done": 1}})
    source = Source.objects.filter(collector=collector)[:1]
    before = source.values()[0]
    assert submit(admin_client, f"{LIST}{before['id']}/change/").status_code == 302
    assert source.values()[0] == before


def test_a_new_x_source_cannot_share_its_text(admin_client):
    submit(admin_client, f"{LIST}add/?collector=x", name="Mine", setting_query="$BTC", share_text="on")
    source = Source.objects.get(name="Mine")
    assert (source.kind, source.share_text, source.retention_days) == ("twitter", False, 2)


def test_new_settings_restart_the_cursor_but_the_site_behind_stored_ids_is_fixed(
    admin_client, start, make_source, poll
):
    mock = start(WordPress())
    mock.add()
    source = poll(make_source("wordpress", url=mock.url))
    url = f"{LIST}{source.pk}/change/"
    assert "Add another source" in submit(admin_client, url, setting_url="https://other.test").text
    assert "Expected 0 to 7300" in submit(admin_client, url, setting_history_days=-1).text
    assert "Choose from 30 seconds" in submit(admin_client, url, poll_every="1").text
    submit(admin_client, url, setting_history_days=900)
    source.refresh_from_db()
    assert (source.config["history_days"], list(source.cursor)) == (900, ["refresh"])
    assert admin_client.get(f"{LIST}{source.pk}/delete/").status_code == 403


def test_a_files_source_has_a_retention_period_too(admin_client):
    publish(record("Bitcoin"), source="mine")
    submit(admin_client, f"{LIST}{Source.objects.get(name='mine').pk}/change/", retention_days=30, confirmed=30)
    assert Source.objects.get(name="mine").retention_days == 30


def test_the_list_takes_the_same_queries_for_any_number_of_sources(admin_client, django_assert_max_num_queries):
    with django_assert_max_num_queries(7):
        assert "Bluesky Jetstream" in admin_client.get(LIST).text


@pytest.mark.browser
def test_adding_and_testing_a_feed(page, start):
    mock = start(Feed())
    mock.add(text="Bitcoin climbs")
    mock.fail(Reply(BLOCK_PAGE))
    page.goto(f"{LIST}add/")
    page.get_by_role("link", name="News feed").click()
    page.get_by_label("Name").fill("My feed")
    page.get_by_label("URL").fill(f"{mock.url}/feed")
    page.get_by_role("button", name="Save and test now").click()
    assert "something other than a feed" in page.locator(".messagelist .error").inner_text()
    page.get_by_role("button", name="Save and test now").click()
    assert "Posts on the first page: 1" in page.locator(".messagelist").inner_text()
    assert (Document.objects.count(), Source.objects.get(name="My feed").cursor) == (0, {})


@pytest.mark.browser
def test_the_pages_fit_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    for path in ("", "add/", "add/?collector=candles"):
        page.goto(LIST + path)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.get_by_text("Hourly history days:", exact=True).is_visible()


def test_a_retention_period_that_erases_text_needs_a_tick(admin_client):
    from tests.support.documents import publish, record

    publish(record("Bitcoin soars"), record("Ether sinks"))
    source = Source.objects.get(name="tests")
    address, form = f"/admin/documents/source/{source.pk}/change/", {"name": "tests", "context": "crypto"}
    for sent in ({"retention_days": 30}, {"retention_days": 3, "confirmed": 30}):
        assert "text and author of 2 stored documents" in admin_client.post(address, form | sent).text
    for sent in ({"retention_days": 36_000}, {"retention_days": 30, "confirmed": 30}):
        assert admin_client.post(address, form | sent).status_code == 302
    assert Source.objects.get(pk=source.pk).retention_days == 30
