"""A source's form in admin, with a field for each of its collector's settings."""

from dataclasses import Field, fields
from datetime import timedelta
from typing import Any, Literal, get_args, get_origin

from django import forms

from apps.collectors.config import ConfigError, defaults, load_config
from apps.collectors.interface import Collector
from apps.documents.models import Source

PREFIX = "setting_"
LONGEST_INTERVAL = timedelta(days=7)
HELP = {
    "history_days": "How far back the first poll reads. Changing any setting starts again from there.",
    "subreddit": "Without r/.",
    "tag": "Without #.",
    "counts_url": "Where likes and reposts are read.",
    "daily_cap_usd": "The source stops when all X sources together have spent this in a UTC day.",
    "usd_per_post": "What X charges you for each post returned.",
    "vocabulary": "Switch this if X refuses the tweet.fields parameter.",
    "exchanges": "ccxt ids, separated by commas.",
    "coins": "Symbols, separated by commas.",
    "taker_fees": 'Your own fees as fractions, such as {"kraken": 0.0025}. Otherwise each exchange’s default.',
    "urls": 'Other hosts for public APIs, such as {"kraken": "https://mirror.example"}.',
    "articles": "The English Wikipedia article of each coin.",
}


class ListField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return super().to_python(value).replace(",", " ").split()  # type: ignore[union-attr]


class SourceForm(forms.ModelForm):
    """Subclassed by `form_for`."""

    collector: Collector

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        stored = self.instance.config if isinstance(self.instance.config, dict) else {}
        self.before = defaults(self.collector) | stored
        self.initial.update({PREFIX + name: value for name, value in self.before.items()})

    def clean_poll_every(self) -> timedelta:
        every, shortest = self.cleaned_data["poll_every"], min(self.collector.every / 2, timedelta(seconds=30))
        if not shortest <= every <= LONGEST_INTERVAL:
            raise forms.ValidationError(f"Choose from {shortest.seconds} seconds to {LONGEST_INTERVAL.days} days.")
        return every

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        given = {}
        for field in fields(self.collector.config):
            value = self.cleaned_data[PREFIX + field.name]
            given[field.name] = {} if value is None else value
            changed = given[field.name] != self.before[field.name]
            if changed and field.metadata.get("fixed") and has_documents(self.instance):
                self.add_error(PREFIX + field.name, "This source has documents from there. Add another source instead.")
        try:
            load_config(self.collector, given)
        except ConfigError as error:
            self.add_error(error.setting and PREFIX + error.setting, str(error))
        self.config_changed = given != self.before
        if self.config_changed:
            self.instance.config = given


def has_documents(source: Source) -> bool:
    return source.pk is not None and (source.document_set.exists() or source.parcel_set.exists())


def form_for(collector: Collector) -> type[SourceForm]:
    declared = {PREFIX + field.name: _form_field(field) for field in fields(collector.config)}
    return type("SourceForm", (SourceForm,), {"collector": collector, **declared})


def _form_field(field: Field) -> forms.Field:
    label = field.name.replace("_", " ").capitalize()
    label = label.replace("Url", "URL").replace("url", "URL").replace("Usd", "USD").replace("usd", "(USD)")
    options: dict[str, Any] = {"label": label, "help_text": HELP.get(field.name, "")}
    origin = get_origin(field.type) or field.type
    if origin is Literal:
        return forms.ChoiceField(choices=[(choice, choice) for choice in get_args(field.type)], **options)
    if origin is dict:
        return forms.JSONField(
            required=False, widget=forms.Textarea({"rows": 3, "class": "vLargeTextField"}), **options
        )
    if origin in (int, float):
        return (forms.IntegerField if origin is int else forms.FloatField)(**options)
    return (ListField if origin is list else forms.CharField)(widget=forms.TextInput({"size": 70}), **options)
