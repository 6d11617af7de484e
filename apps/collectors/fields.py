"""Form fields for collectors' settings."""

from collections.abc import Iterable
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.core.validators import RegexValidator

from apps.core import outbound
from apps.markets.exchanges import VENUES, is_exchange

MAX_ENTRIES = 200
MAX_LENGTH = 2_000


class Text(forms.CharField):
    widget = forms.TextInput({"size": 70})

    def __init__(
        self, initial: Any = None, help_text: str = "", pattern: str = "", hint: str = "", required: bool = True
    ) -> None:
        validators = [RegexValidator(rf"\A{pattern}\Z", hint)] if pattern else []
        super().__init__(
            initial=initial, help_text=help_text, max_length=MAX_LENGTH, validators=validators, required=required
        )


class Url(Text):
    schemes = ("http", "https")

    def validate(self, value: str) -> None:
        super().validate(value)
        try:
            if value:
                outbound.check_url(value, self.schemes)
        except outbound.Blocked as error:
            raise forms.ValidationError(str(error)) from None


class BaseUrl(Url):
    """One that paths are appended to."""

    def clean(self, value: Any) -> str:
        return super().clean(value).rstrip("/")


class TimeZone(Text):
    def validate(self, value: str) -> None:
        super().validate(value)
        try:
            ZoneInfo(value)
        except (KeyError, ValueError, OSError):
            raise forms.ValidationError("Give a zone's IANA name, such as Asia/Seoul.") from None


class Words(Text):
    """A list, written with commas or spaces."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(map(str, value)) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return _few(str(super().to_python(self.prepare_value(value))).replace(",", " ").split())


class Table(forms.JSONField):
    """A JSON object, each of whose values is checked by the field `values`."""

    widget = forms.Textarea({"rows": 3, "class": "vLargeTextField"})

    def __init__(self, values: forms.Field, help_text: str, **options: Any) -> None:
        super().__init__(required=False, help_text=help_text, **{"initial": {}, **options})
        self.values = values

    def clean(self, value: Any) -> dict[str, Any]:
        if not isinstance(table := super().clean(value) or {}, dict):
            raise forms.ValidationError("Expected an object.")
        return {name: self.values.clean(entry) for name, entry in _few(table).items()}


def choice(*words: str, **options: Any) -> forms.Field:
    options["error_messages"] = {"invalid_choice": f"Choose one of {', '.join(words)}."}
    return forms.ChoiceField(choices=[(word, word) for word in words], initial=words[0], **options)


def number(initial: float, low: float, high: float, help_text: str = "", field: Any = forms.FloatField) -> forms.Field:
    codes = ["min_value", "max_value", *["invalid"] * (field is forms.FloatField)]
    messages = dict.fromkeys(codes, f"Expected {low:g} to {high:g}.")
    return field(initial=initial, min_value=low, max_value=high, help_text=help_text, error_messages=messages)


def history_days(initial: int, low: int = 0, high: int = 7300) -> forms.Field:
    help_text = "How far back the first poll reads. Changing any setting starts again from there."
    return number(initial, low, high, help_text, forms.IntegerField)


def known_exchanges(names: Iterable[str]) -> None:
    if unknown := [name for name in names if not is_exchange(name)]:
        raise forms.ValidationError(f"ccxt knows no exchange {unknown[0]!r}.")


EXCHANGES = Words(list(VENUES), "ccxt ids, separated by commas.")
EXCHANGES.validators.append(known_exchanges)
MIRRORS = Table(Url(), 'Other hosts, such as {"kraken": "https://mirror.example"}.', validators=[known_exchanges])


def _few(entries: Any) -> Any:
    if len(entries) > MAX_ENTRIES:
        raise forms.ValidationError(f"At most {MAX_ENTRIES} entries.")
    return entries
