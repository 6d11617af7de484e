from typing import Any, TypedDict

import strawberry
from strawberry.scalars import JSON

from apps.accounts.models import Scope
from apps.api.graphql import kit
from apps.api.graphql.kit import From, To
from apps.documents.deleting import delete_document
from apps.documents.posting import Receipt, post_documents
from apps.documents.sources import SourceRow, list_sources
from apps.sentiment.reading import listing


class DocumentPage(TypedDict):
    """Pass `cursor` back for the next page."""

    results: list[listing.DocumentRow]
    cursor: str | None


@strawberry.type
class Query:
    @kit.field(list[SourceRow])
    def sources(self) -> Any:
        """Sources and their health."""
        return list_sources()

    @kit.field(DocumentPage, size=lambda arguments: arguments["limit"])
    def documents(
        self,
        coins: list[str] | None = None,
        from_: From = None,
        to: To = None,
        q: str = "",
        kinds: list[str] | None = None,
        source: str | None = None,
        limit: int = listing.PAGE_SIZE,
        cursor: str | None = None,
    ) -> Any:
        """Documents with their scores, newest first."""
        start, end = kit.time(from_, "from"), kit.time(to, "to")
        page = listing.find_documents(
            coins=coins, start=start, end=end, q=q, kinds=kinds, source=source, limit=limit, cursor=cursor
        )
        return DocumentPage(results=page.rows, cursor=page.cursor)


@strawberry.type
class Mutation:
    @kit.field(Receipt, scope=Scope.WRITE)
    def post_documents(self, info: strawberry.Info, source: str, documents: list[JSON]) -> Any:
        """Store documents, each an object as `POST documents` takes it."""
        return post_documents(caller=info.context.caller, source=source, documents=documents)

    @kit.field(bool, scope=Scope.WRITE)
    def delete_document(self, info: strawberry.Info, id: int) -> Any:
        """Erase a document's text and author. Its scores still count."""
        delete_document(id, caller=info.context.caller)
        return True
