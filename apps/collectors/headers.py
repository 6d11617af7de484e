"""A source's own request headers. Any value may be a secret, so once saved it is never shown again."""

import re
from collections.abc import Mapping
from typing import Any

from django import forms

from apps.collectors.fields import MAX_LENGTH
from apps.core.redaction import keep_secret

HIDDEN = "(hidden)"
MAX_HEADERS = 20
NAME = re.compile(r"[A-Za-z0-9_.-]{1,100}")
VALUE = re.compile(rf"[ -~]{{1,{MAX_LENGTH}}}")
RESERVED = ("host", "connection", "content-length", "transfer-encoding", "accept-encoding", "upgrade", "expect")
HELP = f"One a line, as “language: cn”. They are sent to the URL’s site only. Leave a value {HIDDEN} to keep it."


class Headers(forms.Field):
    widget = forms.Textarea({"rows": 2, "class": "vLargeTextField", "autocomplete": "off", "spellcheck": "false"})

    def __init__(self) -> None:
        super().__init__(initial={}, required=False, label="Request headers", help_text=HELP)

    def prepare_value(self, value: Any) -> str:
        if isinstance(value, dict):
            return "\n".join(f"{name}: {HIDDEN}" for name in value)
        # A form that is shown again for its errors asks for what was typed anew.
        pairs = _pairs(value) if isinstance(value, str) else []
        return "\n".join(f"{name}: {HIDDEN * (text == HIDDEN)}" for name, text in pairs if NAME.fullmatch(name))

    def to_python(self, value: Any) -> dict[str, str]:
        pairs = list(value.items()) if isinstance(value, dict) else _pairs(str(value or ""))
        if len(pairs) > MAX_HEADERS:
            raise forms.ValidationError(f"At most {MAX_HEADERS} headers.")
        for number, (name, text) in enumerate(pairs, 1):
            # The messages quote nothing that could be a value.
            if not (NAME.fullmatch(name) and isinstance(text, str) and VALUE.fullmatch(text)):
                raise forms.ValidationError(f"Write header {number} as “Name: value”, in ASCII characters.")
            if name.lower() in RESERVED:
                raise forms.ValidationError(f"{name} cannot be set.")
        return dict(pairs)

    def has_changed(self, initial: Any, data: Any) -> bool:
        return _pairs(data or "") != _pairs(self.prepare_value(initial))


def _pairs(lines: str) -> list[tuple[str, str]]:
    """A line without a colon may be a bare secret, so it gets no name."""
    parts = (line.partition(":") for line in lines.splitlines() if line.strip())
    return [(name.strip() if colon else "", value.strip()) for name, colon, value in parts]


def with_stored(typed: Mapping[str, str], stored: Mapping[str, str]) -> dict[str, str]:
    """Put back the values that the form hid."""
    if missing := [name for name, value in typed.items() if value == HIDDEN and name not in stored]:
        raise forms.ValidationError(f"Give the value of {min(missing)} again: a saved one is not sent to a new URL.")
    return {name: stored[name] if value == HIDDEN else value for name, value in typed.items()}


def keep_out_of_messages(headers: Mapping[str, str]) -> None:
    """A service may quote a value whole, or only the token in "Bearer token" or "session=token"."""
    for value in headers.values():
        for secret in {value, *(re.split("[ =]", part.strip(), maxsplit=1)[-1] for part in value.split(";"))}:
            keep_secret(f"header {secret}", secret)
