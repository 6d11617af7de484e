from typing import Any

import strawberry

from apps.api import costs
from apps.api.graphql import kit
from apps.api.rest.concepts import CausalityQuery, ConceptDocumentsQuery, TopicsQuery
from apps.api.rest.sentiment import SentimentQuery
from apps.concepts import causality, highlights, series, topics, versions
from apps.concepts.topics import COUNT, WordClusterRow


@strawberry.type
class CoinFields:
    @kit.field(list[series.ConceptBucketRow], query=SentimentQuery, without=["coins"], size=kit.bucket_count)
    def concept(self, info: strawberry.Info, slug: str, *, vintage: str, **query: Any) -> Any:
        """A concept's series: every bucket in the range."""
        return kit.for_coin(
            self, info, lambda coins: series.series_rows(slug, coins=coins, first=vintage == "first", **query)
        )


@strawberry.type
class Query:
    @kit.field(list[versions.ConceptRow])
    def concepts(self) -> Any:
        """The concepts, with their words."""
        return versions.concept_rows()

    @kit.field(list[highlights.ConceptDocumentRow], query=ConceptDocumentsQuery, size=kit.limit)
    def concept_documents(self, slug: str, *, from_: Any, to: Any, **query: Any) -> Any:
        """The documents most about a concept, strongest first; by default of the last 30 days."""
        return highlights.top_documents(slug, start=from_, end=to, **query)

    @kit.field(list[topics.TopicRow], query=TopicsQuery, size=topics.MAX_COUNT, cost=costs.ANALYSIS)
    def topics(self, *, from_: Any, to: Any, **query: Any) -> Any:
        """NMF topics of a period's documents, largest first; by default of the last 24 hours."""
        return topics.topic_rows(start=from_, end=to, **query)

    @kit.field(list[WordClusterRow], size=COUNT)
    def word_clusters(self) -> Any:
        """The terms nearest the k-means centroids of the embeddings."""
        return topics.cluster_rows()

    @kit.field(causality.Causality, query=CausalityQuery, cost=costs.ANALYSIS)
    def causality(self, *, from_: Any, to: Any, **query: Any) -> Any:
        """Granger tests at lags 1 to 12, both ways, between signals and a coin's daily change."""
        return causality.analyse(start=from_, end=to, **query)
