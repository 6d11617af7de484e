"""Importing a file of prices or of an indicator, on the record."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from apps.core import clock
from apps.documents.imports import given
from apps.documents.models import Content, Import
from apps.markets import revisions
from apps.markets.importing import IndicatorImport, Outcome, PriceImport
from apps.tables.options import Spelling

READERS: dict[str, type[PriceImport | IndicatorImport]] = {
    Content.PRICES: PriceImport,
    Content.INDICATOR: IndicatorImport,
}


def import_series(
    content: str, path: Path, *, spelling: Spelling, progress: Callable[[int], None] | None = None, **options: Any
) -> Outcome:
    """`options` are those of `PriceImport` or `IndicatorImport`. A file with nothing to store leaves no record."""
    checked = READERS[content](path, spelling=spelling, progress=progress, **options)
    with revisions.stamped_at_its_end():
        run = Import.objects.create(content=content, files=[path.name], options=given(options | spelling.options))
        outcome = checked.store(run.pk)
        if not sum(outcome.counts):
            run.delete()
            return outcome
        run.added, run.corrected, run.known = outcome.counts
        run.bad, run.finished_at = outcome.bad, clock.now()
        run.save()
    outcome.id = run.pk
    return outcome
