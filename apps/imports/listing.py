"""The record of imports."""

from datetime import datetime
from typing import Any, Literal, TypedDict

from django.db.models import Exists, OuterRef, QuerySet

from apps.documents.models import Import, Withdrawal

PAGE_SIZE, MAX_PAGE_SIZE = 100, 1_000
Status = Literal["running", "done", "undoing", "undone"]


class ImportRow(TypedDict):
    """`file` is null for an import made by release 0.1.0, and joins the names of several files with commas."""

    id: int
    content: str
    file: str | None
    options: dict[str, Any]
    status: Status
    added: int
    corrected: int
    known: int
    bad: int
    started_at: datetime
    finished_at: datetime | None
    undone_at: datetime | None


def newest_first() -> QuerySet[Import]:
    return Import.objects.annotate(asked_back=Exists(Withdrawal.objects.filter(undone=OuterRef("pk")))).order_by("-pk")


def list_imports(*, before: int | None = None, limit: int = PAGE_SIZE) -> list[ImportRow]:
    runs = newest_first() if before is None else newest_first().filter(pk__lt=before)
    return [row(run) for run in runs[:limit]]


def row(run: Any) -> ImportRow:
    """`run` comes from `newest_first`."""
    return ImportRow(
        id=run.pk,
        content=run.content,
        file=", ".join(run.files) or None,
        options=run.options,
        status="undone" if run.undone_at else "undoing" if run.asked_back else "done" if run.finished_at else "running",
        added=run.added,
        corrected=run.corrected,
        known=run.known,
        bad=run.bad,
        started_at=run.started_at,
        finished_at=run.finished_at,
        undone_at=run.undone_at,
    )


def spelled(options: dict[str, Any]) -> str:
    """Options as they are typed."""
    parts = []
    for name, value in sorted(options.items()):
        flag = f"--{name.removesuffix('_hours').replace('_', '-')}"
        values = [f"{field}={column}" for field, column in value.items()] if isinstance(value, dict) else [value]
        parts += [flag if one is True else f"{flag} {one}" for one in values]
    return " ".join(parts)
