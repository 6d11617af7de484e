"""Suggested terms, to take into the draft or turn down."""

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.core.errors import Invalid
from apps.documents.records import KINDS
from apps.lexicon.changes import Change, clean_all
from apps.lexicon.models import Dismissal
from apps.lexicon_editor import drafts, suggestions
from apps.lexicon_editor.admin.section import Section, editor_id, number
from apps.tables.rows import shown


@admin.register(Dismissal)
class SuggestionSection(Section):
    pages = {"": "changelist"}
    panels = {"found/": "found"}

    def changelist(self, request: HttpRequest) -> HttpResponse:
        if request.method != "POST":
            return self.show(request, "suggestions", "Suggestions", dismissed=Dismissal.objects.count())
        action, chosen = request.POST.get("action"), request.POST.getlist("chosen")[: suggestions.SHOWN]
        if action == "restore":
            Dismissal.objects.all().delete()
        elif not chosen:
            raise Invalid("Tick some terms first.")
        elif action == "dismiss":
            for term in chosen:
                suggestions.dismiss(term)
        else:
            changes = clean_all([Change(term, _valence(request, term)) for term in chosen])
            staged = drafts.stage(editor_id(request), changes, base_version=number(request.POST.get("base_version")))
            self.message_user(request, f"{staged:,} added to your draft.")
            return redirect("admin:lexicon_draftchange_changelist")
        return redirect(request.path)

    def found(self, request: HttpRequest) -> HttpResponse:
        draft, kind = drafts.Draft(editor_id(request)), request.POST.get("kind")
        found, read = suggestions.suggest(draft.wanted, kind=kind if kind in KINDS else None)
        context = {"found": found, "read": read, "version": draft.version}
        return render(request, "lexicon/panels/suggestions.html", context)


def _valence(request: HttpRequest, term: str) -> float:
    try:
        return float(request.POST.get(f"valence:{term}", ""))
    except ValueError:
        raise Invalid(f"Give {shown(term)} a valence.") from None
