"""Documents in admin. It lives here because it shows their scores."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.text import Truncator

from apps.core.admin_kit import MAX_COUNTED, ReadOnlyAdmin
from apps.core.errors import Invalid
from apps.documents import erasure
from apps.documents.models import Document, Source
from apps.documents.reading import is_shown
from apps.documents.records import METRICS, full_text
from apps.sentiment.reading import listing


class ScoredList(ChangeList):
    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        rows = {row["id"]: row for row in listing.document_rows([document.pk for document in self.result_list])}
        for document in self.result_list:
            document.row = rows.get(document.pk)


class SourceFilter(admin.RelatedFieldListFilter):
    def field_choices(self, field: Any, request: HttpRequest, model_admin: admin.ModelAdmin) -> Any:
        with_documents = Source.objects.filter(Exists(Document.objects.filter(source=OuterRef("pk"))))
        return list(with_documents.values_list("pk", "name"))

    def has_output(self) -> bool:
        """Django ignores a filter that it does not show."""
        return True


@admin.register(Document)
class DocumentAdmin(ReadOnlyAdmin):
    list_display = ["excerpt", "published_at", "source", "sentiment"]
    list_filter = [("source", SourceFilter)]
    list_per_page = 50
    sortable_by = ()
    search_fields = ["text"]
    search_help_text = (
        f'Words or "a phrase". Lists the newest {listing.MAX_PAGE_SIZE} matches, or {MAX_COUNTED:,} documents.'
    )
    fields = ["content", "sentiment", "source", "kind", "published_at", "ingested_at", "external_id", "url"]
    fields += [*METRICS, "erased_at"]
    actions = ["erase"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).select_related("source")

    def get_ordering(self, request: HttpRequest) -> list[Any]:
        """Whichever order an index gives: by time within a source, otherwise by arrival."""
        return ["-published_at"] if request.GET.keys() & {"source__id__exact", "q"} else ["-id"]

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return ScoredList

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> tuple[QuerySet, bool]:
        if not search_term.strip():
            return queryset, False
        try:
            rows = listing.find_documents(q=search_term, limit=listing.MAX_PAGE_SIZE).rows
        except Invalid as error:
            self.message_user(request, str(error), "error")
            rows = []
        return queryset.filter(pk__in=[row["id"] for row in rows]), False

    def content(self, document: Document) -> str:
        if document.erased_at:
            return "(erased)"
        return full_text(document.title, document.text) if is_shown(document) else "(text withheld)"

    def excerpt(self, document: Document) -> str:
        return Truncator(self.content(document)[:200]).chars(110)

    def sentiment(self, document: Any) -> str:
        row = document.row if hasattr(document, "row") else next(iter(listing.document_rows([document.pk])), None)
        if row is None:
            return "not scored"
        parts = [f"{row['score']:+.2f}", *(f"{coin['symbol']}\xa0{coin['score']:+.2f}" for coin in row["coins"])]
        return " · ".join(parts + ["spam"] * row["spam"] + ["copy"] * row["copy"])

    def has_erase_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("documents.delete_document")

    @admin.action(description="Erase text and author", permissions=["erase"])
    def erase(self, request: HttpRequest, queryset: QuerySet) -> HttpResponse | None:
        if "confirmed" in request.POST:
            self.message_user(request, f"Erased {erasure.erase(queryset):,}.")
            return None
        # The list stops counting early, so "select all" may hold far more than it said.
        context = {"title": "Erase these documents?", "count": queryset.count(), "sent": request.POST.lists()}
        return TemplateResponse(request, "sentiment/erase.html", self.admin_site.each_context(request) | context)
