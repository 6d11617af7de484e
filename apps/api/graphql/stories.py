from typing import Any, TypedDict

import strawberry

from apps.api import costs
from apps.api.graphql import kit
from apps.api.rest.stories import AsOfQuery, StoryQuery
from apps.stories import selectors
from apps.stories.rows import StoryRow


class StoryPage(TypedDict):
    """Pass `cursor` back for the next page."""

    results: list[StoryRow]
    cursor: str | None


@strawberry.type
class Query:
    @kit.field(StoryPage, query=StoryQuery, size=kit.limit, cost=costs.STORIES)
    def stories(self, *, from_: Any, to: Any, **query: Any) -> Any:
        """Stories first seen in the range. Each is the news reports of one happening."""
        page = selectors.find_stories(start=from_, end=to, **query)
        return StoryPage(results=page.rows, cursor=page.cursor)

    @kit.field(StoryRow, query=AsOfQuery)
    def story(self, id: int, **query: Any) -> Any:
        """One story."""
        return selectors.get_story(id, **query)
