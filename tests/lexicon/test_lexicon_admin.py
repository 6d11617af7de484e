from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib import admin
from django.contrib.auth.models import Permission
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.urls import reverse

from apps.lexicon import files, versions
from apps.lexicon.changes import Change, Key
from apps.lexicon.models import DraftChange, LexiconVersion
from apps.lexicon_editor import drafts
from tests.support.documents import publish, record

TERMS, ADD = "/admin/lexicon/term/", "/admin/lexicon/term/add/"
DRAFT, VERSIONS = "/admin/lexicon/draftchange/", "/admin/lexicon/lexiconversion/"
SUGGESTIONS = "/admin/lexicon/dismissal/"


def save(client, term, valence, action="draft", **fields):
    fields = {"base_version": versions.current_number(), **fields}
    return client.post(ADD, {"term": term, "valence": valence, "action": action, **fields}, follow=True)


def on_draft(client, **fields):
    draft = client.get(DRAFT).context["draft"]
    return client.post(DRAFT, {"digest": draft.digest, "base_version": draft.version, **fields}, follow=True)


def published():
    return {str(key): valence for key, valence in versions.state_of().items()}


def test_two_drafts_merge_and_each_version_says_who_and_why(editor, make_editor):
    other = make_editor("second")
    save(editor, "alpha leak", 1)
    save(other, "alpha leak", 2, coin="ETH", kind="news")
    save(other, "moon", 0)
    assert published() == {}
    on_draft(editor, action="publish", reason="Mine")
    on_draft(other, action="publish", reason="Theirs")
    assert published() == {"alpha leak": 1, "alpha leak (ETH, news)": 2, "moon": 0}
    made = LexiconVersion.objects.order_by("number").values_list("author", "reason")
    assert list(made)[1:] == [("first", "Mine"), ("second", "Theirs")]
    assert not DraftChange.objects.exists()


@pytest.mark.parametrize(("choice", "kept"), [("insist", 2), ("drop", 1)])
def test_a_clash_stops_publishing_until_it_is_settled(editor, make_editor, choice, kept):
    other = make_editor("second")
    save(other, "beta leak", 3)
    save(editor, "alpha leak", 1, "publish")
    save(other, "alpha leak", 2, base_version=1)  # From a form opened before the other edit.

    refused = on_draft(other, action="publish", reason="Typed with care")
    assert "Keep mine" in refused.text
    assert "Typed with care" in refused.text
    assert published() == {"alpha leak": 1}
    on_draft(other, **{choice: DraftChange.objects.get(term="alpha leak").pk})
    on_draft(other, action="publish")
    assert published() == {"alpha leak": kept, "beta leak": 3}


def test_publishing_from_a_stale_form_warns_once_and_keeps_the_input(editor):
    versions.publish_changes([Change("alpha leak", 1)], author="someone")
    form = save(editor, "alpha leak", -2, "publish", base_version=1).context["form"]
    assert "alpha leak +1" in form.non_field_errors()[0]
    assert published() == {"alpha leak": 1}
    editor.post(ADD, {name: form[name].value() or "" for name in form.fields} | {"action": "publish"})
    assert published() == {"alpha leak": -2}


def test_only_the_draft_that_was_shown_is_published_or_discarded(editor):
    save(editor, "alpha leak", 1)
    digest = editor.get(DRAFT).context["draft"].digest
    save(editor, "beta leak", 1)
    for action in ("publish", "discard"):
        assert "another window" in on_draft(editor, action=action, digest=digest).text
    assert (published(), DraftChange.objects.count()) == ({}, 2)
    save(editor, "alpha leak", 3, "publish")
    assert (published(), DraftChange.objects.get().term) == ({"alpha leak": 3}, "beta leak")
    on_draft(editor, action="discard")
    assert not DraftChange.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_editors_publishing_at_the_same_moment_lose_nothing(make_editor):
    def work(pk):
        try:
            for turn in range(3):
                drafts.stage(pk, [Change(f"term {pk} {turn}", 1)])
                drafts.publish(pk, digest=drafts.Draft(pk).digest, author=str(pk), reason="")
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [make_editor(f"editor{n}").user.pk for n in range(4)]))
    assert (len(published()), versions.current_number()) == (12, 13)


