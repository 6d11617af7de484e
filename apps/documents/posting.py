"""Documents sent through the API."""

from collections.abc import Sequence
from typing import Any, TypedDict

from apps.accounts.keys import Caller
from apps.core.errors import Invalid
from apps.documents import intake, sources
from apps.documents.files.reading import record_from_json
from apps.documents.models import MAX_NAME_LENGTH
from apps.documents.records import KINDS, Record
from apps.tables.rows import RowError

MAX_DOCUMENTS = 10_000


class RowProblem(TypedDict):
    index: int
    field: str | None
    message: str


class Receipt(TypedDict):
    created: int
    duplicates: int
    errors: list[RowProblem]


def post_documents(*, caller: Caller, source: str, documents: Sequence[Any], kind: str = "") -> Receipt:
    """Store the good rows and report the rest by position. A known id only refreshes its engagement counts."""
    if len(documents) > MAX_DOCUMENTS:
        raise Invalid(f"Send at most {MAX_DOCUMENTS:,}.", field="documents")
    if not 0 < len(source := source.strip()) <= MAX_NAME_LENGTH:
        raise Invalid(f"A source's name has 1 to {MAX_NAME_LENGTH} characters.", field="source")
    if kind and kind not in KINDS:
        raise Invalid(f"Choose from: {', '.join(KINDS)}.", field="kind")
    checker = intake.Checker()
    records: list[Record] = []
    errors: list[RowProblem] = []
    for index, row in enumerate(documents):
        try:
            record = record_from_json(row)
            if problem := checker.problem(record):
                raise problem
            records.append(record._replace(kind=record.kind or kind))
        except (RowError, Invalid) as error:
            errors.append(RowProblem(index=index, field=error.field, message=getattr(error, "message", str(error))))
    created = 0
    if records:
        place = sources.source_for_key(source, caller)
        created = intake.store(place, records)
        if created < len(records):
            intake.update_engagement(place, records)
        sources.note_success(place)
    return Receipt(created=created, duplicates=len(records) - created, errors=errors)
