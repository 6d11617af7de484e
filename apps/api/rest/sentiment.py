from datetime import datetime
from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.views import APIView

from apps.api import costs
from apps.api.paging import first_page
from apps.api.rest.base import next_buckets, operation, results
from apps.api.rest.inputs import EnumField, ExactText, Input, ListField, SeriesQuery, TimeField
from apps.documents.records import KINDS
from apps.sentiment.reading.series import SentimentRow, sentiment_rows
from apps.sentiment.reading.texts import CONTEXT_HELP, CONTEXTS, MAX_TEXTS, ScoreResult, score_texts


class SentimentQuery(SeriesQuery):
    coins = ListField(
        help_text="Symbols, such as `BTC,ETH`; `MARKET` is the market-wide series. By default, all coins."
    )
    kinds = ListField(help_text=f"Source kinds, out of {', '.join(KINDS)}. By default, all.")
    as_of = TimeField(help_text="The series as it stood at this time.")
    vintage = EnumField(
        "Vintage",
        ["latest", "first"],
        default="latest",
        help_text="`first` is each bucket's first non-empty value once closed.",
    )


class Sentiment(APIView):
    @operation(query=SentimentQuery, reply=results(SentimentRow, next=str | None))
    def get(
        self,
        request: Any,
        *,
        coins: list[str] | None,
        starts: range,
        kinds: list[str] | None,
        as_of: datetime | None,
        vintage: str,
    ) -> Any:
        """Sentiment by coin: every bucket in the range, by default the last 48 of them, or 30 days or weeks."""
        page, following = first_page(starts, coins)
        rows = sentiment_rows(coins=coins, starts=page, kinds=kinds, as_of=as_of, first=vintage == "first")
        request._request.cacheable = as_of is None
        return {"results": rows, "next": next_buckets(request, starts, following)}


class ScoreRequest(Input):
    texts = serializers.ListField(child=ExactText(), max_length=MAX_TEXTS)
    scorer = serializers.CharField(default=None, allow_null=True, help_text="By default, the one the series use.")
    context = EnumField("Context", CONTEXTS, default="crypto", help_text=CONTEXT_HELP)  # type: ignore[assignment]
    explain = serializers.BooleanField(default=False, help_text="Add the words that drove each score.")


class Score(APIView):
    @operation(
        body=ScoreRequest,
        cost=costs.of_scoring,
        reply=results(ScoreResult),
        example={"texts": ["Solana soars while Bitcoin slumps"]},
    )
    def post(self, request: Any, **body: Any) -> Any:
        """Score texts, overall and for each coin they name. Nothing is stored."""
        return {"results": score_texts(**body, between=request.visit.check_wanted)}


urlpatterns = [path("sentiment", Sentiment.as_view()), path("score", Score.as_view())]
