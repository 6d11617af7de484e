from datetime import datetime
from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.views import APIView

from apps.api import costs
from apps.api.paging import first_page
from apps.api.rest.base import next_buckets, operation, results
from apps.api.rest.inputs import EnumField, ListField, RangeQuery, TableQuery, TimeField
from apps.api.rest.sentiment import SentimentQuery
from apps.concepts import causality, highlights, series, topics, versions
from apps.documents.records import KINDS
from apps.markets.coins import MARKET

_KINDS = f"Source kinds, out of {', '.join(KINDS)}. By default, all."


class Concepts(APIView):
    @operation(reply=results(versions.ConceptRow))
    def get(self, request: Any) -> Any:
        """The concepts, with their words."""
        return {"results": versions.concept_rows()}


class OneConcept(APIView):
    @extend_schema(operation_id="concept_retrieve")
    @operation(reply=versions.ConceptRow)
    def get(self, request: Any, *, slug: str) -> Any:
        """One concept, with its words."""
        return versions.concept_rows([slug])[0]


class ConceptSeries(APIView):
    @operation(query=SentimentQuery, reply=results(series.ConceptBucketRow, next=str | None))
    def get(self, request: Any, *, slug: str, starts: range, vintage: str, **query: Any) -> Any:
        """A concept by coin and bucket. Every bucket is returned; by default the last 30 days or 48 hours."""
        page, following = first_page(starts, query["coins"])
        rows = series.series_rows(slug, starts=page, first=vintage == "first", **query)
        return {"results": rows, "next": next_buckets(request, starts, following)}


class ConceptDocumentsQuery(RangeQuery):
    coins = ListField(help_text="Symbols, such as `BTC,ETH`. By default, all documents.")
    limit = serializers.IntegerField(default=highlights.DOCUMENTS, min_value=1, max_value=highlights.MAX_DOCUMENTS)


class ConceptDocuments(APIView):
    @operation(query=ConceptDocumentsQuery, reply=results(highlights.ConceptDocumentRow))
    def get(self, request: Any, *, slug: str, from_: datetime | None, to: datetime | None, **query: Any) -> Any:
        """The documents most about a concept, strongest first; by default of the last 30 days."""
        return {"results": highlights.top_documents(slug, start=from_, end=to, **query)}


class TopicsQuery(TableQuery):
    coin = serializers.CharField(default=MARKET, help_text="Only documents about this coin.")
    from_ = TimeField(help_text="Inclusive. By default, a day before `to`.")
    to = TimeField(help_text="Exclusive. By default, now.")
    kinds = ListField(help_text=_KINDS)
    count = serializers.IntegerField(default=topics.COUNT, min_value=1, max_value=topics.MAX_COUNT)


class Topics(APIView):
    @operation(query=TopicsQuery, cost=costs.ANALYSIS, reply=results(topics.TopicRow))
    def get(self, request: Any, *, from_: datetime | None, to: datetime | None, **query: Any) -> Any:
        """NMF topics of a day's or a period's documents, largest first. Little text gives fewer than `count`."""
        return {"results": topics.topic_rows(start=from_, end=to, **query)}


class WordClusters(APIView):
    @operation(query=TableQuery, reply=results(topics.WordClusterRow))
    def get(self, request: Any) -> Any:
        """The terms nearest the k-means centroids of the embeddings."""
        return {"results": topics.cluster_rows()}


class CausalityQuery(TableQuery):
    coin = serializers.CharField(default="BTC")
    signals = ListField(
        help_text="`sentiment` and concepts' slugs (the default), indicators, and events such as `event:hack`."
    )
    target = EnumField("CausalityTarget", list(causality.TARGETS), default="price")
    from_ = TimeField(help_text="Inclusive. By default, the first day with documents.")
    to = TimeField(help_text="Exclusive. By default, the last closed day.")


class Causality(APIView):
    @operation(query=CausalityQuery, cost=costs.ANALYSIS, reply=causality.Causality)
    def get(self, request: Any, *, from_: datetime | None, to: datetime | None, **query: Any) -> Any:
        """Granger tests at lags 1 to 12, both ways, between signals and a coin's daily change."""
        return causality.analyse(start=from_, end=to, **query)


urlpatterns = [
    path("concepts", Concepts.as_view()),
    path("concepts/<str:slug>", OneConcept.as_view()),
    path("concepts/<str:slug>/series", ConceptSeries.as_view()),
    path("concepts/<str:slug>/documents", ConceptDocuments.as_view()),
    path("topics", Topics.as_view()),
    path("topics/clusters", WordClusters.as_view()),
    path("causality", Causality.as_view()),
]