def test_removing_undoing_and_a_stale_rollback(editor):
    for term in ("alpha leak", "beta leak", "gamma leak"):
        save(editor, term, 1, "publish")
    assert "undo it too" in editor.post(f"{VERSIONS}1/rollback/", {"base_version": 3}, follow=True).text
    editor.post(f"{VERSIONS}2/")
    assert "Remove the override" in editor.get(ADD, {"term": "beta leak"}).text
    save(editor, "beta leak", "", "remove")
    on_draft(editor, action="publish")
    assert published() == {"gamma leak": 1}


@pytest.mark.parametrize(
    ("term", "valence", "field"),
    [("moon", "", "valence"), ("moon", "5", "valence"), ("!!", "1", "term"), ("", "1", "term")],
)
def test_the_form_names_what_is_wrong(editor, term, valence, field):
    assert list(save(editor, term, valence, "publish").context["form"].errors) == [field]
    assert published() == {}


def test_a_file_goes_into_the_draft(editor):
    def upload(content):
        return editor.post(f"{DRAFT}files/", {"file": SimpleUploadedFile("a.csv", content)}, follow=True).text

    assert "Name one column term" in upload(b"name,colour\nx,red\n")
    assert "--map" not in upload(b"term,valence,valence\nx,1,2\n")
    assert "1 added to your draft, 0 already so, 1 skipped" in upload(b"term,valence\nalpha leak,-1\nbeta leak,9\n")
    on_draft(editor, action="publish")
    expected = f"\ufeffterm,valence,coin,kind,origin,exported\r\nalpha leak,-1.0,,,override,{files.stamp(2)}\r\n"
    assert editor.get(f"{DRAFT}export/").text == expected


def test_ticked_suggestions_go_into_the_draft(editor):
    editor.post(SUGGESTIONS, {"chosen": ["zorped"], "valence:zorped": "-2", "valence:other": "1", "action": "draft"})
    assert drafts.Draft(editor.user.pk).wanted == {Key("zorped"): -2}
    assert "a valence" in editor.post(SUGGESTIONS, {"chosen": ["other"], "action": "draft"}, follow=True).text


def test_terms_texts_and_reasons_stay_text(editor):
    markup = "<img src=x onerror=alert(1)>"
    publish(record(f"Bitcoin {markup} walrus <3 {markup}"), source=markup)
    save(editor, "walrus <3", -3, "publish", reason=markup)
    save(editor, "walrus <3", 3, reason=markup)
    typed = {"term": "walrus <3", "valence": 2, "base_version": 2, "sentence": f"{markup} walrus <3"}
    pages = [editor.get(url) for url in (TERMS, DRAFT, VERSIONS, f"{VERSIONS}2/")]
    pages += [editor.get(TERMS, {"q": markup}), editor.get(ADD, {"term": markup, "coin": markup})]
    pages += [editor.post(f"{TERMS}{panel}/", typed) for panel in ("usage", "trial", "effect")]
    pages.append(editor.post(f"{DRAFT}effect/"))
    for page in pages:
        assert ("&lt;img" in page.text, "<img src=x" in page.text, "walrus <3" in page.text) == (True, False, False)


def test_the_effect_counts_one_document_in_the_singular(editor):
    publish(record("Bitcoin meets a walrus"), record("A walrus ate my Ethereum wallet"))
    for term, label in (("meets a walrus", "document holds the term"), ("walrus", "documents hold the term")):
        assert label in editor.post(f"{TERMS}effect/", {"term": term, "valence": 3, "base_version": 1}).text


