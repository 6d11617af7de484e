from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django import forms

from apps.core import clock
from apps.core.errors import Invalid
from apps.dashboard.screener import DEFAULT_SORT
from apps.documents.queries import MAX_QUERY_LENGTH
from apps.documents.records import KINDS
from apps.markets.coins import coin_ids
from apps.screener.selectors import SORTS
from ml.text.scorers import EVENTS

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


class CoinField(forms.CharField):
    """Any of a coin's tickers. There are too many coins for a menu."""

    widget = forms.TextInput({"placeholder": "Any", "size": 6, "autocapitalize": "characters"})

    def clean(self, value: Any) -> str:
        text = super().clean(value)
        try:
            return text and coin_ids([text], market=True).popitem()[0]
        except Invalid as error:
            raise forms.ValidationError(str(error)) from None


def _any_of(values: Iterable[str]) -> forms.ChoiceField:
    choices = [(value, event_name(value)) for value in values]
    return forms.ChoiceField(required=False, choices=[("", "Any"), *choices])


def event_name(event: str) -> str:
    return "ETF" if event == "etf" else event.replace("_", " ").capitalize()


class ScreenerForm(forms.Form):
    name = forms.CharField(label="Coin", required=False, max_length=100, widget=forms.TextInput({"size": 10}))
    min_volume = forms.IntegerField(label="Min. volume", required=False, min_value=0)
    sort = forms.ChoiceField(required=False, choices=[(sort, sort) for sort in SORTS], widget=forms.HiddenInput)
    page = forms.IntegerField(required=False)

    def clean_sort(self) -> str:
        return self.cleaned_data["sort"] or DEFAULT_SORT


class StoriesForm(forms.Form):
    coin = CoinField(required=False, max_length=100)
    event = _any_of(EVENTS[1:])


class SearchForm(forms.Form):
    q = forms.CharField(
        label="Words",
        required=False,
        max_length=MAX_QUERY_LENGTH,
        widget=forms.SearchInput({"placeholder": 'etf approval, or "rug pull"'}),
    )
    coin = CoinField(required=False, max_length=100)
    kind = _any_of(KINDS)
    event = _any_of(EVENTS[1:])
    start = TimeField(label="From (UTC)", required=False)
    end = TimeField(label="Before (UTC)", required=False)
    source = forms.CharField(required=False, widget=forms.HiddenInput)
    story = forms.IntegerField(required=False, min_value=1, max_value=2**62, widget=forms.HiddenInput)

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if data.get("start") and data.get("end") and data["start"] > data["end"]:
            self.add_error("start", "The start must not be later than the end.")
        return data


def cleaned(form: forms.Form) -> dict[str, Any]:
    """For a form that only a changed address can make invalid."""
    for field, errors in form.errors.items():
        raise Invalid(str(errors[0]), field=field)
    return form.cleaned_data


class TextForm(forms.Form):
    text = forms.CharField(max_length=MAX_TRIED)
