from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin

from apps.concepts import topics, vectors
from apps.concepts.admin.period import PageAdmin, PeriodForm
from apps.concepts.models import Topics
from apps.core import clock
from apps.markets.coins import MARKET, coin_ids
from apps.sentiment.storage import selections


class TopicsForm(PeriodForm):
    count = forms.IntegerField(label="Topics", min_value=1, max_value=topics.MAX_COUNT)


@admin.register(Topics)
class TopicsAdmin(PageAdmin):
    def period_form(self, asked: dict[str, Any]) -> PeriodForm:
        days = selections.days_published()
        last = (clock.from_epoch(days[-1]) if days else clock.now()).date()
        defaults = {"coin": MARKET, "first": last - timedelta(days=6), "last": last, "count": topics.COUNT}
        form = TopicsForm(defaults | {name: value for name, value in asked.items() if value})
        form.offer("coin", {MARKET: "All documents"} | {symbol: symbol for symbol in coin_ids()})
        return form

    def results(self, **asked: Any) -> dict[str, Any]:
        return {"topics": topics.topic_rows(**asked), "clusters": topics.cluster_rows(), "embedding": vectors.newest()}