def test_odd_addresses_give_no_server_error(editor):
    for url in (f"{VERSIONS}9/", f"{VERSIONS}9/rollback/", f"{VERSIONS}compare/?old=9", f"{DRAFT}export/?version=9"):
        assert editor.get(url).status_code == 404
    for url in (f"{TERMS}?page=x&origin=y", f"{TERMS}?q={'x' * 200}", f"{TERMS}?q=%01", f"{VERSIONS}?before=1"):
        assert editor.get(url, follow=True).status_code == 200
    assert "Unknown coin" in editor.post(f"{DRAFT}effect/", {"series_coin": "NOPE"}).text


def test_an_editor_can_reach_the_lexicon_and_nothing_else(editor):
    assert [app["app_label"] for app in editor.get("/admin/").context["app_list"]] == ["lexicon"]
    for model in admin.site._registry:
        url = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        status = editor.get(url, follow=True).status_code
        assert status == (200 if model._meta.app_label == "lexicon" else 403), url


def test_other_staff_are_kept_out_and_a_viewer_cannot_write(editor):
    save(editor, "alpha leak", 1, "publish")
    writes = [ADD, DRAFT, f"{DRAFT}files/", f"{VERSIONS}2/", f"{VERSIONS}1/rollback/", SUGGESTIONS]
    panels = [f"{TERMS}usage/", f"{TERMS}trial/", f"{VERSIONS}1/2/effect/", f"{SUGGESTIONS}found/"]
    editor.user.groups.clear()
    assert {editor.get(url).status_code for url in [TERMS, f"{DRAFT}export/", *writes, *panels]} == {403}
    editor.user.user_permissions.add(Permission.objects.get(codename="view_lexicon"))
    assert {editor.post(url).status_code for url in writes} == {403}
    assert {editor.post(url).status_code for url in panels} | {editor.get(TERMS).status_code} == {200}


def test_a_user_with_a_draft_can_be_deleted(editor, admin_client):
    save(editor, "alpha leak", 1)
    admin_client.post(f"/admin/auth/user/{editor.user.pk}/delete/", {"post": "yes"})
    assert not DraftChange.objects.exists()


@pytest.mark.parametrize("layout", ["csv", "vader"])
def test_an_old_export_does_not_revert_a_colleagues_change(editor, make_editor, layout):
    for term, valence in (("alpha leak", 1), ("beta leak", 2), ("gamma leak", 3)):
        save(editor, term, valence, "publish")
    exported = editor.get(f"{DRAFT}export/?format={layout}").content
    save(make_editor("second"), "alpha leak", -3, "publish")
    edited = SimpleUploadedFile("mine", exported.replace(b"2.0", b"-2.0"))
    assert "Someone set this to -3" in editor.post(f"{DRAFT}files/", {"file": edited}, follow=True).text
    on_draft(editor, action="publish")
    assert published() == {"alpha leak": -3, "beta leak": -2, "gamma leak": 3}


def test_saving_a_drafted_term_again_keeps_its_clash(editor, make_editor):
    save(editor, "alpha leak", 1)
    save(make_editor("second"), "alpha leak", -3, "publish")
    assert save(editor, "alpha leak", 2).context["clashes"] == 1
    assert "Choose one in your draft" in save(editor, "alpha leak", 2, "publish").text
    assert published() == {"alpha leak": -3}


@pytest.mark.parametrize("action", ["draft", "publish"])
def test_changing_an_overrides_coin_moves_it(editor, action):
    save(editor, "alpha leak", 1, "publish", coin="BTC")
    hidden = editor.get(ADD, {"term": "alpha leak", "coin": "BTC"}).context["form"].hidden_fields()
    save(editor, "alpha leak", 1, action, coin="ETH", **{field.name: field.value() or "" for field in hidden})
    on_draft(editor, action="publish")
    assert versions.state_of() == {Key("alpha leak", "ETH"): 1}
