"""Serializers and fields for query strings and bodies."""

from collections.abc import Mapping, Sequence
from copy import copy, deepcopy
from datetime import datetime
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from apps.core import clock
from apps.core.errors import Invalid

_MOST_LISTED = 10_000  # Every coin
_FLAT = (serializers.CharField, serializers.ChoiceField, serializers.IntegerField, serializers.BooleanField)


class Input(serializers.Serializer):
    """Refuses names it does not know. A field named `from_` is sent as `from`, and still arrives as `from_`."""

    def __init_subclass__(cls) -> None:
        for field in cls._declared_fields.values():
            if isinstance(field, serializers.ChoiceField):
                message = f"Choose from: {', '.join(map(str, field.choices))}."
                field.error_messages = {**field.error_messages, "invalid_choice": message}

    def get_fields(self) -> dict[str, serializers.Field]:
        fields = {}
        for name, declared in self._declared_fields.items():
            # DRF builds every field anew for each request, which takes a tenth of a series' time.
            field = copy(declared) if isinstance(declared, _FLAT) else deepcopy(declared)
            if name.endswith("_"):
                field.source = name
            fields[name.rstrip("_")] = field
        return fields

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and (unknown := [name for name in data if name not in self.fields]):
            message = f"Unknown. The known names are: {', '.join(self.fields) or 'none'}."
            raise serializers.ValidationError({name[:100]: [message] for name in unknown[:20]})
        for name, value in data.items() if isinstance(data, dict) else ():
            # DRF would check every item of a list before its length.
            most = getattr(self.fields[name], "max_length", None)
            if most and isinstance(value, list) and len(value) > most:
                raise serializers.ValidationError({name: [f"Send at most {most:,}."]})
        return super().to_internal_value(data)


class TimeField(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(**{"default": None, "max_length": 50, **options})

    def run_validation(self, data: Any = serializers.empty) -> datetime | None:
        text = super().run_validation(data)
        try:
            return text and clock.parse_time(text, field=self.field_name or "")
        except Invalid as error:
            raise serializers.ValidationError(str(error)) from None


class ListField(serializers.CharField):
    """Comma-separated names. Left out, it is None."""

    def __init__(self, **options: Any) -> None:
        options.setdefault("default", None)
        super().__init__(**options)

    def run_validation(self, data: Any = serializers.empty) -> list[str] | None:
        if isinstance(data, list):  # from GraphQL
            names = data or None
        else:
            text = super().run_validation(data)
            names = text and [name.strip() for name in text.split(",") if name.strip()]
        if names is not None and not 0 < len(names) <= _MOST_LISTED:
            raise serializers.ValidationError(f"List 1 to {_MOST_LISTED} names, separated by commas.")
        return names


class EnumField(serializers.ChoiceField):
    """A choice that GraphQL spells as an enum. `members` gives their names, by default the values in capitals."""

    def __init__(self, enum_name: str, members: Mapping[str, str] | Sequence[str], **options: Any) -> None:
        self.enum_name = enum_name
        self.members = members if isinstance(members, Mapping) else {value.upper(): value for value in members}
        super().__init__(list(self.members.values()), **options)


def interval_field(**options: Any) -> EnumField:
    return EnumField("Interval", clock.INTERVAL_NAMES, **options)


@extend_schema_field(str)
class ExactText(serializers.Field):
    """A string, untrimmed, so that offsets into it hold."""

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            raise serializers.ValidationError("Must be a string.")
        return data


class TableQuery(Input):
    """For replies whose `results` can also be had as CSV."""

    format = serializers.ChoiceField(["json", "csv"], default="json", help_text="The Accept header is not read.")


class RangeQuery(TableQuery):
    coins = ListField(help_text="Symbols, such as `BTC,ETH`. By default, all.")
    from_ = TimeField(help_text="Inclusive: ISO 8601, a date, or relative such as `-30d`.")
    to = TimeField(help_text="Exclusive.")


class SeriesQuery(RangeQuery):
    """Gives the view `starts`, the epoch starts of the buckets asked for, in place of from, to and interval."""

    interval = interval_field(default="1d")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        attrs["starts"] = clock.bucket_starts(attrs.pop("from_"), attrs.pop("to"), interval=attrs.pop("interval"))
        return attrs
