"""An editor's draft: reviewing it, filling it from a file, and publishing it."""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from apps.core.errors import Invalid
from apps.lexicon import files, terms, versions
from apps.lexicon.models import DraftChange
from apps.lexicon_editor import drafts
from apps.lexicon_editor.admin.effect import effect_panel
from apps.lexicon_editor.admin.section import Section, editor_id, number, page_of
from apps.lexicon_editor.trial import MAX_SENTENCE_LENGTH
from apps.tables.rows import FileError
from ml.text.lexicon import base_lexicon

PAGE_SIZE = 50
_BAD_ROWS_SHOWN = 300
_COMMAND_ADVICE = re.compile(r"Choose [^.]*--map .*")


@admin.register(DraftChange)
class DraftSection(Section):
    pages = {"": "changelist", "files/": "files", "export/": "export"}
    panels = {"effect/": "effect"}

    def changelist(self, request: HttpRequest) -> HttpResponse:
        if request.method == "POST":
            return self._act(request)
        draft = drafts.Draft(editor_id(request))
        page = page_of(request, sorted(draft.entries, key=lambda entry: not entry.clashes), PAGE_SIZE)
        context = {
            "draft": draft,
            "page": page,
            "rows": [(entry, base_lexicon().get(entry.change.term)) for entry in page],
            "clashes": sum(entry.clashes for entry in draft.entries),
            "reason": request.session.get("lexicon_reason", ""),
        }
        return self.show(request, "draft", "Your draft", **context, longest=MAX_SENTENCE_LENGTH)

    def _act(self, request: HttpRequest) -> HttpResponse:
        editor, sent = editor_id(request), request.POST
        digest, reason = sent.get("digest", ""), sent.get("reason", "")
        # Kept, so that a refusal or a dropped row does not cost what was typed.
        request.session["lexicon_reason"] = reason[:1000]
        if entry := number(sent.get("drop")):
            drafts.drop(editor, entry)
        elif entry := number(sent.get("insist")):
            drafts.insist(editor, entry, base_version=number(sent.get("base_version")) or 1)
        elif sent.get("action") == "discard":
            drafts.discard(editor, digest=digest)
            del request.session["lexicon_reason"]
            self.message_user(request, "Discarded your draft.")
        elif sent.get("action") == "publish":
            made = drafts.publish(editor, digest=digest, author=request.user.get_username(), reason=reason)
            del request.session["lexicon_reason"]
            return self.published(request, made)
        return redirect(request.get_full_path())

    def effect(self, request: HttpRequest) -> HttpResponse:
        draft = drafts.Draft(editor_id(request))
        return effect_panel(request, draft.published, draft.wanted)

    def files(self, request: HttpRequest) -> HttpResponse:
        bad: list[Any] = []
        if request.method == "POST":
            version = versions.current_number()
            changes, unchanged, bad = _read_upload(request.FILES.get("file"), versions.state_of(version))
            staged = drafts.stage(editor_id(request), changes, base_version=version)
            report = f"{staged:,} added to your draft, {unchanged:,} already so, {len(bad):,} skipped."
            self.message_user(request, report, "warning" if bad else "info")
            if staged and not bad:
                return redirect("admin:lexicon_draftchange_changelist")
        context = {"tab": "files", "bad": bad[:_BAD_ROWS_SHOWN], "more_bad": len(bad[_BAD_ROWS_SHOWN:])}
        return self.show(request, "files", "Import and export", **context)

    def export(self, request: HttpRequest) -> HttpResponse:
        version = number(request.GET.get("version")) or versions.current_number()
        whole, as_vader = request.GET.get("terms") == "all", request.GET.get("format") == "vader"
        rows = terms.find_terms(versions.state_of(version), origin=None if whole else "override")
        name = f"{'lexicon' if whole else 'overrides'}-v{version}.{'txt' if as_vader else 'csv'}"
        response: Any = HttpResponse(
            content_type=f"text/{'plain' if as_vader else 'csv'}; charset=utf-8",
            headers={"Content-Disposition": f'attachment; filename="{name}"'},
        )
        (files.export_vader if as_vader else files.export_csv)(response, rows, files.stamp(version))
        return response


def _read_upload(upload: Any, state: versions.State) -> files.Contents:
    if upload is None:
        raise Invalid("Choose a file.")
    with TemporaryDirectory() as folder:
        path = Path(folder) / "upload"
        with path.open("wb") as copy:
            shutil.copyfileobj(upload, copy)
        try:
            return files.read_file(path, state)
        except FileError as error:
            raise Invalid(_COMMAND_ADVICE.sub("Name one column term and one valence.", str(error))) from None
