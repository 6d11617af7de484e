from typing import Any, TypedDict

import strawberry
from strawberry.scalars import JSON

from apps.accounts.models import Scope
from apps.api import costs
from apps.api.graphql import kit
from apps.api.rest.documents import DocumentQuery
from apps.documents.deleting import delete_document
from apps.documents.posting import Receipt, post_documents
from apps.documents.sources import SourceRow, list_sources
from apps.stories import documents


class DocumentPage(TypedDict):
    """Pass `cursor` back for the next page."""

    results: list[documents.DocumentRow]
    cursor: str | None


@strawberry.type
class Query:
    @kit.field(list[SourceRow])
    def sources(self) -> Any:
        """Sources and their health."""
        return list_sources()

    @kit.field(DocumentPage, query=DocumentQuery, size=kit.limit, cost=costs.of_listing)
    def documents(self, **query: Any) -> Any:
        """Documents with their scores, newest first."""
        rows, cursor = documents.find_documents(**query)
        return DocumentPage(results=rows, cursor=cursor)


@strawberry.type
class Mutation:
    @kit.field(Receipt, scope=Scope.WRITE, cost=costs.of_posting)
    def post_documents(self, info: strawberry.Info, source: str, documents: list[JSON], kind: str = "") -> Any:
        """Store documents, each an object as `POST documents` takes it. `kind` is for those that state none."""
        return post_documents(caller=info.context.caller, source=source, documents=documents, kind=kind)

    @kit.field(bool, scope=Scope.WRITE)
    def delete_document(self, info: strawberry.Info, id: int) -> Any:
        """Erase a document's text and author. Its scores still count."""
        delete_document(id, caller=info.context.caller)
        return True
