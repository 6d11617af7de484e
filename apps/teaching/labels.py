"""Storing admins' labels."""

from apps.core.errors import Invalid, NotFound
from apps.core.hashing import keyed_number
from apps.documents.models import Document
from apps.documents.reading import may_be_shown
from apps.documents.records import full_text
from apps.teaching.models import LONGEST_PHRASE, Label
from ml.text.tokens import words


def key_of(text: str) -> int:
    """The same for texts that differ only in case, punctuation, links and handles."""
    found = words(text)
    if not found:
        raise Invalid("There are no words here to label.", field="phrase")
    return keyed_number("label " + " ".join(found))


def text_of(document_id: int) -> str:
    shown = Document.objects.filter(may_be_shown(), pk=document_id)
    if found := shown.values_list("title", "text").first():
        return full_text(*found)
    raise NotFound("That document has been erased, or its text may not be shown.")


def label_document(*, document_id: int, start: int, end: int, level: int | None, author: str) -> Label:
    """Label characters [start, end) of a document, replacing any label for the same words. None skips them."""
    text = text_of(document_id)
    if not 0 <= start < end <= min(len(text), start + LONGEST_PHRASE):
        raise Invalid(f"Choose from 1 to {LONGEST_PHRASE} characters of the document.")
    fields = {"phrase": "", "document_id": document_id, "start": start, "end": end, "level": level, "author": author}
    return Label.objects.update_or_create(key=key_of(text[start:end]), defaults=fields)[0]


def drop_erased() -> None:
    Label.objects.filter(document__erased_at__isnull=False).delete()
