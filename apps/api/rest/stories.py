from datetime import datetime
from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.views import APIView

from apps.api import costs
from apps.api.rest.base import next_link, operation, results
from apps.api.rest.inputs import EnumField, Input, ListField, RangeQuery, TimeField
from apps.stories import selectors
from apps.stories.rows import StoryRow
from ml.text.scorers import EVENTS


class AsOfQuery(Input):
    as_of = TimeField(help_text="As it stood at this time.")


class StoryQuery(AsOfQuery, RangeQuery):
    events = ListField(help_text=f"Out of {', '.join(EVENTS)}. By default all, less lone reports of no event.")
    sort = EnumField("StorySort", selectors.SORTS, default=selectors.NEWEST, help_text="`widest` has the most reports.")
    limit = serializers.IntegerField(default=selectors.PAGE_SIZE, min_value=1, max_value=selectors.MAX_PAGE_SIZE)
    cursor = serializers.CharField(default=None, help_text="Follow `next` rather than setting this.")


class Stories(APIView):
    @extend_schema(operation_id="stories_list")
    @operation(query=StoryQuery, reply=results(StoryRow, next=str | None), cost=costs.STORIES)
    def get(self, request: Any, *, from_: datetime | None, to: datetime | None, **query: Any) -> Any:
        """Stories first seen in the range. Each is the news reports of one happening."""
        page = selectors.find_stories(start=from_, end=to, **query)
        return {"results": page.rows, "next": page.cursor and next_link(request, cursor=page.cursor)}


class OneStory(APIView):
    @operation(query=AsOfQuery, reply=StoryRow)
    def get(self, request: Any, *, id: int, as_of: datetime | None) -> Any:
        """One story. `documents?story=` lists its reports."""
        return selectors.get_story(min(id, 2**62), as_of)


urlpatterns = [path("stories", Stories.as_view()), path("stories/<int:id>", OneStory.as_view())]
