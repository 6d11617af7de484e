from django.db import models

from apps.core.fields import EpochField


class Scrub(models.Model):
    """A single row: texts erased before this time are gone from the database's files too."""

    covers_until = EpochField()

    def __str__(self) -> str:
        return f"scrubbed until {self.covers_until}"
