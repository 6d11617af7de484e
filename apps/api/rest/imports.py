from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.views import APIView

from apps.accounts.models import Scope
from apps.api.rest.base import next_link, operation, results
from apps.api.rest.inputs import Input
from apps.imports import listing, undoing


class ImportQuery(Input):
    limit = serializers.IntegerField(default=listing.PAGE_SIZE, min_value=1, max_value=listing.MAX_PAGE_SIZE)
    before = serializers.IntegerField(default=None, min_value=1, max_value=2**31 - 1, help_text="Only lower ids.")


class Imports(APIView):
    @operation(query=ImportQuery, reply=results(listing.ImportRow, next=str | None), scope=Scope.ADMIN)
    def get(self, request: Any, *, before: int | None, limit: int) -> Any:
        """File imports of documents, prices and indicators, newest first."""
        rows = listing.list_imports(before=before, limit=limit + 1)
        more = next_link(request, before=rows[limit - 1]["id"]) if len(rows) > limit else None
        return {"results": rows[:limit], "next": more}


class OneImport(APIView):
    @operation(reply=None, scope=Scope.ADMIN, status=204)
    def delete(self, request: Any, *, id: int) -> None:
        """Undo an import. A large one is `undoing` for a while; the series follow within seconds of `undone`."""
        undoing.undo(id)


urlpatterns = [path("imports", Imports.as_view()), path("imports/<int:id>", OneImport.as_view())]
