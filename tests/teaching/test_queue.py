import pytest
from django.apps import apps
from django.contrib.auth.models import Permission
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.documents.erasure import erase
from apps.documents.models import Document, Source
from apps.sentiment import editions
from apps.teaching import job, queue
from apps.teaching.lessons import Lessons
from apps.teaching.models import Label

QUEUE, LABELS, TREE = (f"/admin/teaching/{name}/" for name in ("queue", "label", "tree"))


def answer(client, document, level, start=0, end=None):
    end = len(document.text) if end is None else end
    return client.post(QUEUE, {"document_id": document.pk, "start": start, "end": end, "level": level})


def test_the_least_certain_come_first(documents):
    documents(*["Bitcoin soars", "Bitcoin may stall", "Ether is a scam", "Tron news"] * 8)
    texts = [item.text for item in queue.sample_documents()]
    assert len(texts) > queue.PAGE
    chances = editions.reader_for(editions.describe()).read(texts).probabilities
    margin = {text: sorted(row)[2] - sorted(row)[1] for text, row in zip(texts, chances.tolist(), strict=True)}
    assert [margin[item.text] for item in queue.uncertain(phrases=False)] == sorted(margin.values())[: queue.PAGE]


def test_queries_do_not_grow_with_documents(documents):
    counts = []
    for more in (2, 60):
        documents(*["Bitcoin news"] * more)
        editions.reader_for(editions.describe())
        with CaptureQueriesContext(connection) as queries:
            queue.uncertain(phrases=False)
        counts.append(len(queries))
    assert counts[0] == counts[1]


@pytest.mark.parametrize("level", [2, ""])
def test_an_answered_document_is_not_offered_again(admin_client, documents, level):
    first, second = documents("Bitcoin flippens gold", "Ether wobbles")
    assert answer(admin_client, first, level).status_code == 200
    assert [item.document_id for item in queue.uncertain(phrases=False)] == [second.pk]
    lessons = Lessons.current()
    assert len(lessons.training + lessons.held_out) == (level != "")


def test_the_same_words_have_one_label(admin_client, documents):
    (document,) = documents("Number go up, says Bitcoin fan")
    answer(admin_client, document, 1, end=12)
    answer(admin_client, document, -1, end=12)
    assert [(label.text, label.level) for label in Label.objects.all()] == [("Number go up", -1)]
    typed = {"phrase": "NUMBER GO UP!", "level": 2}
    assert "Saving replaces that label" in admin_client.post(f"{LABELS}add/", typed).text
    admin_client.post(f"{LABELS}add/", typed | {"confirmed": Label.objects.get().key})
    assert [(label.text, label.level, label.document) for label in Label.objects.all()] == [("NUMBER GO UP!", 2, None)]
    assert "number go up" not in [item.text.lower() for item in queue.uncertain(phrases=True)]


def test_phrases_are_quoted_from_documents(documents):
    documents("🚀 Bitcoin &amp; the Supply Shock", "A Supply Shock hits")
    offered = queue._common_phrases(queue.sample_documents())
    assert "Supply Shock" in [item.text for item in offered]


def test_a_long_document_is_offered_by_its_opening(documents):
    documents("Bitcoin holders wait " * 200)
    (item,) = queue.uncertain(phrases=False)
    assert 580 < len(item.text) <= 600
    assert item.text.split()[-1] in ("Bitcoin", "holders", "wait")


def test_erasure_leaves_no_text_anywhere(admin_client, documents):
    (document,) = documents("Zyzzyva holds Bitcoin")
    answer(admin_client, document, 1)
    answer(admin_client, document, 1, end=13)
    label = Label.objects.first()
    admin_client.post(f"{LABELS}{label.pk}/change/", {"level": 2})
    assert Label.objects.get(pk=label.pk).level == 2
    assert "Zyzzyva" in admin_client.get(LABELS).text
    erase(Document.objects.all())

    assert not [m for m in apps.get_models() if "zyzzyva" in str(list(m.objects.values_list())).lower()]
    for url in (LABELS, QUEUE, f"{LABELS}{label.pk}/change/", f"{TREE}?document={document.pk}"):
        assert "Zyzzyva" not in admin_client.get(url, follow=True).text
    assert Lessons.current() == Lessons([], [])
    assert answer(admin_client, document, 1).status_code == 404
    job.teach()
    assert not Label.objects.exists()


def test_text_that_may_not_be_shown_is_not_offered_or_taught(admin_client, documents):
    first, _ = documents("Zyzzyva holds Bitcoin", "Zyzzyva sells Ether")
    answer(admin_client, first, 1)
    Source.objects.filter(name="tests").update(share_text=False)
    for url in (LABELS, QUEUE, f"{QUEUE}?show=phrases", f"{TREE}?document={first.pk}"):
        assert "Zyzzyva" not in admin_client.get(url).text
    assert Lessons.current() == Lessons([], [])


@pytest.mark.parametrize("wrong", [{"level": 3}, {"level": 1, "end": 9999}, {"level": 1, "start": -1}, {"level": "x"}])
def test_a_wrong_answer_is_refused(admin_client, documents, wrong):
    reply = answer(admin_client, documents("Bitcoin")[0], **wrong)
    assert (reply.status_code, bool(reply.json()["error"]), Label.objects.count()) == (400, True, 0)


@pytest.mark.parametrize("phrase", ["", "...", "x" * 601])
def test_a_typed_phrase_needs_words(admin_client, db, phrase):
    assert "errorlist" in admin_client.post(f"{LABELS}add/", {"phrase": phrase, "level": 1}).text
    assert not Label.objects.exists()


def test_staff_need_permission(client, django_user_model, documents):
    (document,) = documents("Bitcoin")
    user = django_user_model.objects.create(username="staff", is_staff=True)
    client.force_login(user)
    assert {client.get(QUEUE).status_code, client.get(TREE).status_code} == {403}
    assert answer(client, document, 1).status_code == 403
    user.user_permissions.add(Permission.objects.get(codename="add_label"))
    assert answer(client, document, 1).status_code == 200
    assert client.post("/admin/teaching/modelversion/use/", {"shipped": "rntn"}).status_code == 403


@pytest.mark.browser
def test_labelling_by_keyboard_and_from_a_tree(page, documents):
    documents("Bitcoin <img src=x onerror=fail()> dips", "Ether wobbles", "Solana waits")
    page.goto(QUEUE)
    texts = page.locator("#queue .text").all_inner_texts()
    assert any("<img" in text for text in texts)
    for key in "15k4s2":
        page.keyboard.press(key)
    page.keyboard.press("n")
    page.get_by_text("Nothing to label").wait_for()
    assert {label.text: label.level for label in Label.objects.all()} == dict(zip(texts, [-2, 1, None], strict=True))

    page.goto(f"{TREE}?text=Bitcoin is going to the moon")
    node = page.locator("g", has_text="going to the moon: very positive").first.locator("circle")
    assert node.evaluate("node => getComputedStyle(node).fill") == "rgb(33, 102, 172)"
    node.click(force=True)
    assert page.input_value("#id_phrase") == "going to the moon"


@pytest.mark.browser
def test_a_key_labels_the_text_that_was_clicked(page, documents):
    documents(*[f"Bitcoin {word}" for word in ["dips", "waits", "wobbles", "drifts", "idles", "turns"]])
    page.goto(QUEUE)
    (text := page.locator("#queue .text").nth(4)).click()
    page.keyboard.press("5")
    page.get_by_text("Saved", exact=True).wait_for()
    assert [(label.text, label.level) for label in Label.objects.all()] == [(text.inner_text(), 2)]
