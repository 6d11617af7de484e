"""A source's form in admin, with a field for each of its collector's settings."""

import re
from datetime import timedelta
from typing import Any

from django import forms
from django.forms.utils import pretty_name

from apps.collectors.headers import with_stored
from apps.collectors.interface import Collector
from apps.core.admin_kit import require_confirmation
from apps.documents import retention
from apps.documents.models import Source
from apps.documents.sources import free_name

PREFIX = "setting_"
LONGEST_INTERVAL = timedelta(days=7)


class RetentionForm(forms.ModelForm):
    """For every source, polled or not."""

    def clean_retention_days(self) -> int | None:
        days = self.cleaned_data["retention_days"]
        if (
            self.instance.pk
            and "retention_days" in self.changed_data
            and (count := retention.count_older(self.instance, days))
        ):
            documents = f"{count:,} stored document{'s' * (count > 1)}"
            require_confirmation(self, days, f"This erases the text and author of {documents}, for good.")
        return days


class SourceForm(RetentionForm):
    """Subclassed by `form_for`."""

    collector: Collector

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.stored = self.instance.config if isinstance(self.instance.config, dict) else {}
        self.initial.update({PREFIX + name: value for name, value in self.stored.items()})

    def clean_poll_every(self) -> timedelta:
        every, shortest = self.cleaned_data["poll_every"], min(self.collector.every / 2, timedelta(seconds=30))
        if not shortest <= every <= LONGEST_INTERVAL:
            raise forms.ValidationError(f"Choose from {shortest.seconds} seconds to {LONGEST_INTERVAL.days} days.")
        return every

    def clean_setting_headers(self) -> dict[str, str]:
        # Otherwise an admin could learn a saved secret by pointing the source at a site of their own.
        stored = {} if PREFIX + "url" in self.changed_data else self.stored.get("headers", {})
        return with_stored(self.cleaned_data[PREFIX + "headers"], stored)

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        if "name" in self.changed_data:
            free_name(self.cleaned_data["name"])
        settings = self.collector.settings
        changed = {name for name in settings.base_fields if PREFIX + name in self.changed_data}
        for name in changed.intersection(settings.fixed) if has_documents(self.instance) else ():
            self.add_error(PREFIX + name, "This source has documents from there. Add another source instead.")
        self.config_changed = bool(changed)
        if changed and not self.errors:
            self.instance.config = {name: self.cleaned_data[PREFIX + name] for name in settings.base_fields}


def has_documents(source: Source) -> bool:
    return source.pk is not None and (source.document_set.exists() or source.parcel_set.exists())


def form_for(collector: Collector) -> type[SourceForm]:
    declared = {}
    for name, field in collector.settings().fields.items():
        field.label = field.label or re.sub(r"(?i)\b(url|usd)", lambda word: word[0].upper(), pretty_name(name))
        declared[PREFIX + name] = field
    return type("SourceForm", (SourceForm,), {"collector": collector, **declared})
