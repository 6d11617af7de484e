from django.db import models


class HostLimit(models.Model):
    """When a host may next be asked. Times are epoch seconds."""

    host = models.CharField(max_length=300, primary_key=True)
    next_turn = models.FloatField(default=0)
    held_until = models.FloatField(default=0, help_text="As the host itself asked.")

    def __str__(self) -> str:
        return self.host


class Spending(models.Model):
    """The items bought from a paid service on one day."""

    pk = models.CompositePrimaryKey("service", "day")
    service = models.CharField(max_length=30)
    day = models.DateField()
    items = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.service} on {self.day}"
