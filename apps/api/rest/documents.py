from datetime import datetime
from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.views import APIView

from apps.accounts.models import Scope
from apps.api import costs
from apps.api.rest.base import next_link, operation, results
from apps.api.rest.inputs import Input, ListField, RangeQuery, TableQuery
from apps.documents.deleting import delete_document
from apps.documents.models import MAX_NAME_LENGTH
from apps.documents.posting import MAX_DOCUMENTS, Receipt, post_documents
from apps.documents.records import COUNTS, KINDS
from apps.documents.sources import SourceRow, list_sources
from apps.sentiment.reading import listing


class Sources(APIView):
    @operation(query=TableQuery, reply=results(SourceRow))
    def get(self, request: Any) -> Any:
        """Sources and their health. `lag_seconds` is the time since the last success."""
        return {"results": list_sources()}


class DocumentQuery(RangeQuery):
    q = serializers.CharField(default="", allow_blank=True, help_text='Words that must all occur, or "a phrase".')
    kinds = ListField(help_text=f"Out of {', '.join(KINDS)}.")
    source = serializers.CharField(default=None, max_length=MAX_NAME_LENGTH)  # type: ignore[assignment]
    limit = serializers.IntegerField(default=listing.PAGE_SIZE, min_value=1, max_value=listing.MAX_PAGE_SIZE)
    cursor = serializers.CharField(default=None, help_text="Follow `next` rather than setting this.")


@extend_schema_field(
    {
        "type": "object",
        "properties": {
            **{
                name: {"type": "string"}
                for name in ("id", "published_at", "title", "text", "kind", "author", "url", "coin")
            },
            **{name: {"type": "integer"} for name in COUNTS},
            "upvote_ratio": {"type": "number"},
        },
    }
)
class PostedDocument(serializers.Field):
    """Checked later, row by row, so that a bad row does not cost the good ones."""

    def run_validation(self, data: Any = None) -> Any:
        return data


class DocumentBatch(Input):
    source = serializers.CharField(  # type: ignore[assignment]
        max_length=MAX_NAME_LENGTH, help_text="Made on first use; it then belongs to your key."
    )
    kind = serializers.ChoiceField(KINDS, required=False, help_text="For documents that state none.")
    documents = serializers.ListField(child=PostedDocument(), max_length=MAX_DOCUMENTS)


_EXAMPLE = {
    "source": "mine",
    "documents": [{"id": "1", "published_at": "2024-03-05T09:00:00Z", "title": "Bitcoin soars"}],
}


class Documents(APIView):
    @operation(query=DocumentQuery, reply=results(listing.DocumentRow, next=str | None))
    def get(self, request: Any, *, from_: datetime | None, to: datetime | None, **filters: Any) -> Any:
        """Documents with their scores, newest first."""
        page = listing.find_documents(start=from_, end=to, **filters)
        return {"results": page.rows, "next": page.cursor and next_link(request, cursor=page.cursor)}

    @operation(body=DocumentBatch, cost=costs.of_posting, reply=Receipt, scope=Scope.WRITE, example=_EXAMPLE)
    def post(self, request: Any, **body: Any) -> Any:
        """Store documents; they reach the series within seconds. Sending them again adds nothing."""
        return post_documents(caller=request.auth, **body)


class OneDocument(APIView):
    @operation(reply=None, scope=Scope.WRITE, status=204)
    def delete(self, request: Any, *, id: int) -> None:
        """Erase a document's text and author. Its scores still count, and it cannot be imported again."""
        delete_document(id, caller=request.auth)


urlpatterns = [
    path("sources", Sources.as_view()),
    path("documents", Documents.as_view()),
    path("documents/<int:id>", OneDocument.as_view()),
]
