"""The history of versions: progress, comparing, rolling back and undoing."""

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.core.models import JobState
from apps.lexicon import versions
from apps.lexicon.changes import Change
from apps.lexicon.models import LexiconVersion
from apps.lexicon_editor import drafts, history
from apps.lexicon_editor.admin.effect import effect_panel
from apps.lexicon_editor.admin.section import Section, editor_id, number, page_of

PAGE_SIZE = 50


@admin.register(LexiconVersion)
class VersionSection(Section):
    pages = {"": "changelist", "compare/": "compare", "<int:version>/": "one", "<int:version>/rollback/": "rollback"}
    panels = {"<int:version>/progress/": "progress", "<int:old>/<int:new>/effect/": "effect"}

    def changelist(self, request: HttpRequest) -> HttpResponse:
        rows = history.list_versions(before=number(request.GET.get("before")))
        return self.show(request, "versions", "Versions", rows=rows, newest=versions.current_number())

    def one(self, request: HttpRequest, version: int) -> HttpResponse:
        row, previous = history.get_version(version), max(version - 1, 1)
        if request.method == "POST":
            before, after = versions.state_of(previous), versions.state_of(version)
            undoing = [
                Change(key.term, before.get(key), key.coin, key.kind) for key in versions.differing(before, after)
            ]
            # Staged against this version, so that a term edited again since shows as a clash.
            staged = drafts.stage(editor_id(request), undoing, base_version=version)
            self.message_user(request, f"{staged:,} added to your draft, to undo version {version}.")
            return redirect("admin:lexicon_draftchange_changelist")
        return self._differences(request, "version", f"Version {version}", previous, version, row=row)

    def compare(self, request: HttpRequest) -> HttpResponse:
        new = number(request.GET.get("new")) or versions.current_number()
        old = number(request.GET.get("old")) or max(new - 1, 1)
        return self._differences(request, "compare", f"From version {old} to version {new}", old, new)

    def rollback(self, request: HttpRequest, version: int) -> HttpResponse:
        if request.method == "POST":
            author, reason = request.user.get_username(), request.POST.get("reason", "")
            seen = number(request.POST.get("base_version")) or 0
            return self.published(request, versions.roll_back(version, author=author, reason=reason, base_version=seen))
        title = f"Roll back to version {version}"
        return self._differences(request, "rollback", title, versions.current_number(), version)

    def _differences(
        self, request: HttpRequest, template: str, title: str, old: int, new: int, **more: object
    ) -> HttpResponse:
        page = page_of(request, versions.compare(new, since=old), PAGE_SIZE)
        newest = versions.current_number()
        return self.show(request, template, title, page=page, old=old, new=new, newest=newest, **more)

    def progress(self, request: HttpRequest, version: int) -> HttpResponse:
        failure = JobState.objects.filter(name="publish").exclude(error="").exists()
        context = {"row": history.get_version(version), "failure": failure}
        return render(request, "lexicon/panels/progress.html", context)

    def effect(self, request: HttpRequest, old: int, new: int) -> HttpResponse:
        return effect_panel(request, versions.state_of(old), versions.state_of(new))
