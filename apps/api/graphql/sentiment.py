from enum import Enum
from typing import Any

import strawberry

from apps.api.graphql import kit
from apps.api.graphql.kit import From, Interval, To
from apps.sentiment.reading.series import SentimentRow, sentiment_rows
from apps.sentiment.reading.texts import ScoreResult, score_texts


@strawberry.enum
class Vintage(Enum):
    LATEST = "latest"
    FIRST = "first"


@strawberry.type
class CoinFields:
    @kit.field(list[SentimentRow], size=kit.bucket_count, cacheable=True)
    def sentiment(
        self,
        info: strawberry.Info,
        interval: Interval = Interval.DAY,
        from_: From = None,
        to: To = None,
        kinds: list[str] | None = None,
        as_of: str | None = None,
        vintage: Vintage = Vintage.LATEST,
    ) -> Any:
        """Every bucket in the range. Under asOf, a bucket that was open then may be up to an hour older."""
        starts, moment = kit.buckets(from_, to, interval), kit.time(as_of, "asOf")
        if moment:
            info.context.cacheable = False
        only = kit.selected(info) | {"coin"}
        return kit.for_coin(
            self,
            info,
            (interval, from_, to, tuple(kinds or ()), as_of, vintage, only),
            lambda coins: sentiment_rows(
                coins=coins, starts=starts, kinds=kinds, as_of=moment, first=vintage is Vintage.FIRST, only=only
            ),
        )


def _score_size(arguments: Any) -> int:
    """Long texts count as many, so that aliases cannot multiply the limit on characters."""
    return max(len(arguments["texts"]), sum(map(len, arguments["texts"])) // 200)


@strawberry.type
class Query:
    @kit.field(list[ScoreResult], size=_score_size)
    def score(self, texts: list[str], scorer: str | None = None, explain: bool = False) -> Any:
        """Score texts, overall and for each coin they name. Nothing is stored."""
        return score_texts(texts, scorer=scorer, explain=explain)
