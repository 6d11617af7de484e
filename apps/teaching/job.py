"""The scheduled job."""

from datetime import timedelta

from apps.core import processes
from apps.sentiment import editions
from apps.teaching import labels
from apps.teaching.lessons import Lessons


def teach() -> None:
    """Fine-tune the series' scorer, in a process of its own, if the labels have changed."""
    labels.drop_erased()
    if not Lessons.current().obstacle(editions.default_scorer()):
        processes.run_command("teach", timeout=timedelta(minutes=30))
