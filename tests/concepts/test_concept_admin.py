from concurrent.futures import ThreadPoolExecutor

import orjson
import pytest
from django.contrib.auth.models import Permission, User
from django.db import connection
from playwright.sync_api import expect

from apps.concepts import drafts, pruning, updating, versions
from apps.concepts.models import Concept, Match
from apps.sentiment.storage import subsets, sums
from tests.support.documents import filler, publish, record

ADD = "/admin/concepts/concept/add/"


def bench(concept, part=""):
    return f"/admin/concepts/concept/{concept.pk}/workbench/{part}"


def test_two_admins_filing_at_once_lose_nothing(admin_client, make_concept):
    concept = make_concept("hack")
    admin_client.post(bench(concept, "file"), {"typed": "Rug Pull, $1,000 stolen;drained", "side": "positive"})
    admin_client.post(bench(concept, "file"), {"filings": orjson.dumps({"hackathon": "irrelevant"}).decode()})
    assert drafts.draft(concept, "admin") == (("hack", "rug pull", "1,000 stolen", "drained"), (), ("hackathon",))
    for _ in range(2):
        admin_client.post(bench(concept, "publish"), {"note": "more"})
    newest = versions.newest(concept)
    assert (newest.number, newest.author, newest.note) == (2, "admin", "more")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"typed": "fine, ???"}, "holds no word"),
        ({"typed": "long " * 30}, "100 characters"),
        ({"typed": ",".join(f"w{number}x" for number in range(1000))}, "1,000 words"),
        ({"typed": "ban", "side": "negative"}, "bipolar"),
        ({"typed": "ban", "side": "up"}, "sides are"),
        ({"filings": "[1"}, "JSON object"),
    ],
)
def test_bad_words_are_refused_and_change_nothing(admin_client, make_concept, fields, message):
    concept = make_concept("hack")
    reply = admin_client.post(bench(concept, "file"), fields)
    assert (reply.status_code, message in reply.json()["error"]) == (400, True)
    assert drafts.draft(concept, "admin").positive == ("hack",)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"slug": "Sentiment"}, "stands for the sentiment series"),
        ({"slug": "Security"}, "already exists"),
        ({"words": ", ,"}, "at least one word"),
        ({"opposite": "HACK"}, "both sides"),
    ],
)
def test_a_bad_new_concept_is_refused(admin_client, fields, message):
    assert message in admin_client.post(ADD, {"name": "New", "slug": "new", "words": "hack"} | fields).content.decode()


def test_permissions(client, make_concept):
    concept = make_concept("hack")
    user = User.objects.create_user("staff", is_staff=True)
    client.force_login(user)
    pages = [bench(concept), bench(concept, "examples?term=hack"), "/admin/concepts/topics/"]
    assert {client.get(page).status_code for page in [*pages, "/admin/concepts/causality/"]} == {403}
    user.user_permissions.add(*Permission.objects.filter(codename__in=["view_concept", "view_embedding"]))
    assert {client.get(page).status_code for page in [*pages, "/admin/concepts/embedding/"]} == {200}
    writes = [*(bench(concept, part) for part in ("file", "restore", "publish")), "/admin/concepts/embedding/"]
    assert {client.post(address, {"typed": "x"}).status_code for address in writes} == {403}


def test_deleting_a_concept_takes_its_series(admin_client, make_concept):
    publish(record("Bitcoin hack"))
    concept = make_concept("hack")
    admin_client.post(f"/admin/concepts/concept/{concept.pk}/delete/", {"post": "yes"})
    pruning.prune()
    assert not (Concept.objects.exists() or Match.objects.exists() or subsets.families_from(sums.concept_family(0)))


