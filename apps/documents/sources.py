"""Sources as the API shows them, and who may write to which."""

from datetime import datetime
from typing import TypedDict

from django.db.models import OuterRef, Q, Subquery

from apps.accounts.keys import Caller
from apps.accounts.models import Scope
from apps.core import clock
from apps.core.errors import Forbidden, Invalid
from apps.documents.models import MAX_NAME_LENGTH, Document, Import, Source

MAX_SOURCES_PER_KEY = 100
NOT_IMPORTED = Q(brought_by=None) | Q(brought_by=0)
"""Release 0.1.0 let an import store documents in a key's source. Its 0 marks one that was taken over from an import."""


class SourceRow(TypedDict):
    name: str
    kind: str
    context: str
    collector: str | None
    enabled: bool
    coin: str | None
    credit: str | None
    last_success_at: datetime | None
    last_error: str | None
    last_error_at: datetime | None
    latest_published_at: datetime | None
    lag_seconds: int | None


def list_sources() -> list[SourceRow]:
    latest = Document.objects.filter(source=OuterRef("pk")).order_by("-published_at").values("published_at")[:1]
    now = clock.now()
    # A file's source is empty if its import was undone, or if others had brought all of its rows.
    of_files = {pk for ids in Import.objects.values_list("sources", flat=True).distinct() for pk in ids}
    return [
        SourceRow(
            name=source.name,
            kind=source.kind,
            context=source.context,
            collector=source.collector or None,
            enabled=source.enabled,
            coin=source.coin.symbol if source.coin else None,
            credit=source.credit or None,
            last_success_at=source.last_success_at,
            last_error=source.last_error or None,
            last_error_at=source.last_error_at,
            latest_published_at=source.latest,
            lag_seconds=int((now - source.last_success_at).total_seconds()) if source.last_success_at else None,
        )
        for source in Source.objects.select_related("coin").defer("config", "cursor").annotate(latest=Subquery(latest))
        if source.latest or source.pk not in of_files
    ]


def source_for_key(name: str, caller: Caller) -> Source:
    """The source of this name, made for the key if it is new."""
    if renamed := Source.objects.filter(owner_id=caller.id, former_name=name).first():
        return renamed
    if (
        not Source.objects.filter(name=name).exists()
        and Source.objects.filter(owner_id=caller.id).count() >= MAX_SOURCES_PER_KEY
    ):
        raise Invalid(f"A key may have {MAX_SOURCES_PER_KEY} sources.", field="source")
    source = Source.objects.get_or_create(name=name, defaults={"owner_id": caller.id})[0]
    require_owner(source, caller)
    return require_unpolled(source)


def of_write_keys() -> set[int]:
    """The ids of the sources that are not the operator's. An `admin` key is the operator."""
    return set(Source.objects.exclude(owner=None).exclude(owner__scope=Scope.ADMIN).values_list("pk", flat=True))


def free_name(name: str) -> str | None:
    """Before the operator uses a name: if a `write` key's source has it, rename that one and return its new name."""
    source = Source.objects.filter(name=name, pk__in=of_write_keys()).first()
    if source is None:
        return None
    number = source.pk
    while Source.objects.filter(name=(aside := f"{name[: MAX_NAME_LENGTH - 20]} (posted {number})")).exists():
        number += 1
    Source.objects.filter(pk=source.pk).update(name=aside, former_name=source.former_name or name)
    return aside


def require_unpolled(source: Source) -> Source:
    if source.collector:
        raise Invalid(f"{source.name!r} is a collector, which brings its own data. Use another name.", field="source")
    return source


def require_owner(source: Source, caller: Caller) -> None:
    if source.owner_id != caller.id and not caller.has(Scope.ADMIN):
        raise Forbidden("This source belongs to someone else.", field="source")


def note_success(source: Source) -> None:
    Source.objects.filter(pk=source.pk).update(last_success_at=clock.now())
