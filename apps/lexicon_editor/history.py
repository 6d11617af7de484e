"""Versions as listed: who made each and why, and how far it has got into the series."""

from datetime import datetime
from typing import Literal, TypedDict

from django.db.models import OuterRef, Subquery

from apps.core import clock
from apps.core.errors import Invalid, NotFound
from apps.lexicon import versions
from apps.lexicon.models import LexiconVersion
from apps.sentiment.models import Batch, Edition

PAGE_SIZE = 50
MAX_PAGE_SIZE = 1_000


class LexiconVersionRow(TypedDict):
    """The series show a version from `visible_at` on; an `as_of` before that gives them without it."""

    version: int
    author: str
    reason: str
    created_at: datetime
    changed: int
    summary: str
    restores: int | None
    status: Literal["waiting", "rescoring", "done"]
    rescored: int
    to_rescore: int
    visible_at: datetime | None


class LexiconReceipt(LexiconVersionRow):
    """The version now current. `created` is false if the request altered nothing, and so made no version."""

    created: bool


def list_versions(*, before: int | None = None, limit: int = PAGE_SIZE) -> list[LexiconVersionRow]:
    """Newest first."""
    if not 0 < limit <= MAX_PAGE_SIZE:
        raise Invalid(f"Ask for 1 to {MAX_PAGE_SIZE:,} versions.", field="limit")
    found = LexiconVersion.objects.defer("overrides").order_by("-number")
    page = list((found if before is None else found.filter(number__lt=before))[:limit])
    batches = _first_batches(page[-1].number) if page else []
    # With nothing in the series there is nothing to rescore, and no batch is made.
    idle = not batches and not Batch.objects.exists()
    rows = []
    for version in page:
        # Versions made in quick succession reach the series together, in the batch of the last.
        batch = next((one for one in batches if one.edition.lexicon_version >= version.number), None)
        done = idle or (batch and batch.visible_at and batch.visible_at <= clock.now())
        rows.append(
            LexiconVersionRow(
                version=version.number,
                author=version.author,
                reason=version.reason,
                created_at=version.created_at.replace(microsecond=0),
                changed=version.changed,
                summary=version.summary,
                restores=version.restores,
                status="done" if done else "rescoring" if batch else "waiting",
                rescored=batch.rescored if batch else 0,
                to_rescore=batch.to_rescore if batch else 0,
                visible_at=batch.visible_at if batch and done else None,
            )
        )
    return rows


def get_version(number: int) -> LexiconVersionRow:
    newest = versions.current_number()
    if not 0 < number <= newest:
        raise NotFound(f"There is no version {number}. The newest is {newest}.", field="version")
    return list_versions(before=number + 1, limit=1)[0]


def receipt(made: LexiconVersion | None) -> LexiconReceipt:
    return LexiconReceipt(**get_version(made.number if made else versions.current_number()), created=bool(made))


def _first_batches(lowest: int) -> list[Batch]:
    """The first batch of each edition from this version on, oldest first."""
    first = Subquery(Batch.objects.filter(edition=OuterRef("pk")).order_by("pk").values("pk")[:1])
    ids = Edition.objects.filter(lexicon_version__gte=lowest).values(first=first)
    return list(Batch.objects.filter(pk__in=ids).select_related("edition").defer("edition__coins").order_by("pk"))