@pytest.mark.browser
def test_a_concept_from_two_words_to_a_series(page):
    Concept.objects.all().delete()
    publish(record("Bitcoin wallet drained <img src=x onerror=boom()>"), record(filler(1), "2024-03-20"))
    page.goto(ADD)
    page.get_by_label("Name").press_sequentially("Hacks")
    page.get_by_label("Starting words").fill("hack, exploit")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".cluster")).to_have_count(5)
    expect(page.locator(".offer")).to_have_count(50)
    expect(page.locator("#publish")).to_be_disabled()

    drained = page.get_by_label("File drained as positive")
    drained.hover()
    expect(page.locator("#examples")).to_contain_text("drained <img src=x")
    drained.click()
    expect(page.locator("#side-positive .chip")).to_have_count(3)
    expect(drained).to_have_count(0)

    size = page.locator(".cluster").last.locator(".offer").count()
    page.get_by_role("button", name="All irrelevant").last.click()
    expect(page.locator("#side-irrelevant .chip")).to_have_count(size)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#status")).to_contain_text("1 unpublished change.")

    page.get_by_label("Add irrelevant words").fill("life hack")
    page.keyboard.press("Enter")
    page.get_by_label("Try a text").fill("A life hack")
    expect(page.locator("#trial")).to_contain_text("0.00: not about Hacks")

    page.get_by_role("button", name="Publish").click()
    expect(page.locator("#status")).to_contain_text("Building version 2")
    updating.catch_up()
    expect(page.locator("#status")).to_contain_text("Version 2 is live")
    page.locator("#peaks").get_by_role("button", name="2024-03-04").click()
    expect(page.locator("#week")).to_contain_text("Bitcoin wallet drained")

    page.get_by_role("button", name="Copy to draft").click()
    expect(page.locator("#side-positive .chip")).to_have_count(2)
    page.get_by_role("button", name="Discard changes").click()
    expect(page.locator("#side-positive .chip")).to_have_count(3)


@pytest.mark.browser
def test_a_bipolar_concept_started_from_picked_keywords(page):
    page.goto("/admin/concepts/topics/")
    card = page.locator("#clusters .card").first
    card.get_by_role("button", name="Pick all").click()
    page.get_by_role("button", name="Start a concept").click()
    page.get_by_label("Name").press_sequentially("Picked")
    page.get_by_label("Opposite words").fill("zorble, banned")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#side-positive .chip")).to_have_count(10)
    expect(page.locator("#side-negative .unknown")).to_have_text("zorble×")
    page.locator(".offer.positive").first.get_by_title("File as negative").click()
    expect(page.locator("#side-negative .chip")).to_have_count(3)


def test_each_editor_has_a_draft_of_their_own(admin_client, client, make_concept):
    concept = make_concept("hack")
    client.force_login(User.objects.create_superuser("colleague"))
    admin_client.post(bench(concept, "file"), {"typed": "mine, both"})
    client.post(bench(concept, "file"), {"typed": "dropped"})
    client.post(bench(concept, "discard"))
    assert "nothing was published" in client.post(bench(concept, "publish")).json()["error"]
    client.post(bench(concept, "file"), {"typed": "theirs, both", "side": "irrelevant"})
    client.post(bench(concept, "publish"))
    assert versions.newest(concept).words == (("hack",), (), ("theirs", "both"))
    assert "“both” as irrelevant" in admin_client.post(bench(concept, "publish")).json()["error"]
    admin_client.post(bench(concept, "publish"))
    newest = versions.newest(concept)
    assert (newest.author, set(newest.positive), newest.irrelevant) == ("admin", {"hack", "mine", "both"}, ["theirs"])


def test_editors_who_publish_at_the_same_moment_lose_nothing(transactional_db, make_concept):
    concept, names = make_concept("hack"), ["ann", "bob", "cy", "di"]

    def edit(name):
        try:
            drafts.file(concept, {name: "positive"}, name)
            return drafts.publish(concept, author=name, editor=name)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(names)) as pool:
        assert all(pool.map(edit, names))
    assert set(versions.newest(concept).positive) == {"hack", *names}


@pytest.mark.browser
def test_a_double_click_files_one_word(page, make_concept):
    concept = make_concept("hack", "exploit")
    page.goto(bench(concept))
    page.locator("#offers [data-term] [data-file=positive]").first.dblclick(delay=400)
    page.get_by_text("1 unpublished change.").wait_for()
    assert concept.draft.count() == 1


@pytest.mark.browser
def test_a_double_click_on_publish_does_not_pass_over_the_warning(page, make_concept):
    concept = make_concept("hack")
    drafts.file(concept, {"drain": "positive"}, "admin")
    drafts.file(concept, {"drain": "irrelevant"}, "colleague")
    drafts.publish(concept, author="colleague", editor="colleague")
    page.goto(bench(concept))
    page.get_by_role("button", name="Publish").dblclick()
    # Edits go in order, so a second Publish would be done before this one.
    page.locator(".typing input").first.fill("later")
    page.keyboard.press("Enter")
    expect(page.locator("#side-positive")).to_contain_text("later")
    assert versions.newest(concept).irrelevant == ["drain"]
