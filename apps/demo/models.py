from django.db import models


class Simulation(models.Model):
    """A single row: when the demo first ran, and how far it has got. Both are epoch seconds."""

    began_at = models.BigIntegerField()
    done_until = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return "simulation"
