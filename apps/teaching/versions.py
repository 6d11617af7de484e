"""Which weights each scorer uses."""

from pathlib import Path

from apps.core import jobs, shared_files
from apps.core.errors import Conflict
from apps.sentiment.models import ScorerChoice
from ml.text.scorers import Scorer, load_scorer


def folder_in_use(scorer: str) -> str:
    """Empty for the shipped model."""
    return ScorerChoice.objects.filter(scorer=scorer).values_list("folder", flat=True).last() or ""


def path_of(folder: str) -> Path | None:
    return shared_files.cached(folder) if folder else None


def load(scorer: str, folder: str) -> Scorer:
    return load_scorer(scorer, path_of(folder))


def use(*, scorer: str, folder: str) -> None:
    """Switch a scorer's weights. If the series use that scorer, the publishing job notices and revises history."""
    try:
        load(scorer, folder)
    except Exception as error:  # Each scorer's runtime has its own errors.
        raise Conflict(f"These weights cannot be loaded, so nothing was changed: {error}") from error
    if folder != folder_in_use(scorer):
        ScorerChoice.objects.create(scorer=scorer, folder=folder)
        jobs.nudge("publish")
