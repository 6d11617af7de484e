from datetime import datetime
from typing import Any

from django import forms

from apps.core import clock
from apps.core.errors import Invalid
from apps.documents.queries import MAX_QUERY_LENGTH
from apps.documents.records import KINDS
from apps.markets.coins import coin_ids

MAX_TRIED = 20_000


class TimeField(forms.CharField):
    """A time as the API takes it, shown in the browser's own picker."""

    widget = forms.DateTimeInput({"type": "datetime-local"})

    def clean(self, value: Any) -> datetime | None:
        text = super().clean(value)
        try:
            return clock.parse_time(text, field="") if text else None
        except Invalid as error:
            raise forms.ValidationError(str(error)) from None


class SearchForm(forms.Form):
    q = forms.CharField(
        label="Words",
        required=False,
        max_length=MAX_QUERY_LENGTH,
        widget=forms.SearchInput({"placeholder": 'etf approval, or "rug pull"'}),
    )
    coin = forms.ChoiceField(
        required=False, choices=lambda: [("", "Any"), *((symbol, symbol) for symbol in sorted(coin_ids()))]
    )
    kind = forms.ChoiceField(required=False, choices=[("", "Any"), *((kind, kind.title()) for kind in KINDS)])
    start = TimeField(label="From (UTC)", required=False)
    end = TimeField(label="Before (UTC)", required=False)
    source = forms.CharField(required=False, widget=forms.HiddenInput)
    cursor = forms.CharField(required=False)

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if data.get("start") and data.get("end") and data["start"] > data["end"]:
            self.add_error("start", "The start must not be later than the end.")
        return data


class TextForm(forms.Form):
    text = forms.CharField(max_length=MAX_TRIED)
