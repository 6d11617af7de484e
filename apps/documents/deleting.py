from apps.accounts.keys import Caller
from apps.accounts.models import Scope
from apps.core.errors import Forbidden, NotFound
from apps.documents import erasure, sources
from apps.documents.models import Document


def delete_document(document_id: int, *, caller: Caller) -> None:
    documents = Document.objects.filter(pk=document_id)
    if (document := documents.select_related("source").first()) is None:
        raise NotFound("There is no such document.", field="id")
    sources.require_owner(document.source, caller)
    if document.brought_by_id and not caller.has(Scope.ADMIN):
        raise Forbidden("This document came from a file.", field="id")
    erasure.erase(documents)
