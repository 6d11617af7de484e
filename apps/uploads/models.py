from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import Any

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models

from apps.core import shared_files
from apps.documents.models import Content, Import
from apps.markets.models import Coin
from apps.tables.options import Spelling


class State(models.TextChoices):
    PREVIEW = "preview", "Not imported yet"
    QUEUED = "queued", "Waiting"
    RUNNING = "running", "Importing"
    DONE = "done", "Imported"
    FAILED = "failed", "Failed"
    EXPIRED = "expired", "Expired"


HOLDING_A_FILE = (State.PREVIEW, State.QUEUED, State.RUNNING)


class Upload(models.Model):
    """A file sent through admin. The file is kept only until it is imported; this row keeps the result."""

    file_name = models.CharField("file", max_length=120)
    size = models.BigIntegerField()
    content = models.CharField("holds", max_length=10, choices=Content, default=Content.DOCUMENTS)
    coin = models.ForeignKey(Coin, models.PROTECT, null=True, blank=True)
    options = models.JSONField(default=dict, encoder=DjangoJSONEncoder)
    """The import command's options, by the names of the form's fields."""
    state = models.CharField(max_length=10, choices=State, default=State.PREVIEW, db_index=True)
    attempts = models.SmallIntegerField(default=0)
    percent = models.SmallIntegerField(default=0)
    result = models.TextField(blank=True)
    bad = models.IntegerField(default=0)
    problems = models.JSONField(default=list)
    """[line, message] for the first of the bad rows."""
    imported = models.ForeignKey(Import, models.SET_NULL, null=True, blank=True)
    sent_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    sent_at = models.DateTimeField(auto_now_add=True)
    changed_at = models.DateTimeField(auto_now=True)

    class Meta:
        verbose_name = "file import"
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.file_name

    @property
    def folder(self) -> str:
        return f"{shared_files.UPLOADS}/{self.pk}"

    @contextmanager
    def at_hand(self) -> Iterator[None]:
        """Within this, the file is at `self.path`."""
        with shared_files.borrowed(self.folder) as folder:
            self.path = folder / self.file_name
            yield

    @property
    def first_day(self) -> date | None:
        return date.fromisoformat(str(day)) if (day := self.options.get("first_day")) else None

    @property
    def series_options(self) -> dict[str, Any]:
        """For a file of prices or of an indicator: the options that are not about its spelling."""
        options = {name: value for name, value in self.options.items() if name not in vars(Spelling())}
        dated = {"first_day": self.first_day} if self.first_day else {}
        return options | dated | {"coin": self.coin.symbol if self.coin else None}

    @property
    def document_spelling(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self.spelling).items() if name != "decimal"}

    @property
    def spelling(self) -> Spelling:
        get = self.options.get
        return Spelling(
            get("mapping") or {}, get("timezone"), get("date_order"), get("decimal"), get("encoding"), upload=True
        )
