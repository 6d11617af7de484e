from typing import Any

import strawberry

from apps.api import costs
from apps.api.graphql import kit
from apps.api.rest.sentiment import ScoreRequest, SentimentQuery
from apps.sentiment.reading.series import SentimentRow, sentiment_rows
from apps.sentiment.reading.texts import ScoreResult, score_texts


@strawberry.type
class CoinFields:
    @kit.field(list[SentimentRow], query=SentimentQuery, without=["coins"], size=kit.bucket_count, cacheable=True)
    def sentiment(self, info: strawberry.Info, *, vintage: str, **query: Any) -> Any:
        """Every bucket in the range."""
        if query["as_of"]:
            info.context.cacheable = False

        def load(coins: Any) -> list[SentimentRow]:
            return sentiment_rows(coins=coins, first=vintage == "first", only=kit.selected(info) | {"coin"}, **query)

        return kit.for_coin(self, info, load)


def _score_size(arguments: Any) -> int:
    """Long texts count as many, so that aliases cannot multiply the limit on characters."""
    return max(len(arguments["texts"]), sum(map(len, arguments["texts"])) // 200)


@strawberry.type
class Query:
    @kit.field(list[ScoreResult], query=ScoreRequest, size=_score_size, cost=costs.of_scoring)
    def score(self, info: strawberry.Info, **request: Any) -> Any:
        """Score texts, overall and for each coin they name. Nothing is stored."""
        return score_texts(**request, between=info.context.request.visit.check_wanted)
