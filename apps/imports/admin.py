from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path

from apps.core.admin_kit import ReadOnlyAdmin
from apps.core.errors import Refusal
from apps.documents.models import Document, Import, Source
from apps.imports import listing, undoing


class WithdrawalForm(forms.Form):
    source = forms.ModelChoiceField(Source.objects.filter(Exists(Document.objects.filter(source=OuterRef("pk")))))


@admin.register(Import)
class ImportAdmin(ReadOnlyAdmin):
    list_display = ["id", "file", "content", "status", "added", "known", "bad", "started_at"]
    list_display_links = ["id", "file"]
    list_filter = ["content"]
    change_list_template = "imports/list.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return listing.newest_first()

    def get_urls(self) -> list[URLPattern]:
        withdraw = path("withdraw/", self.admin_site.admin_view(self.withdraw_view), name="documents_import_withdraw")
        return [withdraw, *super().get_urls()]

    def file(self, run: Import) -> str:
        return listing.row(run)["file"] or "(not recorded)"

    def status(self, run: Import) -> str:
        return listing.row(run)["status"]

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        may_undo = request.user.has_perm("documents.delete_import")
        if not self.has_view_permission(request) or (request.method == "POST" and not may_undo):
            raise PermissionDenied
        if (run := self.get_object(request, object_id)) is None:
            raise Http404
        if "undo" in request.POST:
            try:
                undoing.undo(run.pk)
                self.log_change(request, run, "Undone.")
            except Refusal as error:
                self.message_user(request, str(error), "error")
            return redirect("admin:documents_import_change", run.pk)
        context = {"run": run, "row": listing.row(run), "options": listing.spelled(run.options), "may_undo": may_undo}
        return self._page(request, "import", f"Import {run.pk}", withdrawal=run.withdrawal_set.first(), **context)

    def withdraw_view(self, request: HttpRequest) -> HttpResponse:
        if not request.user.has_perm("documents.delete_import"):
            raise PermissionDenied
        form = WithdrawalForm(request.POST if request.method == "POST" else None)
        if form.is_valid():
            source = form.cleaned_data["source"]
            undoing.withdraw_source(source.name)
            self.log_change(request, source, "Withdrawn.")
            self.message_user(request, f"The documents of {source} are being taken back.")
            return redirect("admin:documents_import_changelist")
        return self._page(request, "withdraw", "Withdraw a source", form=form)

    def _page(self, request: HttpRequest, name: str, title: str, **context: Any) -> HttpResponse:
        context |= self.admin_site.each_context(request) | {"opts": self.opts, "title": title}
        return TemplateResponse(request, f"imports/{name}.html", context)
