from typing import Any

from django.urls import path
from rest_framework.views import APIView

from apps.api import costs
from apps.api.paging import first_page
from apps.api.rest.base import next_buckets, operation, results
from apps.api.rest.inputs import ListField
from apps.api.rest.sentiment import SentimentQuery
from apps.insights.events import TYPES, EventRow, event_rows, event_types


class EventSeriesQuery(SentimentQuery):
    events = ListField(help_text=f"Out of {', '.join(TYPES)}. By default, all.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return super().validate(attrs) | {"events": event_types(attrs["events"])}


class EventSeries(APIView):
    @operation(query=EventSeriesQuery, reply=results(EventRow, next=str | None), cost=costs.STORIES)
    def get(self, request: Any, *, starts: range, vintage: str, **query: Any) -> Any:
        """Documents and new stories by coin, type of event and bucket. Every bucket is returned."""
        page, following = first_page(starts, query["coins"], each=len(query["events"]))
        rows = event_rows(starts=page, first=vintage == "first", **query)
        return {"results": rows, "next": next_buckets(request, starts, following)}


urlpatterns = [path("events/series", EventSeries.as_view())]
