"""What the workbench's admin pages share: permissions, addresses and the frame around each page."""

from collections.abc import Callable
from typing import Any, ClassVar

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.core.paginator import Page, Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path

from apps.core.errors import NotFound, Refusal
from apps.documents.records import KINDS
from apps.lexicon.models import LexiconVersion
from apps.lexicon_editor import drafts
from apps.markets.coins import coin_ids
from apps.sentiment import editions


def may_edit(request: HttpRequest) -> bool:
    return request.user.has_perm("lexicon.edit_lexicon")


def may_view(request: HttpRequest) -> bool:
    return may_edit(request) or request.user.has_perm("lexicon.view_lexicon")


def editor_id(request: HttpRequest) -> int:
    return request.user.pk or 0


def page_of(request: HttpRequest, rows: list[Any], size: int) -> Page:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def number(text: str | None) -> int | None:
    return int(text) if text and text.isdecimal() and len(text) < 10 else None


class Section(admin.ModelAdmin):
    """An entry on the admin index that leads to pages of its own, in place of a model's list and form.

    `pages` and `panels` map addresses to methods. Viewers may load both; only editors may post to a page.
    A panel is a part of a page that the script fetches, by POST but changing nothing, as a form is filled in.
    """

    pages: ClassVar[dict[str, str]] = {}
    panels: ClassVar[dict[str, str]] = {}

    def get_urls(self) -> list[URLPattern]:
        return [
            path(route, self._guarded(getattr(self, name), is_panel), name=f"lexicon_{self.opts.model_name}_{name}")
            for routes, is_panel in ((self.pages, False), (self.panels, True))
            for route, name in routes.items()
        ]

    def _guarded(self, view: Callable[..., HttpResponse], is_panel: bool) -> Callable[..., HttpResponse]:
        def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
            if not (may_edit if request.method == "POST" and not is_panel else may_view)(request):
                raise PermissionDenied
            try:
                return view(request, **arguments)
            except Refusal as error:
                if is_panel:
                    return render(request, "lexicon/panels/note.html", {"note": error})
                if isinstance(error, NotFound):
                    raise Http404(str(error)) from None
                self.message_user(request, str(error), "error")
                return redirect(request.path)

        return self.admin_site.admin_view(guarded)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return may_view(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may_view(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return "add" in self.pages.values() and may_edit(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may_edit(request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # Django asks this before it deletes a user, whose draft goes with them.
        return request.user.has_perm("auth.delete_user")

    def show(self, request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
        frame = {
            "title": title,
            "tab": self.opts.model_name,
            "may_edit": may_edit(request),
            "draft_size": drafts.size(editor_id(request)),
            "scorer": editions.default_scorer(),
            "coins": sorted(coin_ids()),
            "kinds": KINDS,
        }
        return render(request, f"lexicon/{template}.html", self.admin_site.each_context(request) | frame | context)

    def published(self, request: HttpRequest, made: LexiconVersion | None) -> HttpResponse:
        if made is None:
            self.message_user(request, "The lexicon already says that, so no version was made.", "warning")
            return redirect("admin:lexicon_lexiconversion_changelist")
        self.message_user(request, f"Published version {made.number}: {made.summary}.")
        return redirect("admin:lexicon_lexiconversion_one", made.number)
