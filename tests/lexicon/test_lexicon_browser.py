import pytest
from playwright.sync_api import expect

from apps.core import clock
from apps.sentiment.writing import publishing
from tests.support.documents import filler, publish, record

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)


@pytest.fixture
def series(page, api):
    """Reads Bitcoin's series, in which two of three documents hold "purple walrus"."""
    texts = ["Bitcoin meets a purple walrus", "A Purple Walrus looks at Bitcoin", "Bitcoin soars"]
    publish(*(record(f"{text} {filler(n)}", f"2024-03-0{5 + n % 2}T10:00") for n, text in enumerate(texts)))
    return lambda **query: api.results("sentiment", coins="BTC", from_="2024-03-05", to="2024-03-07", **query)


def finish_rescoring(page):
    expect(page.locator("#progress")).to_contain_text("Waiting")
    publishing.catch_up()
    expect(page.locator("#progress")).to_contain_text("In the series")


def test_a_phrase_added_from_the_index_changes_the_series_and_as_of_brings_the_old_back(page, series):
    old, then = series(), clock.now().isoformat()
    page.goto("/admin/")
    page.get_by_role("row", name="Words and phrases").get_by_role("link", name="Add").click()
    page.get_by_label("Word or phrase").fill("purple walrus")
    page.get_by_role("button", name="Very negative").click()
    page.get_by_label("Try a sentence").fill("Here comes the Purple Walrus")
    expect(page.locator("#trial .trial").nth(1).locator("mark.negative").filter(has_text="Walrus")).to_be_visible()
    expect(page.locator("#usage")).to_contain_text("is in 2 documents")
    expect(page.locator("#affected")).to_have_text("2")
    page.get_by_role("button", name="Publish now").click()

    finish_rescoring(page)
    expect(page.locator("#effect .line.after")).to_be_visible()
    new = series()
    assert all(now["mean"] < was["mean"] and now["lexicon_version"] == 2 for was, now in zip(old, new, strict=True))
    assert series(as_of=then) == old


def test_draft_preview_publish_and_rollback_leave_every_earlier_as_of_unchanged(page, series, travel):
    past = {}

    def remember():
        past[clock.now().isoformat()] = series()
        travel(minutes=1)
        assert {then: series(as_of=then) for then in past} == past

    remember()
    page.goto("/admin/lexicon/term/")
    page.get_by_label("Search terms").fill("Purple walrus")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Add it").click()
    page.get_by_label("Valence").fill("-3.5")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Words and phrases").last.click()
    page.get_by_label("Search terms").fill("soars")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="soars", exact=True).click()
    page.get_by_role("button", name="Neutralise").click()
    page.get_by_role("button", name="Save to draft").click()

    expect(page.locator("#draft tbody tr")).to_have_count(2)
    expect(page.locator("#affected")).to_have_text("3")
    expect(page.locator("#examples mark")).to_have_count(3)
    page.get_by_label("Series").select_option("MARKET")
    expect(page.get_by_role("img", name="MARKET sentiment before and after")).to_be_visible()
    remember()

    page.get_by_label("Why").fill("Walruses are bad news")
    page.get_by_role("button", name="Publish").click()
    finish_rescoring(page)
    remember()

    page.get_by_role("link", name="Roll back to version 1").click()
    expect(page.locator("#affected")).to_have_text("3")
    page.get_by_label("Why").fill("They are not")
    page.get_by_role("button", name="Roll back").click()
    finish_rescoring(page)
    remember()

    first, drafted, edited, restored = ([row["mean"] for row in rows] for rows in past.values())
    assert first == drafted == restored != edited
    page.get_by_role("link", name="Versions").last.click()
    expect(page.locator("#versions tbody tr").nth(0)).to_contain_text("They are not")
    expect(page.locator("#versions tbody tr").nth(1)).to_contain_text("Walruses are bad news")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("#changes tbody tr")).to_have_count(2)
