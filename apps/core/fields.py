from datetime import datetime
from typing import Any

from django.db import models

from apps.core import clock


class EpochField(models.DateTimeField):
    """A datetime to the ORM, whole epoch seconds in the table: small, and read into NumPy without parsing."""

    def get_internal_type(self) -> str:
        return "BigIntegerField"

    def from_db_value(self, value: int | None, *_: Any) -> datetime | None:
        return None if value is None else clock.from_epoch(value)

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> int | None:
        value = value if prepared else self.get_prep_value(value)
        return None if value is None else clock.epoch(value)


class MillisecondField(EpochField):
    """The same in epoch milliseconds."""

    def from_db_value(self, value: int | None, *_: Any) -> datetime | None:
        return None if value is None else clock.from_milliseconds(value)

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> int | None:
        value = value if prepared else self.get_prep_value(value)
        return None if value is None else clock.milliseconds(value)
