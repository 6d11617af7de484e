from typing import Any

from django.core.management.base import CommandError
from django.db.models import prefetch_related_objects

from apps.core import commands
from apps.forecasts import issuing
from apps.forecasts.models import ModelVersion


class Command(commands.Command):
    help = "Record outcomes, forecast each horizon from each coin's newest value, and run the paper accounts."

    def handle(self, **options: Any) -> None:
        if not ModelVersion.objects.filter(status=ModelVersion.Status.SERVING).exists():
            raise CommandError("No model is in service. Import prices and run `train` first.")
        issued = issuing.issue_due()
        prefetch_related_objects(issued, "coin")
        for one in issued:
            low, median, high = one.quantiles[::3]
            self.stdout.write(
                f"{one}: p_up {one.p_up:.3f}, median {median:.6g}, 90% band {low:.6g} to {high:.6g}"
                f" ({one.model}{', stale' if one.stale else ''})"
            )
        self.stdout.write(f"{len(issued)} issued" if issued else "0 issued: no coin has a new value.")
