"""Searching terms, editing one, and trying a sentence."""

from contextlib import suppress
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.core.errors import Conflict, Invalid
from apps.documents.records import KINDS
from apps.lexicon import terms, versions
from apps.lexicon.changes import Change, Key, clean_term
from apps.lexicon.models import Term
from apps.lexicon_editor import drafts
from apps.lexicon_editor.admin.effect import effect_panel
from apps.lexicon_editor.admin.forms import ChangeForm
from apps.lexicon_editor.admin.section import Section, editor_id, may_edit, page_of
from apps.lexicon_editor.occurrences import occurrences
from apps.lexicon_editor.trial import MAX_SENTENCE_LENGTH, try_sentence
from apps.markets.coins import coin_ids
from ml.text.lexicon import base_lexicon

PAGE_SIZE = 25
_CHECKED = 2_500
"""Documents read to count the phrases on one page."""
_PRESETS = {-3: "Very negative", -1.5: "Negative", 0: "Neutralise", 1.5: "Positive", 3: "Very positive"}


@admin.register(Term)
class TermSection(Section):
    pages = {"": "changelist", "add/": "add"}
    panels = {"usage/": "usage", "trial/": "trial", "effect/": "effect"}

    def changelist(self, request: HttpRequest) -> HttpResponse:
        draft, q = drafts.Draft(editor_id(request)), request.GET.get("q", "").strip()
        origin = request.GET.get("origin")
        page = page_of(request, terms.find_terms(draft.published, q=q, origin=origin), PAGE_SIZE)
        checked = _CHECKED // max(1, sum(" " in row["term"] for row in page))
        rows = [
            {
                **row,
                "usage": occurrences(row["term"], examples=1, checked=checked),
                "drafted": draft.changes.get(Key(row["term"], row["coin"], row["kind"])),
            }
            for row in page
        ]
        missing = None
        with suppress(Invalid):
            term = clean_term(q)
            if term not in base_lexicon() and Key(term) not in draft.published:
                missing = {"term": term, "usage": occurrences(term, examples=3, checked=_CHECKED)}
        context = {"q": q, "origin": origin, "page": page, "rows": rows, "missing": missing, "version": draft.version}
        return self.show(request, "terms", "Words and phrases", **context, longest=MAX_SENTENCE_LENGTH)

    def add(self, request: HttpRequest) -> HttpResponse:
        if not may_edit(request):
            raise PermissionDenied
        if request.method == "POST":
            form = ChangeForm(request.POST.copy())
            if form.is_valid() and (response := self._save(request, form)):
                return response
            overridden = hasattr(form, "change") and form.change.key in versions.state_of()
        else:
            draft = drafts.Draft(editor_id(request))
            key = Key(request.GET.get("term", ""), request.GET.get("coin") or None, request.GET.get("kind") or None)
            valence = draft.wanted.get(key, base_lexicon().get(key.term))
            was = {f"was_{name}": value for name, value in key._asdict().items()} if key in draft.wanted else {}
            form = ChangeForm(initial={**key._asdict(), **was, "valence": valence, "base_version": draft.version})
            overridden = key in draft.published
        title = "Change a word or phrase" if form.initial.get("valence") is not None else "Add a word or phrase"
        context = {"form": form, "overridden": overridden, "presets": _PRESETS, "longest": MAX_SENTENCE_LENGTH}
        return self.show(request, "term", title, **context)

    def _save(self, request: HttpRequest, form: Any) -> HttpResponse | None:
        editor, base_version = editor_id(request), form.cleaned_data["base_version"]
        try:
            if request.POST.get("action") == "publish":
                author, reason = request.user.get_username(), form.cleaned_data["reason"]
                made = drafts.publish_now(editor, form.changes, base_version=base_version, author=author, reason=reason)
                return self.published(request, made)
            staged = drafts.stage(editor, form.changes, base_version=base_version)
        except Conflict as error:
            form.add_error(None, f"{error} Publish again to replace it.")
            form.data["base_version"] = versions.current_number()
            return None
        except Invalid as error:
            form.add_error(None, str(error))
            return None
        if staged:
            self.message_user(request, f"“{form.change.key}” is in your draft. Nothing changes until you publish it.")
        else:
            self.message_user(request, "The lexicon already says that, so it is not in your draft.", "warning")
        if reason := form.cleaned_data["reason"]:
            request.session["lexicon_reason"] = reason
        return redirect("admin:lexicon_draftchange_changelist")

    def usage(self, request: HttpRequest) -> HttpResponse:
        if not (text := request.POST.get("term", "").strip()):
            raise Invalid("Type a word or phrase to see where it occurs.")
        term = clean_term(text)
        context = {
            "term": term,
            "usage": occurrences(term, examples=3, checked=_CHECKED),
            "entries": [row for row in terms.find_terms(versions.state_of(), q=term) if row["term"] == term],
        }
        return render(request, "lexicon/panels/usage.html", context)

    def trial(self, request: HttpRequest) -> HttpResponse:
        draft, typed = drafts.Draft(editor_id(request)), _typed_changes(request)
        sentence = request.POST.get("sentence", "").replace("\r\n", "\n")
        if not sentence.strip():
            raise Invalid("Its score and the words that drive it appear as you type.")
        # On a term's page the sentence is read where the change applies.
        coin, kind = request.POST.get("coin"), request.POST.get("kind")
        coin, kind = coin if coin in coin_ids() else None, kind if kind in KINDS else None
        states = {"Published": draft.published}
        if draft.entries or typed:
            name = " and ".join(["your draft"] * bool(draft.entries) + ["this change"] * bool(typed))
            states[f"With {name}"] = versions.applied(draft.wanted, typed)
        trials = {name: try_sentence(sentence, state, coin=coin, kind=kind) for name, state in states.items()}
        return render(request, "lexicon/panels/trial.html", {"trials": trials})

    def effect(self, request: HttpRequest) -> HttpResponse:
        if not (typed := _typed_changes(request)):
            raise Invalid("Give a word or phrase and a valence to see what publishing it would do.")
        current = versions.state_of()
        return effect_panel(request, current, versions.applied(current, typed))


def _typed_changes(request: HttpRequest) -> list[Change]:
    form = ChangeForm(request.POST)
    return form.changes if form.is_valid() else []
