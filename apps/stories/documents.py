"""Documents as the API lists them: with their stories."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from apps.sentiment.reading import listing
from apps.stories.rows import State, reports_of, story_of


class DocumentRow(listing.DocumentRow):
    """Title, text and link are null once erased; title and text also where the source may not pass them on."""

    story: int | None


def find_documents(
    *, story: int | None = None, as_of: datetime | None = None, state: State | None = None, **filters: Any
) -> tuple[list[DocumentRow], str | None]:
    """A page, and the cursor of the next. It takes the filters of `listing.find_documents`."""
    state = state or State.at(as_of)
    only = None if story is None else reports_of([story], state)
    page = listing.find_documents(batch=state.batch, only=only, **filters)
    return with_stories(page.rows, state), page.cursor


def with_stories(rows: Sequence[Any], state: State) -> list[DocumentRow]:
    story = story_of([row["id"] for row in rows], state) if rows else {}
    for row in rows:
        row["story"] = story.get(row["id"])
    return list(rows)
