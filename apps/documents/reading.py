"""Reading stored documents, for other apps. The rule for when a text may be shown is stated here alone."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
from django.db.models import Q
from numpy.typing import NDArray

from apps.core import sql
from apps.documents.models import Document, Source
from apps.documents.records import full_text

DOCUMENTS = (
    "(SELECT d.*, s.name AS source_name, s.share_text AND d.erased_at IS NULL AS shown"
    " FROM documents_document d JOIN documents_source s ON s.id = d.source_id)"
)
"""Documents as a subquery to read or join. `shown` is whether the words may reach a page or a reply."""

SOURCE_NAME = "(SELECT name FROM documents_source WHERE id = {})"
"""Takes a column of sources' ids."""

_AT_ONCE = 500


def may_be_shown(through: str = "") -> Q:
    """`shown` for the ORM. From another model, `through` is the path to its document, such as `document__`."""
    return Q(**{f"{through}erased_at": None, f"{through}source__share_text": True})


def is_shown(document: Document) -> bool:
    return document.erased_at is None and document.source.share_text


def withheld_sources() -> list[int]:
    return list(Source.objects.filter(share_text=False).order_by("pk").values_list("pk", flat=True))


def fields(ids: Sequence[int] | NDArray, *columns: str, where: str = "TRUE") -> list[tuple[Any, ...]]:
    """The id and some columns of these documents, by id."""
    query = f"SELECT id, {', '.join(columns)} FROM {DOCUMENTS} d WHERE {sql.among('id')} AND {where} ORDER BY id"
    return sql.rows(query, [sql.integers(ids)])


def texts(ids: Sequence[int] | NDArray, *, shown: bool, characters: int = 2**30) -> Iterator[tuple[int, str]]:
    """Ids and texts of those not erased. Pass `shown` if any of the words may reach a page or a reply."""
    parts = [f"substr({part}, 1, {characters:d})" for part in ("title", "text")]
    for at in range(0, len(ids), _AT_ONCE):
        for pk, title, text in fields(ids[at : at + _AT_ONCE], *parts, where="shown" if shown else "erased_at IS NULL"):
            yield pk, full_text(title, text)


def in_time_order(*, ids: Collection[int] | None = None, where: str = "TRUE") -> NDArray:
    """Rows of id and epoch time, for those of these documents, or of all, that meet a condition."""
    query = f"SELECT id, published_at FROM documents_document WHERE {where} AND id > %s"
    query += f"{'' if ids is None else ' AND ' + sql.among('id')} ORDER BY id LIMIT 500000"
    pages, listed = [np.zeros((0, 2), np.int64)], [] if ids is None else [sql.integers(ids)]
    while page := sql.rows(query, [int(pages[-1][:, 0].max(initial=0)), *listed]):
        pages.append(np.array(page, np.int64))
    found = np.concatenate(pages)
    return found[np.argsort(found[:, 1], kind="stable")]


def id_range() -> range:
    """Holds every document's id, and perhaps some unused ones."""
    ((low, high),) = sql.rows(
        "SELECT (SELECT min(id) FROM documents_document), (SELECT max(id) FROM documents_document)"
    )
    return range(low or 0, high + 1 if high else 0)


def erasure_mark() -> tuple[int, int]:
    """Changes whenever a document is erased, and reads only the latest erasures."""
    # An erasure can commit after one that was stamped later, so the newest stamp alone would not do.
    erased = "FROM documents_document WHERE erased_at IS NOT NULL"
    ((newest, count),) = sql.rows(
        f"SELECT max(erased_at), count(*) {erased} AND erased_at > (SELECT max(erased_at) - 60 {erased})"
    )
    return newest or 0, count
