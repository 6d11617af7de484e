import io
from datetime import datetime
from typing import Any

from django.http import HttpResponse
from django.urls import path
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.views import APIView

from apps.accounts.models import Scope
from apps.api import costs, exporting
from apps.api.rest.base import next_link, operation, results
from apps.api.rest.inputs import Input, ListField, TableQuery, TimeField
from apps.core import clock
from apps.documents.deleting import delete_document
from apps.documents.models import MAX_NAME_LENGTH
from apps.documents.posting import MAX_DOCUMENTS, Receipt, post_documents
from apps.documents.records import COUNTS, KINDS
from apps.documents.sources import SourceRow, list_sources
from apps.sentiment.reading import listing
from apps.sentiment.reading.texts import LABELS
from apps.stories import documents
from ml.text.scorers import EVENTS


class Sources(APIView):
    @operation(query=TableQuery, reply=results(SourceRow))
    def get(self, request: Any) -> Any:
        """Sources and their health. `lag_seconds` is the time since the last success."""
        return {"results": list_sources()}


class DocumentFilters(Input):
    coins = ListField(help_text="Symbols, such as `BTC,ETH`. Labels and scores are then filtered by those coins' own.")
    from_ = TimeField(help_text="Inclusive: ISO 8601, a date, or relative such as `-30d`.")
    to = TimeField(help_text="Exclusive.")
    q = serializers.CharField(default="", allow_blank=True, help_text='Words, `"a phrase"`, `OR` and `-word`.')
    kinds = ListField(help_text=f"Out of {', '.join(KINDS)}.")
    source = serializers.CharField(default=None, max_length=MAX_NAME_LENGTH)  # type: ignore[assignment]
    label = serializers.ChoiceField(list(LABELS.values()), default=None)  # type: ignore[assignment]
    min_score = serializers.FloatField(default=None, min_value=-1, max_value=1)
    max_score = serializers.FloatField(default=None, min_value=-1, max_value=1)
    events = ListField(help_text=f"Out of {', '.join(EVENTS)}.")
    languages = ListField(help_text="Two-letter codes, such as `en,zh`.")
    story = serializers.IntegerField(default=None, min_value=1, max_value=2**62)
    spam = serializers.BooleanField(default=None, allow_null=True)
    copy = serializers.BooleanField(default=None, allow_null=True)
    as_of = TimeField(help_text="The documents and scores of that time. Erasures and engagement counts are today's.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return {"start": attrs.pop("from_"), "end": attrs.pop("to"), **attrs}


class DocumentQuery(DocumentFilters, TableQuery):
    limit = serializers.IntegerField(default=listing.PAGE_SIZE, min_value=1, max_value=listing.MAX_PAGE_SIZE)
    cursor = serializers.CharField(default=None, help_text="Follow `next` rather than setting this.")


class ExportQuery(DocumentFilters):
    limit = serializers.IntegerField(default=exporting.PAGE_SIZE, min_value=1, max_value=exporting.PAGE_SIZE)
    cursor = serializers.CharField(default=None, help_text="Follow the `Link` header rather than setting this.")


@extend_schema_field(
    {
        "type": "object",
        "properties": {
            **{
                name: {"type": "string"}
                for name in ("id", "published_at", "title", "text", "kind", "author", "url", "publisher", "coin")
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
    @operation(query=DocumentQuery, reply=results(documents.DocumentRow, next=str | None), cost=costs.of_listing)
    def get(self, request: Any, **query: Any) -> Any:
        """Documents with their scores, newest first."""
        rows, cursor = documents.find_documents(**query)
        return {"results": rows, "next": cursor and next_link(request, cursor=cursor)}

    @operation(body=DocumentBatch, cost=costs.of_posting, reply=Receipt, scope=Scope.WRITE, example=_EXAMPLE)
    def post(self, request: Any, **body: Any) -> Any:
        """Store documents; they reach the series within seconds. Sending them again adds nothing."""
        return post_documents(caller=request.auth, **body)


class Export(APIView):
    @operation(query=ExportQuery, reply=exporting.PARQUET, cost=costs.of_exporting)
    def get(self, request: Any, *, as_of: datetime | None, limit: int, cursor: str | None, **filters: Any) -> Any:
        """The same documents as a Parquet file. If there are more, the `Link` header leads to them."""
        # Later pages are of the same moment, though scores change meanwhile.
        as_of = as_of or clock.now()
        response = HttpResponse(content_type=exporting.PARQUET, headers={"Cache-Control": "no-store"})
        pages = exporting.Pages(filters | {"as_of": as_of}, cursor, limit)
        exporting.write_parquet(pages, file := io.BytesIO())
        response.content = file.getvalue()
        if pages.cursor:
            fixed = {"as_of": as_of, "from": filters["start"], "to": filters["end"]}
            times = {name: time.isoformat().replace("+00:00", "Z") for name, time in fixed.items() if time}
            response["Link"] = f'<{next_link(request, cursor=pages.cursor, **times)}>; rel="next"'
        return response


class OneDocument(APIView):
    @operation(reply=None, scope=Scope.WRITE, status=204)
    def delete(self, request: Any, *, id: int) -> None:
        """Erase a document's text and author. Its scores still count, and it cannot be imported again."""
        delete_document(id, caller=request.auth)


urlpatterns = [
    path("sources", Sources.as_view()),
    path("documents", Documents.as_view()),
    path("documents/export", Export.as_view()),
    path("documents/<int:id>", OneDocument.as_view()),
]
